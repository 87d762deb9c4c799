"""Drives the evaluator as the node does, without ROS and on made-up time."""

from rig.geometry import SECOND, blob, pose_at
from ros_adds.evaluation.diagnosis import diagnose, diagnose_errors
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.formats.results.summary import summarise
from ros_adds.live.monitor import Monitor
from ros_adds.metrics.model import Model
from ros_adds.settings.config import Config
from ros_adds.streams.messages import POSES


def poses(topic, times, make=pose_at, latency=0.0, frame="world"):
    """Events: arrival, topic, message."""
    late = round(latency * SECOND)
    return [(t + late, topic, (POSES, t, [("", frame, t, make(t), 0.0)])) for t in times]


class Feed:
    def __init__(self, points=None, **settings):
        config = Config({"model": "object", **settings})
        self.model = Model(blob() if points is None else points)
        self.evaluator = Evaluator(config, dict.fromkeys(config.objects, self.model))
        self.monitor = Monitor(self.evaluator)
        self.rows, self.gate = [], []  # the gate as (time, open), after every message
        self.now = 0

    def play(self, *streams):
        for arrival, topic, message in sorted((e for s in streams for e in s), key=lambda e: e[0]):
            self.now = self.evaluator.now = arrival
            self.evaluator.add(topic, message, arrival)
            self._settle(final=False)
        return self

    def finish(self):
        self._settle(final=True)
        return self

    def having(self, status):
        return [row for row in self.rows if row.status == status]

    def objection(self, later=0.0):
        return self.monitor.gates["object"].objection(self.now + round(later * SECOND))

    @property
    def overall(self):
        return summarise(self.evaluator, [], [])["overall"]

    @property
    def codes(self):
        return {each.code for each in diagnose(self.evaluator) + diagnose_errors(self.evaluator)}

    def _settle(self, final):
        self.monitor.hear(self.now)
        self.monitor.align(self.now, self.now, final=final)
        while self.monitor.backlog:
            self.rows.append(self.monitor.step())
        gates = self.monitor.gates.values()
        self.gate.append((self.now, all(gate.objection(self.now) is None for gate in gates)))
