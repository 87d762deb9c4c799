"""The node's output topics. Nothing is built for a topic that nobody subscribes to."""

import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Bool, Float64
from visualization_msgs.msg import MarkerArray

from ros_adds.evaluation.rows import JUDGED, Row, Status
from ros_adds.evaluation.target import Target
from ros_adds.formats.results.columns import Columns
from ros_adds.formats.topics import MARKER_PERIOD, topic_prefixes
from ros_adds.live.gate_log import GateLog
from ros_adds.live.monitor import Monitor
from ros_adds.metrics.table import METRICS
from ros_adds.ros.conversions import pose_stamped, stamp_message, status, status_array
from ros_adds.ros.markers import Markers

_QUEUE = 2000
_POSE_QUEUE = 10  # what a broken link held back would be stale when it came


class NumberTopic:
    def __init__(self, node: Any, topic: str) -> None:
        self._publisher = node.create_publisher(Float64, topic, _QUEUE)
        self._message = Float64()

    def publish(self, value: float) -> None:
        """Through rclpy's handle, since its wrapper takes as long again."""
        if self._publisher.handle.get_subscription_count():
            self._message.data = value
            self._publisher.handle.publish(self._message)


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
        names = dict.fromkeys(("adds", *target.settings.metrics))
        self.errors = {
            METRICS[name].column: NumberTopic(node, f"{prefix}/{name}") for name in names
        }
        self.threshold = NumberTopic(node, f"{prefix}/threshold")
        self.recall, self.auc = (
            NumberTopic(node, f"{prefix}/{name}") for name in ("recall", "auc")
        )
        self.verified = node.create_publisher(PoseStamped, f"{prefix}/verified_pose", _POSE_QUEUE)
        self.truth = node.create_publisher(PoseStamped, f"{prefix}/truth", _QUEUE)
        self.error = node.create_publisher(Vector3Stamped, f"{prefix}/error", _QUEUE)
        self.gate = GateTopic(node, f"{prefix}/ok")
        self.frame = node.create_publisher(DiagnosticArray, f"{prefix}/frame", _QUEUE)
        self.marker_topic = node.create_publisher(MarkerArray, f"{prefix}/markers", 1)
        self.markers = Markers(target)
        self.marked = 0

    def publish_stamped(self, row: Row) -> None:
        """A scored row's ground truth and errors, at its stamp."""
        if self.truth.handle.get_subscription_count():
            self.truth.publish(pose_stamped(row.stamp, row.frame, row.truth))
        if self.error.handle.get_subscription_count():
            message, errors = Vector3Stamped(), row.errors
            message.header.frame_id, message.header.stamp = row.frame, stamp_message(row.stamp)
            message.vector.x, message.vector.y = errors["adds_m"], errors["translation_m"]
            message.vector.z = errors["rotation_deg"]
            self.error.publish(message)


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
            self._recall, self._auc = NumberTopic(node, "~/recall"), NumberTopic(node, "~/auc")
            self._gates.append(GateTopic(node, "~/ok"))

    def publish_errors(self, row: Row) -> None:
        if row.status == Status.SCORED:
            topics = self._objects[row.name]
            for column, topic in topics.errors.items():
                if column in row.errors:
                    topic.publish(row.errors[column])
            topics.threshold.publish(self._targets[row.name].threshold)

    def publish(self, row: Row, now: int) -> None:
        """All that follows from a counted row. `now` is nanoseconds on the gate's clock."""
        topics, gate = self._objects[row.name], self._monitor.gates[row.name]
        if (sent := row.detection) and row.status == Status.SCORED:
            if topics.verified.handle.get_subscription_count() and gate.verifies(row, now):
                topics.verified.publish(pose_stamped(sent.stamp, sent.frame, sent.pose))
            topics.publish_stamped(row)
        if row.status in JUDGED and len(gate.window):
            topics.recall.publish(gate.window.recall)
            topics.auc.publish(gate.window.auc)
            if self._several:
                recall, auc = self._monitor.pooled()
                self._recall.publish(recall)
                self._auc.publish(auc)
            self._set_gate(row.name, now, repeat=False)
            self._set_overall_gate(repeat=False)
        if topics.frame.handle.get_subscription_count():
            values = dict(zip(self._columns.names, self._columns.cells(row), strict=True))
            values |= {"object": row.name, "ok": int(topics.gate.ok)}
            level = DiagnosticStatus.OK if row.correct else DiagnosticStatus.WARN
            entry = status(level, row.name, row.status.value, values.items())
            topics.frame.publish(status_array(row.stamp, [entry]))
        if (
            row.status == Status.SCORED
            and (steady := time.monotonic_ns()) - topics.marked > MARKER_PERIOD
        ):
            topics.marked = steady
            if topics.marker_topic.handle.get_subscription_count():
                topics.marker_topic.publish(topics.markers.of(row))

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

    def _set_gate(self, name: str, now: int, *, repeat: bool) -> None:
        reason = self._monitor.gates[name].closed_reason(now)
        self._objects[name].gate.set(reason is None, repeat=repeat)
        self.gate_log.note(name, reason)

    def _set_overall_gate(self, *, repeat: bool) -> None:
        if self._several:
            self._gates[-1].set(all(gate.ok for gate in self._gates[:-1]), repeat=repeat)
