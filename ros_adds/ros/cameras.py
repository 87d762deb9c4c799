"""Finds the CameraInfo topic for `camera_info: auto`."""

from typing import Any

from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.formats.messages.readers import MessageType, carries
from ros_adds.ros.subscriptions import Inbox, Received
from ros_adds.streams.messages import Kind

_KINDS = frozenset({Kind.CAMERA_INFO})
_MOST_TOPICS = 100


class CameraSearch:
    """Listens to each such topic until its frame is known, and from then on only to the right one.

    Some drivers start a stream for any subscriber, so a needless one would load the robot.
    """

    def __init__(self, node: Any, evaluator: Evaluator) -> None:
        self._node, self._evaluator = node, evaluator
        self._inboxes: dict[str, Inbox] = {}

    def take(self, *, look_for_more: bool) -> list[Received]:
        """The newest message of each topic."""
        if look_for_more:
            self._discover()
        received: list[Received] = []
        known = self._evaluator.inputs.calibrations.by_topic
        for topic, inbox in self._inboxes.items():
            if inbox.subscriptions and (look_for_more or topic not in known):
                inbox.drain(received)
        return received

    def _discover(self) -> None:
        inputs = self._evaluator.inputs
        for topic, types in self._node.get_topic_names_and_types():
            is_new = topic not in inputs.kinds and len(self._inboxes) < _MOST_TOPICS
            if is_new and any(carries(MessageType(name), _KINDS) for name in types):
                inputs.read_camera_info(topic)
                self._inboxes[topic] = Inbox(self._node, topic, _KINDS, None, latched=True, depth=1)
        frames = {aligner.frame or "" for aligner in self._evaluator.aligners}
        fitting = inputs.calibrations.topics_in(frames)
        for topic, inbox in self._inboxes.items():
            inbox.wanted = topic in fitting or topic not in inputs.calibrations.by_topic
            inbox.refresh()
