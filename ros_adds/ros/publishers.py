"""The node's output topics. Nothing is built for a topic that nobody subscribes to."""

import time
from collections.abc import Mapping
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
    ScoredFrame,
    Subject,
    Topic,
    marker_topic,
    number_topics,
    topic_prefixes,
)
from ros_adds.live.gate_log import GateLog, HeldBackLog
from ros_adds.live.monitor import Monitor, Verdict
from ros_adds.live.window import Rolling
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
        targets = monitor.evaluator.targets
        self._several = monitor.evaluator.config.several
        prefixes = topic_prefixes(targets) if self._several else dict.fromkeys(targets, "~")
        self.prefixes, self.gate_log, self.held_back_log = prefixes, GateLog(), HeldBackLog()
        self._objects = {
            name: ObjectTopics(node, prefixes[name], targets[name]) for name in targets
        }
        self._gates = [topics.gate for topics in self._objects.values()]
        if self._several:
            self._pooled = [Outlet(node, "~", topic) for topic in ROLLING]
            self._gates.append(GateTopic(node, "~/ok"))

    def publish(self, verdict: Verdict) -> None:
        row, frame = verdict.row, verdict.row.frame
        topics, window = self._objects[frame.name], self._monitor.gates[frame.name].window
        if scored := self._scored(row):
            if verdict.is_verified and frame.detection:  # first, as its age was checked just now
                topics.verified.publish(frame.detection)
            elif verdict.held_back and row.correct:
                self.held_back_log.note(frame.name, verdict.held_back)
            _publish(topics.numbers, scored)
            _publish(topics.stamped, scored)
        if frame.status in JUDGED and len(window):
            _publish(topics.rolling, Rolling(window.recall, window.auc))
            if self._several:
                _publish(self._pooled, self._monitor.pooled())
            self.set_gates({frame.name: verdict.closed_reason})
        if topics.frame.handle.get_subscription_count():
            topics.frame.publish(self._frame_message(row, ok=topics.gate.ok))
        if scored:
            topics.publish_markers(scored)

    def set_gates(self, closed_reasons: Mapping[str, str | None], *, repeat: bool = False) -> None:
        for name, reason in closed_reasons.items():
            self._objects[name].gate.set(reason is None, repeat=repeat)
            self.gate_log.note(name, reason)
        if self._several:
            self._gates[-1].set(all(gate.ok for gate in self._gates[:-1]), repeat=repeat)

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
        if (frame := row.frame).status != Status.SCORED:
            return None
        sight, threshold = frame.sight, self._monitor.evaluator.scorers[frame.name].threshold
        return ScoredFrame(
            frame.stamp, sight.frame_id, sight.truth, frame.estimate, row.errors, threshold
        )

    def _frame_message(self, row: Row, *, ok: bool) -> Any:
        cells = self._columns.cells([row])
        values = {name: _as_text(cells[name][0]) for name in self._columns.names}
        values |= {"status": row.frame.status.value, "ok": str(int(ok))}
        level = DiagnosticStatus.OK if row.correct else DiagnosticStatus.WARN
        return status_array(
            row.frame.stamp, [status(level, row.frame.name, row.frame.status.value, values.items())]
        )


def _as_text(cell: object) -> str:
    """As in frames.csv."""
    return cell if isinstance(cell, str) else str(cell).removesuffix(".0").replace("nan", "")
