"""Drives the monitor's step, without ROS and on made-up time."""

from dataclasses import replace
from typing import NamedTuple

from rig.geometry import SECOND, blob, pose_at, stamps
from rig.results import Counts
from ros_adds.evaluation.diagnosis import diagnose, diagnose_errors
from ros_adds.formats.results.summary import summarise
from ros_adds.formats.sources import plan_for
from ros_adds.live.monitor import Monitor
from ros_adds.metrics.model import PointModel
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
    return sorted((Event(*event) for each in streams for event in each), key=lambda event: event[0])


class Clock:
    """Made-up time."""

    def __init__(self):
        self.time = 0

    def now(self):
        return self.time

    steady = waited = now

    def is_exact(self):
        return True


class Feed:
    WAKE_PERIOD = 0.1

    def __init__(self, points=None, **settings):
        config = Config({"model": "object", **settings})
        self.model, self.clock = PointModel(blob() if points is None else points), Clock()
        plan = plan_for(config, str, lambda _: True)
        self.monitor = Monitor(plan, dict.fromkeys(config.objects, self.model), self.clock)
        self.evaluator = self.monitor.evaluator
        self.rows = []  # that are final
        self.gate = []  # (time, open), after every step
        self.verified = []  # (time, row)

    @property
    def now(self):
        return self.clock.time

    def play(self, *streams, wake_period=None, ticks=()):
        """With a `wake_period` in seconds, only estimates wake it at once, as in the node.

        `ticks` are times at which the node wakes by itself.
        """
        woken, events = 0, in_order(*streams, [Event(time, None, None) for time in ticks])
        is_urgent, queued = False, []
        wake_period = self.WAKE_PERIOD if wake_period is None else wake_period
        for event, following in zip(events, [*events[1:], None], strict=True):
            self.clock.time = event.arrival
            queued += [event] if event.topic else []
            is_urgent |= event.topic in ("estimate", "found", None)
            is_urgent |= event.arrival - woken >= wake_period * SECOND
            if not following or (is_urgent and following.arrival != event.arrival):
                self.step(queued)
                woken, is_urgent, queued = event.arrival, False, []
        return self

    def step(self, events, *, final=False, cost=0.0):
        """Scoring a frame takes `cost` seconds."""
        messages = [(topic, message, arrival) for arrival, topic, message in events]
        for verdict in self.monitor.step(messages, final=final):
            if verdict.is_verified:
                self.verified.append((self.now, verdict.row))
            if verdict.row.errors:
                self.clock.time += round(cost * SECOND)
        self.rows += self.monitor.settle(final=final)
        self.gate.append((self.now, not any(self.monitor.closed_reasons().values())))

    def forget(self):
        """Drop what was noted so far, for a run of many hours."""
        self.rows, self.gate, self.verified = [], [], []

    def idle(self, seconds):
        """The node's ticks while no message comes."""
        return self.play(ticks=[self.now + k * SECOND // 10 for k in range(1, 10 * seconds + 1)])

    def finish(self):
        self.step([], final=True)
        return self

    def having(self, status):
        return [row for row in self.rows if row.frame.status == status]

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
        found = diagnose(self.evaluator, self.stream_status()) + diagnose_errors(self.evaluator)
        return {each.code: each for each in found}

    @property
    def codes(self):
        return set(self.notices)

    def stream_status(self):
        return self.monitor.streams.status()


class WakefulFeed(Feed):
    """Steps for each message, to see exactly when the gate changes."""

    WAKE_PERIOD = 0.0
