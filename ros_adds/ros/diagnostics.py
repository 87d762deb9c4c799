"""Tells the log and /diagnostics (REP 107) how things stand and what is wrong."""

from collections.abc import Iterable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus

from ros_adds.evaluation.notices import Level, Notice
from ros_adds.evaluation.rows import Status
from ros_adds.geometry.pose import SECOND
from ros_adds.live.monitor import Monitor
from ros_adds.ros.conversions import status, status_array

_LEVELS = {
    Level.NOTE: DiagnosticStatus.OK,
    Level.WARNING: DiagnosticStatus.WARN,
    Level.ERROR: DiagnosticStatus.ERROR,
}
_LOG_AGAIN = 30 * SECOND


class Diagnostics:
    def __init__(self, node: Any, monitor: Monitor) -> None:
        self._node, self._monitor = node, monitor
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged: dict[tuple[str, str], int] = {}
        self._counts: dict[tuple[str, str], tuple[int, int]] = {}

    def report(self, notices: list[Notice], steady: int, stamp: int) -> None:
        self._log(notices, steady)
        if not self._publisher.get_subscription_count():
            return
        name = self._node.get_fully_qualified_name().lstrip("/")
        statuses = list(self._objects(name, steady))
        for notice in notices:
            title = f"{name}: {notice.code} {notice.subject}"
            statuses.append(status(_LEVELS[notice.level], title, notice.text))
        self._publisher.publish(status_array(stamp, statuses))

    def _log(self, notices: list[Notice], steady: int) -> None:
        log = self._node.get_logger()
        for code, level, subject, text in notices:
            last = self._logged.get((code, subject))
            if last is None or (level != Level.NOTE and steady - last > _LOG_AGAIN):
                self._logged[code, subject] = steady
                if level == Level.NOTE:
                    log.info(text)
                else:
                    log.warning(text)

    def _objects(self, node_name: str, steady: int) -> Iterable[Any]:
        evaluator = self._monitor.evaluator
        for aligner in evaluator.aligners:
            estimates = aligner.status()
            for target in aligner.targets:
                name, gate = target.name, self._monitor.gates[target.name]
                totals, closed_reason = evaluator.totals[name], gate.closed_reason(steady)
                truth_count = target.truth.progress().valid_count
                values = {
                    "ok": int(closed_reason is None),
                    "recall": gate.window.recall if len(gate.window) else None,
                    "auc": gate.window.auc if len(gate.window) else None,
                    "precision": totals.precision,
                    "rate_hz": estimates.rate.hertz,
                    "rate_from": estimates.rate.origin,
                    "threshold": target.threshold,
                    "estimate_rate_hz": self._rate(
                        (name, "estimate"), estimates.stream.frames, steady
                    ),
                    "ground_truth_rate_hz": self._rate((name, "truth"), truth_count, steady),
                    "latency_s": estimates.latency,
                    **{each.value: totals.counts[each] for each in Status},
                    **{key: totals.counts[key] for key in ("correct", "hidden_flips")},
                }
                level = DiagnosticStatus.WARN if closed_reason else DiagnosticStatus.OK
                text = f"gate closed: {closed_reason}" if closed_reason else "gate open"
                yield status(level, f"{node_name}: {name}", text, values.items())

    def _rate(self, stream: tuple[str, str], count: int, steady: int) -> float | None:
        before, then = self._counts.get(stream, (count, steady))
        self._counts[stream] = count, steady
        return round((count - before) * SECOND / (steady - then), 1) if steady > then else None
