"""The node: moves messages into the monitor, and its rows out."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name
from std_srvs.srv import Trigger

from ros_adds.compiling import load_loops
from ros_adds.errors import InputError
from ros_adds.evaluation.notices import Notice
from ros_adds.formats.meshes.models import load_models, notes_of
from ros_adds.formats.results.columns import Columns
from ros_adds.formats.results.live_record import LiveRecord
from ros_adds.formats.results.schema import Summary
from ros_adds.formats.results.summary import summarise
from ros_adds.formats.sources import plan_for
from ros_adds.live.board import Board
from ros_adds.live.monitor import Monitor
from ros_adds.live.notices import NoticeLog
from ros_adds.ros.clock import NodeClock
from ros_adds.ros.diagnostics import Diagnostics
from ros_adds.ros.intake import Intake
from ros_adds.ros.log import Log, Screen
from ros_adds.ros.overlay import Overlay
from ros_adds.ros.parameters import Parameters, own_settings, uses_sim_time
from ros_adds.ros.publishers import Publishers
from ros_adds.ros.waiting import Waiter
from ros_adds.settings.config import Config
from ros_adds.streams.plan import Plan
from ros_adds.timing import SECOND

_TICK = SECOND // 10
_LEEWAY = SECOND // 55  # of a tick, so that it can share a wake with an estimate
# Periods, in ticks.
_GATE_PERIOD = 2
_SCREEN_PERIOD = _COUNTING_PERIOD = 5
_DIAGNOSTICS_PERIOD = 10
_BIAS_PERIOD = 30
_DRAWING_PERIOD = 100
_FIRST_DRAWING = 20
_DISCOVERY = 30  # before this, a publisher that is missing may only be undiscovered


class MonitorNode:
    def __init__(self, node: Any, given: dict[str, Any], screen: Screen | None = None) -> None:
        self._node, self._screen, self._log = node, screen, Log(node, screen)
        config, self._clock = Config(own_settings(given)), NodeClock(simulated=uses_sim_time(given))
        plan = self._plan(config)
        self._monitor = Monitor(plan, load_models(config), self._clock)
        self._evaluator = self._monitor.evaluator
        Parameters(node, given, config, self._monitor.reconfigure)
        load_loops()
        for scorer in self._evaluator.scorers.values():
            scorer.warm_up()
        self._columns = Columns(config.metrics)
        self._publishers = Publishers(node, self._monitor, self._columns)
        self._diagnostics = Diagnostics(node, self._monitor, self._log)
        self._board = Board(self._monitor)
        for note in notes_of(target.model for target in self._evaluator.targets.values()):
            self._log.info(note)
        self._intake = Intake(node, plan, self._clock)
        self._overlay = Overlay(node, self._evaluator)
        node.create_service(Trigger, "~/reset", self._reset)
        self._waiter = Waiter(node, 2 * len(self._intake.inboxes))
        self._ticks = 0
        self._notices, self._record = NoticeLog(self._monitor), self._new_record()
        self.places = [node.resolve_topic_name(each) for each in self._publishers.prefixes.values()]
        self._log.info(f"Publishing under {', '.join(self.places)}")

    def run(self, should_stop: Callable[[], bool]) -> Summary:
        """Monitor until told to stop, then give the summary."""
        monitor, intake, next_tick = self._monitor, self._intake, 0
        try:
            while not should_stop():
                is_busy = monitor.is_busy or intake.is_busy
                wait = 0 if is_busy else next_tick + _LEEWAY - time.monotonic_ns()
                self._waiter.wait(intake.awaited(everything=monitor.is_waiting), wait)
                self._step()
                if (steady := time.monotonic_ns()) >= next_tick - _LEEWAY:
                    next_tick = max(next_tick + _TICK, steady + 2 * _LEEWAY)
                    self._tick(steady)
        finally:
            self._publishers.close_gates()
        self._step(final=True)
        self._end_run()
        self._publishers.await_delivery()
        self._waiter.close()
        return summarise(self._evaluator, [], self._notices.raised)

    def _step(self, *, final: bool = False) -> None:
        if lost := self._intake.drop_if_behind():
            self._monitor.excuse_lost(lost)
        messages = list(self._intake.take(final=final))
        if final and self._intake.is_busy:
            self._monitor.excuse_lost(self._evaluator.plan.uses.keys())
        for verdict in self._monitor.step(messages, final=final):
            self._publishers.publish(verdict)
            self._overlay.add(verdict.row)

    def _settle(self, *, final: bool = False) -> None:
        rows = self._monitor.settle(final=final)
        if self._record:
            self._record.add(rows)

    def _tick(self, steady: int) -> None:
        self._ticks += 1
        clock, monitor = self._clock, self._monitor
        self._publishers.set_gates(monitor.closed_reasons(), repeat=self._ticks % _GATE_PERIOD == 0)
        if line := self._publishers.gate_log.line(steady) or self._publishers.held_back_log.line(
            steady
        ):
            self._log.info(line)
        if self._screen and self._ticks % _SCREEN_PERIOD == 0:
            self._screen.show(self._board.read(clock.now(), steady))
        each_second = self._ticks % _DIAGNOSTICS_PERIOD == 0
        frame_ids = {aligner.frame_id or "" for aligner in self._evaluator.aligners.values()}
        self._intake.refresh(frame_ids, needs_tree=monitor.needs_tree, everything=each_second)
        self._overlay.update(look_around=each_second)
        if self._ticks % _COUNTING_PERIOD == 0:
            self._settle()
        if each_second:
            notices = self._notices.update(
                self._faults(), at_errors=self._ticks % _BIAS_PERIOD == 0
            )
            if self._ticks < _DISCOVERY:
                notices = []
            self._diagnostics.report(notices, clock.now(), steady, clock.ros_time())
            if self._record:
                draws = self._ticks % _DRAWING_PERIOD == _FIRST_DRAWING
                self._record.save(self._notices.raised, with_drawing=draws)

    def _faults(self) -> Iterator[Notice]:
        """What only the node can see."""
        yield from self._intake.notices()
        yield from self._overlay.notices()
        if self._record and self._record.failure:
            yield self._record.failure

    def _new_record(self) -> LiveRecord | None:
        if not (folder := self._evaluator.config.record):
            return None
        record = LiveRecord(Path(folder).expanduser(), self._evaluator, self._columns)
        if not record.failure:
            self._log.info(f"Recording to {record.folder}")
        return record

    def _end_run(self) -> None:
        self._settle(final=True)
        self._notices.update(self._faults(), at_errors=True)
        if self._record:
            self._record.save(self._notices.raised, with_drawing=True, last=True)
            self._notices.update(self._faults(), at_errors=False)

    def _reset(self, _request: Any, response: Any) -> Any:
        self._end_run()
        self._monitor.reset()
        self._publishers.set_gates(self._monitor.closed_reasons())
        self._notices, self._record = NoticeLog(self._monitor), self._new_record()
        response.success, response.message = True, "The window and the totals start anew."
        return response

    def _plan(self, config: Config) -> Plan:
        """A file is taken only by an explicit path, and only as the pose of a still object."""
        plan = plan_for(config, self._full_name, lambda text: not _is_absolute_file(text))
        for path in (origin for origin in plan.uses if isinstance(origin, Path)):
            raise _no_topic(str(path))
        return plan

    def _full_name(self, topic: str) -> str:
        try:
            validate_topic_name(topic)
            return str(self._node.resolve_topic_name(topic))
        except (InvalidTopicNameException, RuntimeError, ValueError) as error:
            raise _no_topic(topic) from error


def _is_absolute_file(text: str) -> bool:
    return text.startswith("/") and os.path.isfile(text)  # noqa: PTH113 (it never raises)


def _no_topic(text: str) -> InputError:
    return InputError(
        f"'{text}' is not a valid topic name. The node takes TOPIC or TOPIC:NAME; files are for "
        "`ros-adds eval`."
    )
