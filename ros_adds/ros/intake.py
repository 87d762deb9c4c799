"""Feeds the monitor from all its topics, in the order in which the messages came."""

import time
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from ros_adds.evaluation.notices import Level, Notice
from ros_adds.live.monitor import Monitor
from ros_adds.ros.cameras import CameraSearch
from ros_adds.ros.clock import NodeClock
from ros_adds.ros.subscriptions import Inbox, Received
from ros_adds.streams.messages import Kind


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
                topic == inputs.tf_static or Kind.CAMERA_INFO in kinds,
            )
            for topic, kinds in inputs.kinds.items()
        ]
        self._clock_topic = inputs.resolve("/clock").topic if simulated else None
        if self._clock_topic:
            self.inboxes.append(Inbox(node, self._clock_topic, {Kind.CLOCK}, None, False))
        self.of_estimates = [inbox for inbox in self.inboxes if inbox.topic in self._aligners]
        self._others = [inbox for inbox in self.inboxes if inbox.topic not in self._aligners]
        self._cameras = CameraSearch(node, self._evaluator) if inputs.seeks_cameras else None
        self._is_behind = False

    def take(self, *, final: bool = False) -> None:
        """Feed what is queued and align it.

        One estimate whose ground truth is already known goes ahead of the other queues, which
        gets its error out sooner. Call `catch_up` before anything else is decided.
        """
        batch = _drain(self.of_estimates)  # first, so that all that came before it is drained too
        self._is_behind = len(batch) == 1 and not final and self._is_answerable(batch[0])
        self._feed(batch if self._is_behind else batch + _drain(self._others))
        self._monitor.align(self._evaluator.now, time.monotonic_ns(), final=final)

    def catch_up(self) -> None:
        if self._is_behind:
            self._is_behind = False
            self._feed(_drain(self._others))

    def refresh(self, *, everything: bool) -> None:
        """Look for publishers: of the topics that have none yet, or of all."""
        if self._cameras is not None:
            for received in self._cameras.take(look_for_more=everything):
                self._evaluator.add(received.topic, received.message, None)
        for inbox in self.inboxes:
            if inbox.role is None and inbox.topic == self._evaluator.inputs.tf:
                inbox.wanted = self._evaluator.needs_tree
            if everything or inbox.subscription is None:
                inbox.refresh()

    def notices(self) -> Iterator[Notice]:
        for inbox in self.inboxes:
            yield from inbox.notices()
        # A player has its /clock publisher before it starts, and is given until it does.
        is_starting = self.inboxes[-1].subscription and not any(i.count for i in self.inboxes)
        if self.clock.simulated and not self.clock.simulated_time and not is_starting:
            text = (
                "use_sim_time is set, but the clock stands at zero. Publish /clock, as "
                "`ros2 bag play --clock` does, or set `use_sim_time` to false."
            )
            yield Notice("no_clock", Level.ERROR, "/clock", text)

    def _is_answerable(self, received: Received) -> bool:
        aligner = self._aligners[received.topic]
        return not self.clock.simulated and aligner.can_answer(received.message.stamp)

    def _feed(self, batch: list[Received]) -> None:
        evaluator, clock = self._evaluator, self.clock
        batch.sort(key=attrgetter("arrival"))
        evaluator.now = clock.waited()
        for received, topic, message in batch:
            if topic != self._clock_topic:
                evaluator.add(topic, message, clock.arrival(received))
            else:
                clock.advance(message.stamp)
                evaluator.inputs.timeline.follow_clock(message.stamp)
                evaluator.now = clock.waited()
        if batch:  # by receipt, so that a backlog does not pass for news
            self._monitor.note_arrival(
                time.monotonic_ns() - max(time.time_ns() - batch[-1].arrival, 0)
            )


def _drain(inboxes: list[Inbox]) -> list[Received]:
    received: list[Received] = []
    for inbox in inboxes:
        if inbox.subscription is not None:
            inbox.drain(received)
    return received
