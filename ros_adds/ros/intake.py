"""Feeds the monitor from all its topics, in the order in which the messages came."""

import time
from collections import deque
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from ros_adds.evaluation.notices import Level, Notice
from ros_adds.live.monitor import Monitor
from ros_adds.ros.cameras import CameraSearch
from ros_adds.ros.clock import NodeClock
from ros_adds.ros.subscriptions import Inbox, Received
from ros_adds.streams.messages import Kind
from ros_adds.timing import SECOND

_SLICE = SECOND // 20  # of reading, after which scoring and the gate get their turn
_LONGEST_WAIT = SECOND  # of messages that are taken and not yet read
_START_OF_PLAYER = 12 * SECOND  # after the node's, by which /clock must run
_START_OF_CLOCK = 2 * SECOND  # the same, after the first estimate


class Intake:
    def __init__(self, node: Any, monitor: Monitor, *, simulated: bool) -> None:
        self.clock = NodeClock(simulated=simulated)
        self._monitor, self._evaluator = monitor, monitor.evaluator
        inputs = self._evaluator.inputs
        self._aligners = {each.stream.source.topic: each for each in self._evaluator.aligners}
        self.inboxes = [
            Inbox(
                node,
                topic,
                kinds,
                inputs.roles.get(topic),
                topic in inputs.tf_static or Kind.CAMERA_INFO in kinds,
                as_samples=inputs.takes_samples(topic),
            )
            for topic, kinds in inputs.kinds.items()
        ]
        self._clock_topic = inputs.resolve("/clock").topic if simulated else None
        if self._clock_topic:
            self.inboxes.append(Inbox(node, self._clock_topic, {Kind.CLOCK}, None, False))
        self._of_estimates = [inbox for inbox in self.inboxes if inbox.topic in self._aligners]
        self._others = [inbox for inbox in self.inboxes if inbox.topic not in self._aligners]
        self._cameras = CameraSearch(node, self._evaluator) if inputs.seeks_cameras else None
        self._unread: deque[Received] = deque()
        self._unread_since = 0
        self._has_skipped = False  # the other queues, for an estimate that went ahead
        self._dropped_at: int | None = None
        self._clock_due = time.monotonic_ns() + _START_OF_PLAYER

    @property
    def is_busy(self) -> bool:
        return bool(self._unread)

    @property
    def _has_rival_clocks(self) -> bool:
        return self.clock.simulated and self.inboxes[-1].publishers > 1

    def awaited(self) -> list[Any]:
        """Only estimates wake the node, unless one of them is waiting for something."""
        waiting = any(aligner.pending for aligner in self._evaluator.aligners)
        others = [each for each in self._others if waiting or each.receipts.wants_prompt_take]
        return [s for inbox in self._of_estimates + others for s in inbox.subscriptions]

    def take(self, *, final: bool = False) -> None:
        """Feed what is queued, for no longer than a slice of time, and align it.

        One estimate whose ground truth is already known goes ahead of the other queues, which
        gets its error out sooner. Call `catch_up` before anything else is decided.
        """
        batch = _drain(self._of_estimates)  # first, so that all that came before it is drained too
        self._has_skipped = False
        if len(batch) == 1 and not (final or self._unread or self.clock.simulated):
            arrival, sent, topic, data, read = batch[0]
            message, aligner = read(data), self._aligners[topic]
            batch = [(arrival, sent, topic, data, lambda _: message)]
            self._has_skipped = message is not None and aligner.can_answer(message.stamp)
        self._feed(batch if self._has_skipped else batch + _drain(self._others), final=final)
        self._monitor.align(time.monotonic_ns(), final=final)
        if not self._has_skipped:
            self._note_arrivals()

    def catch_up(self) -> None:
        if self._has_skipped:
            self._has_skipped = False
            self._feed(_drain(self._others))
            self._note_arrivals()

    def refresh(self, *, everything: bool) -> None:
        """Look for publishers: of the topics that have none yet, or of all."""
        if self._cameras is not None:
            for _, _, topic, data, read in self._cameras.take(look_for_more=everything):
                if (message := read(data)) is not None:
                    self._evaluator.add(topic, message, None)
        inputs, needs_tree = self._evaluator.inputs, self._evaluator.needs_tree
        for inbox in self.inboxes:
            is_idle = inbox.role is None and inbox.topic != self._clock_topic and not needs_tree
            if inbox.role is None and inbox.topic in inputs.tf:
                inbox.wanted = needs_tree
            if everything or not (inbox.subscriptions or is_idle):
                inbox.refresh()

    def notices(self) -> Iterator[Notice]:
        lacks_clock = self.clock.simulated and not self.clock.simulated_time
        if lacks_clock and time.monotonic_ns() < self._clock_due:
            return  # a player or a simulator is still starting
        for inbox in self.inboxes:
            yield from inbox.notices()
        if self._dropped_at is not None and time.monotonic_ns() - self._dropped_at < 2 * SECOND:
            text = (
                "Messages come faster than they can be read, so some are dropped. Lower their "
                "rates, or publish only the objects of interest."
            )
            yield Notice("overload", Level.WARNING, "topics", text)
        if self._has_rival_clocks:
            text = (
                "/clock has several publishers, as when Humble plays a bag that holds /clock with "
                "--clock. The earlier of the times is followed. Play it without --clock."
            )
            yield Notice("several_clocks", Level.WARNING, "/clock", text)
        if lacks_clock:
            text = (
                "use_sim_time is set, but the clock stands at zero. Publish /clock, as "
                "`ros2 bag play --clock` does, or set `use_sim_time` to false."
            )
            yield Notice("no_clock", Level.ERROR, "/clock", text)

    def _feed(self, batch: list[Received], *, final: bool = False) -> None:
        evaluator, clock, unread = self._evaluator, self.clock, self._unread
        began = time.monotonic_ns()
        if not unread:
            self._unread_since = began
        elif began - self._unread_since > _LONGEST_WAIT:
            self._drop_unread()
            unread, self._unread_since = self._unread, began
        batch.sort(key=itemgetter(0))
        unread.extend(batch)
        evaluator.now, deadline = clock.waited(), began + (_LONGEST_WAIT if final else _SLICE)
        while unread and time.monotonic_ns() < deadline:
            received, sent, topic, data, read = unread.popleft()
            if (message := read(data)) is None:
                continue
            if topic in self._aligners:
                self._clock_due = min(self._clock_due, began + _START_OF_CLOCK)
            if topic != self._clock_topic:
                evaluator.add(topic, message, clock.arrival(received))
            elif clock.advance(message.stamp, sent, is_contested=self._has_rival_clocks):
                evaluator.inputs.timeline.follow_clock(message.stamp)
                evaluator.now = clock.waited()
        if final and unread:
            self._drop_unread()

    def _drop_unread(self) -> None:
        """But for what is sent only once."""
        static = self._evaluator.inputs.tf_static
        self._evaluator.excuse_lost({topic for _, _, topic, _, _ in self._unread})
        self._unread = deque(each for each in self._unread if each[2] in static)
        self._dropped_at = time.monotonic_ns()

    def _note_arrivals(self) -> None:
        self._monitor.note_arrivals(self.clock.now(), is_exact=self.clock.is_exact)


def _drain(inboxes: list[Inbox]) -> list[Received]:
    received: list[Received] = []
    for inbox in inboxes:
        if inbox.subscriptions:
            inbox.drain(received)
    return received
