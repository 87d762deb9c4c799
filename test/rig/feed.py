"""Drives the evaluator as the node does, without ROS and on made-up time."""

from dataclasses import replace
from typing import NamedTuple

from rig.geometry import SECOND, blob, pose_at, stamps
from rig.results import Counts
from ros_adds.evaluation.diagnosis import diagnose, diagnose_errors
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.policy import Policy
from ros_adds.evaluation.rows import Withdrawal
from ros_adds.formats.results.summary import summarise
from ros_adds.live.monitor import Monitor
from ros_adds.metrics.model import Model
from ros_adds.settings.config import Config
from ros_adds.streams.messages import Detection, Poses


class Event(NamedTuple):
    arrival: int
    topic: str
    message: Poses


def poses(topic, times, make=pose_at, latency=0.0, frame="world"):
    late = round(latency * SECOND)
    return [Event(t + late, topic, Poses(t, [Detection("", frame, t, make(t))])) for t in times]


def transforms(child, times, make=pose_at, parent="world"):
    return [Event(t, "/tf", Poses(t, [Detection(child, parent, t, make(t))], True)) for t in times]


def truth(start=0, end=10, rate=100, **options):
    return poses("ground_truth", stamps(rate, start, end), **options)


def estimates(start=0, end=10, rate=20, **options):
    return poses("estimate", stamps(rate, start, end), **options)


def restamped(event, shift):
    (found,) = event.message.detections
    stamp = found.stamp + shift
    return event._replace(message=Poses(stamp, [replace(found, stamp=stamp)]))


def in_order(*streams):
    return sorted((event for each in streams for event in each), key=lambda event: event[0])


class Feed:
    def __init__(self, points=None, **settings):
        config = Config({"model": "object", **settings})
        self.model = Model(blob() if points is None else points)
        self.evaluator = Evaluator(config, dict.fromkeys(config.objects, self.model), Policy.live())
        self.monitor = Monitor(self.evaluator)
        self.rows, self.gate = [], []  # the gate as (time, open), after every message
        self.verified = []  # (time, row)
        self.now = 0

    def play(self, *streams, wake_period=0.0, ticks=()):
        """With a `wake_period` in seconds, only estimates are aligned at once, as in the node.

        `ticks` are times at which the node wakes by itself.
        """
        woken, events = 0, in_order(*streams, [Event(time, None, None) for time in ticks])
        is_urgent = False
        for (arrival, topic, message), following in zip(events, [*events[1:], None], strict=True):
            self.now = self.evaluator.now = arrival
            if topic is not None:
                self.evaluator.add(topic, message, arrival)
            is_urgent |= topic in ("estimate", None) or arrival - woken >= wake_period * SECOND
            if is_urgent and not (following and following[0] == arrival):  # it takes all queued
                self._settle(final=False)
                woken, is_urgent = arrival, False
        return self

    def forget(self):
        """Drop what was noted so far, for a run of many hours."""
        self.rows, self.gate, self.verified = [], [], []

    def idle(self, seconds):
        """The node's ticks while no message comes."""
        return self.play(ticks=[self.now + k * SECOND // 10 for k in range(1, 10 * seconds + 1)])

    def finish(self):
        self._settle(final=True)
        return self

    def having(self, status):
        return [row for row in self.rows if row.status == status]

    def closed_reason(self, later=0.0):
        return self.monitor.gates["object"].closed_reason(self.now + round(later * SECOND))

    @property
    def overall(self):
        return summarise(self.evaluator, [], [])["overall"]

    @property
    def figures(self):
        """Those of the first object."""
        return next(iter(summarise(self.evaluator, [], [])["objects"].values()))

    @property
    def counts(self):
        return Counts.of(self.overall)

    @property
    def notices(self):
        found = diagnose(self.evaluator) + diagnose_errors(self.evaluator)
        return {each.code: each for each in found}

    @property
    def codes(self):
        return set(self.notices)

    def _settle(self, final):
        monitor = self.monitor
        monitor.align(self.now, final=final)
        monitor.note_arrivals(self.now)
        while monitor.backlog:
            if (outcome := monitor.score_next()) is not None:
                self._count(outcome)
        gates = monitor.gates.values()
        self.gate.append((self.now, all(gate.closed_reason(self.now) is None for gate in gates)))

    def _count(self, outcome):
        self.monitor.count(outcome, self.now)
        if isinstance(outcome, Withdrawal):
            self.rows = [row for row in self.rows if row is not outcome.row]
            return
        self.rows.append(outcome)
        if self.monitor.gates[outcome.name].verifies(outcome, self.now):
            self.verified.append((self.now, outcome))
