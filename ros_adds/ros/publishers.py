"""The node's output topics. Nothing is built for a topic that nobody subscribes to."""

import time
from typing import Any, Generic

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Bool

from ros_adds.evaluation.rows import JUDGED, Row, Status
from ros_adds.evaluation.target import Target
from ros_adds.formats.results.columns import Columns
from ros_adds.formats.results.summary import drawn_points
from ros_adds.formats.topics import (
    ERROR,
    MARKER_PERIOD,
    ROLLING,
    TRUE_POSE,
    VERIFIED_POSE,
    Rolling,
    ScoredFrame,
    Subject,
    Topic,
    marker_topic,
    number_topics,
    topic_prefixes,
)
from ros_adds.live.gate_log import GateLog
from ros_adds.live.monitor import Monitor
from ros_adds.ros.conversions import built, empty_message, filled, status, status_array

_QUEUE = 2000
_POSE_QUEUE = 10  # what a broken link held back would be stale when it came


class Outlet(Generic[Subject]):
    """Publishes one topic, filling the same message each time."""

    def __init__(self, node: Any, prefix: str, topic: Topic[Subject], queue: int = _QUEUE) -> None:
        self._fields, self._message = topic.fields, empty_message(topic.type_name)
        publisher = node.create_publisher(type(self._message), f"{prefix}/{topic.name}", queue)
        self._handle = publisher.handle  # rclpy's wrapper takes as long again

    def is_wanted(self) -> bool:
        return bool(self._handle.get_subscription_count())

    def publish(self, subject: Subject) -> None:
        if self.is_wanted() and (fields := self._fields(subject)):
            self._handle.publish(filled(self._message, fields))


class GateTopic:
    def __init__(self, node: Any, topic: str) -> None:
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.publisher = node.create_publisher(Bool, topic, latched)
        self.ok = self.closed_for_good = False
        self.set(False, repeat=True)

    def set(self, ok: bool, *, repeat: bool = False) -> None:
        ok = ok and not self.closed_for_good
        if repeat or ok != self.ok:
            self.ok = ok
            self.publisher.publish(Bool(data=ok))


class ObjectTopics:
    def __init__(self, node: Any, prefix: str, target: Target) -> None:
        metrics, model = target.settings.metrics, target.model
        self.numbers = [Outlet(node, prefix, topic) for topic in number_topics(("adds", *metrics))]
        self.rolling = [Outlet(node, prefix, topic) for topic in ROLLING]
        self.verified = Outlet(node, prefix, VERIFIED_POSE, _POSE_QUEUE)
        self.stamped = [Outlet(node, prefix, topic) for topic in (TRUE_POSE, ERROR)]
        self.gate = GateTopic(node, f"{prefix}/ok")
        self.frame = node.create_publisher(DiagnosticArray, f"{prefix}/frame", _QUEUE)
        markers = marker_topic(target.name, metrics[0], model.diameter, drawn_points(model), built)
        self._markers = Outlet(node, prefix, markers, 1)
        self._marked = 0

    def publish_markers(self, frame: ScoredFrame) -> None:
        if (steady := time.monotonic_ns()) - self._marked > MARKER_PERIOD:
            self._marked = steady
            self._markers.publish(frame)


def _publish(outlets: list[Outlet[Subject]], subject: Subject) -> None:
    for outlet in outlets:
        outlet.publish(subject)


class Publishers:
    def __init__(self, node: Any, monitor: Monitor, columns: Columns) -> None:
        self._monitor, self._columns = monitor, columns
        self._targets = targets = monitor.evaluator.targets
        self._several = monitor.evaluator.config.several
        prefixes = topic_prefixes(targets) if self._several else dict.fromkeys(targets, "~")
        self.prefixes, self.gate_log = prefixes, GateLog()
        self._objects = {
            name: ObjectTopics(node, prefixes[name], targets[name]) for name in targets
        }
        self._gates = [topics.gate for topics in self._objects.values()]
        if self._several:
            self._pooled = [Outlet(node, "~", topic) for topic in ROLLING]
            self._gates.append(GateTopic(node, "~/ok"))

    def publish_errors(self, row: Row) -> None:
        if scored := self._scored(row):
            _publish(self._objects[row.name].numbers, scored)

    def publish(self, row: Row, now: int) -> None:
        """All that follows from a counted row. `now` is nanoseconds on the gate's clock."""
        topics, gate = self._objects[row.name], self._monitor.gates[row.name]
        scored = self._scored(row)
        if scored and row.detection:
            if topics.verified.is_wanted() and gate.verifies(row, now):
                topics.verified.publish(row.detection)
            _publish(topics.stamped, scored)
        if row.status in JUDGED and len(gate.window):
            _publish(topics.rolling, Rolling(gate.window.recall, gate.window.auc))
            if self._several:
                _publish(self._pooled, Rolling(*self._monitor.pooled()))
            self._set_gate(row.name, now, repeat=False)
            self._set_overall_gate(repeat=False)
        if topics.frame.handle.get_subscription_count():
            topics.frame.publish(self._frame_message(row, ok=topics.gate.ok))
        if scored:
            topics.publish_markers(scored)

    def update_gates(self, now: int, *, repeat: bool = False) -> None:
        for name in self._objects:
            self._set_gate(name, now, repeat=repeat)
        self._set_overall_gate(repeat=repeat)

    def close_gates(self) -> None:
        for gate in self._gates:
            gate.closed_for_good = True
            gate.set(False, repeat=True)

    def await_delivery(self) -> None:
        """Give the closed gates a moment to reach their subscribers before the node goes."""
        deadline = time.monotonic() + 1
        for gate in self._gates:
            gate.publisher.wait_for_all_acked(Duration(seconds=max(deadline - time.monotonic(), 0)))

    def _scored(self, row: Row) -> ScoredFrame | None:
        if row.status != Status.SCORED:
            return None
        threshold = self._targets[row.name].threshold
        return ScoredFrame(row.stamp, row.frame, row.truth, row.estimate, row.errors, threshold)

    def _frame_message(self, row: Row, *, ok: bool) -> Any:
        values = dict(zip(self._columns.names, self._columns.cells(row), strict=True))
        values |= {"object": row.name, "ok": int(ok)}
        level = DiagnosticStatus.OK if row.correct else DiagnosticStatus.WARN
        return status_array(row.stamp, [status(level, row.name, row.status.value, values.items())])

    def _set_gate(self, name: str, now: int, *, repeat: bool) -> None:
        reason = self._monitor.gates[name].closed_reason(now)
        self._objects[name].gate.set(reason is None, repeat=repeat)
        self.gate_log.note(name, reason)

    def _set_overall_gate(self, *, repeat: bool) -> None:
        if self._several:
            self._gates[-1].set(all(gate.ok for gate in self._gates[:-1]), repeat=repeat)
