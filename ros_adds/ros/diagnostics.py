"""Tells the log and /diagnostics (REP 107) how things stand and what is wrong."""

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from ros_adds.evaluation.notices import Level, Notice
from ros_adds.live.board import Board
from ros_adds.live.monitor import Monitor
from ros_adds.ros.conversions import status, status_array
from ros_adds.ros.log import Log
from ros_adds.timing import SECOND

_LEVELS = {
    Level.NOTE: DiagnosticStatus.OK,
    Level.WARNING: DiagnosticStatus.WARN,
    Level.ERROR: DiagnosticStatus.ERROR,
}
_LOG_AGAIN = 30 * SECOND


class Diagnostics:
    def __init__(self, node: Any, monitor: Monitor, log: Log) -> None:
        self._node, self._board, self._log = node, Board(monitor), log
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged: dict[tuple[str, str], int] = {}

    def report(self, notices: list[Notice], now: int, steady: int, stamp: int) -> None:
        """The three are nanoseconds: on the gate's clock, the steady one, and in ROS time."""
        for code, level, subject, text in notices:
            last = self._logged.get((code, subject))
            if last is None or (level != Level.NOTE and steady - last > _LOG_AGAIN):
                self._logged[code, subject] = steady
                (self._log.info if level == Level.NOTE else self._log.warning)(text)
        if not self._publisher.get_subscription_count():
            return
        name, statuses = self._node.get_fully_qualified_name().lstrip("/"), []
        for state in self._board.read(now, steady):
            severity = DiagnosticStatus.WARN if state.closed_reason else DiagnosticStatus.OK
            text = f"gate closed: {state.closed_reason}" if state.closed_reason else "gate open"
            statuses.append(status(severity, f"{name}: {state.name}", text, state.values.items()))
        for notice in notices:
            title = f"{name}: {notice.code} {notice.subject}"
            statuses.append(status(_LEVELS[notice.level], title, notice.text))
        self._publisher.publish(status_array(stamp, statuses))
