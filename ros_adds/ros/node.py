"""The node: moves messages into the monitor, and its rows out."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name
from std_srvs.srv import Trigger

from ros_adds.errors import InputError
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.notices import Notice
from ros_adds.evaluation.policy import Policy
from ros_adds.evaluation.rows import Row
from ros_adds.evaluation.scoring import warm_up
from ros_adds.formats.meshes.models import load_models, notes_of
from ros_adds.formats.results.columns import Columns
from ros_adds.formats.results.live_record import LiveRecord
from ros_adds.formats.results.schema import Summary
from ros_adds.formats.results.summary import summarise
from ros_adds.formats.trajectories.sources import settle_still_objects
from ros_adds.live.board import Board
from ros_adds.live.monitor import Monitor
from ros_adds.live.notices import NoticeLog
from ros_adds.ros.diagnostics import Diagnostics
from ros_adds.ros.intake import Intake
from ros_adds.ros.log import Log, Screen
from ros_adds.ros.overlay import Overlay
from ros_adds.ros.parameters import Parameters
from ros_adds.ros.publishers import Publishers
from ros_adds.ros.waiting import Waiter
from ros_adds.streams.messages import Source
from ros_adds.timing import SECOND

_TICK = SECOND // 10
_SCORING_SLICE = SECOND // 20  # then the queues and the gate get their turn
_LAST_SCORING = 2 * SECOND  # once the node is told to stop
# Periods, in ticks.
_GATE_PERIOD = 2
_SCREEN_PERIOD = 5
_DIAGNOSTICS_PERIOD = 10
_BIAS_PERIOD = 30
_DRAWING_PERIOD = 100
_FIRST_DRAWING = 20
_DISCOVERY = 30  # before this, a publisher that is missing may only be undiscovered


class MonitorNode:
    def __init__(self, node: Any, given: dict[str, Any], screen: Screen | None = None) -> None:
        self._node, self._screen, self._log = node, screen, Log(node, screen)
        parameters = Parameters(node, given)
        settle_still_objects(parameters.config)
        self._evaluator = Evaluator(
            parameters.config, load_models(parameters.config), Policy.live(), self._resolve
        )
        self._monitor = Monitor(self._evaluator)
        parameters.on_change = self._monitor.reconfigure
        for target in self._evaluator.targets.values():
            warm_up(target)
        self._columns = Columns(parameters.config.metrics)
        self._publishers = Publishers(node, self._monitor, self._columns)
        self._diagnostics = Diagnostics(node, self._monitor, self._log)
        self._board = Board(self._monitor)
        for note in notes_of(target.model for target in self._evaluator.targets.values()):
            self._log.info(note)
        self._intake = Intake(node, self._monitor, simulated=parameters.simulated)
        self._overlay = Overlay(node, self._evaluator)
        node.create_service(Trigger, "~/reset", self._reset)
        self._waiter = Waiter(node, 2 * len(self._intake.inboxes))
        self._ticks = 0
        self._record: LiveRecord | None
        self._notices: NoticeLog
        self._begin_run()
        self.places = [node.resolve_topic_name(each) for each in self._publishers.prefixes.values()]
        self._log.info(f"Publishing under {', '.join(self.places)}")

    def run(self, should_stop: Callable[[], bool]) -> Summary:
        """Monitor until told to stop, then give the summary."""
        next_tick = 0
        try:
            while not should_stop():
                busy = bool(self._monitor.backlog) or self._intake.is_busy
                self._waiter.wait(
                    self._intake.awaited(), 0 if busy else next_tick - time.monotonic_ns()
                )
                self._intake.take()
                self._score(time.monotonic_ns() + _SCORING_SLICE)
                if (steady := time.monotonic_ns()) >= next_tick:
                    next_tick = max(next_tick + _TICK, steady)
                    self._tick(steady)
        finally:
            self._publishers.close_gates()
        self._intake.take(final=True)
        deadline = time.monotonic_ns() + _LAST_SCORING
        while self._monitor.backlog:
            if time.monotonic_ns() > deadline:
                self._monitor.backlog.give_up(all_of_it=True)
            self._score(time.monotonic_ns() + _SCORING_SLICE)
        self._end_run()
        self._publishers.await_delivery()
        self._waiter.close()
        return summarise(self._evaluator, [], self._notices.raised)

    def _score(self, until: int) -> None:
        monitor, intake = self._monitor, self._intake
        monitor.backlog.shed(time.monotonic_ns())
        while monitor.backlog and time.monotonic_ns() < until:
            if (outcome := monitor.score_next()) is None:
                continue
            if isinstance(outcome, Row):
                self._publishers.publish_errors(outcome)
            intake.catch_up()  # the gate must know the newest ground truth
            monitor.count(outcome, now := intake.clock.now())
            if isinstance(outcome, Row):
                self._publishers.publish(outcome, now)
                self._overlay.add(outcome)
            if self._record:
                self._record.add(outcome)
        intake.catch_up()

    def _tick(self, steady: int) -> None:
        self._ticks += 1
        clock = self._intake.clock
        self._publishers.update_gates(clock.now(), repeat=self._ticks % _GATE_PERIOD == 0)
        if line := self._publishers.gate_log.line(steady):
            self._log.info(line)
        if self._screen and self._ticks % _SCREEN_PERIOD == 0:
            self._screen.show(self._board.read(clock.now(), steady))
        each_second = self._ticks % _DIAGNOSTICS_PERIOD == 0
        self._intake.refresh(everything=each_second)
        self._overlay.update(look_around=each_second)
        if self._record:
            self._record.flush()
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

    def _begin_run(self) -> None:
        self._notices = NoticeLog(self._evaluator)
        self._record = None
        if folder := self._evaluator.config.record:
            self._record = LiveRecord(Path(folder).expanduser(), self._evaluator, self._columns)
            if not self._record.failure:
                self._log.info(f"Recording to {self._record.folder}")

    def _end_run(self) -> None:
        self._notices.update(self._faults(), at_errors=True)
        if self._record:
            self._record.save(self._notices.raised, with_drawing=True, last=True)
            self._notices.update(self._faults(), at_errors=False)

    def _reset(self, _request: Any, response: Any) -> Any:
        self._end_run()
        self._monitor.reset()
        self._publishers.update_gates(self._intake.clock.now())
        self._begin_run()
        response.success, response.message = True, "The window and the totals start anew."
        return response

    def _resolve(self, text: str) -> Source:
        source = Source.parse(text)
        try:
            validate_topic_name(source.topic)
            return Source(self._node.resolve_topic_name(source.topic), source.name)
        except (InvalidTopicNameException, RuntimeError, ValueError) as error:
            raise InputError(
                f"'{source.topic}' is not a valid topic name. The node takes TOPIC or TOPIC:NAME; "
                "files are for `ros-adds eval`."
            ) from error
