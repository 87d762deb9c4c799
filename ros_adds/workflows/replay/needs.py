"""Finds out which links of TF a recording needs, while it is read."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ros_adds.formats.bags.storage import Channel
from ros_adds.formats.messages.links import LinkReader
from ros_adds.formats.messages.readers import reader_for
from ros_adds.streams.inputs import Inputs
from ros_adds.streams.messages import CameraInfo, Poses


class NeededLinks:
    """Those from each frame that is in use up to its root; none if only one frame is in use.

    A link may turn out to be needed after it was passed over. Then the recording is read again.
    """

    def __init__(self, inputs: Inputs) -> None:
        self.topics = inputs.tf | inputs.tf_static
        self._inputs, sources = inputs, inputs.sources_on_tf()
        self._has_sources = bool(sources)
        self._needs_all = any(not each.name or each.name.isdecimal() for each in sources)
        self._frames = set(inputs.named_frames)
        self._parents: dict[str, set[str]] = defaultdict(set)
        self._wanted = self._frames | {each.name for each in sources if each.name}
        self.begin()

    def begin(self) -> None:
        """A pass over the recording begins."""
        self.reads_tf = self._has_sources or len(self._frames) > 1
        self._skipped: set[str] = set()

    @property
    def has_missed_some(self) -> bool:
        """In this pass."""
        return bool(self._skipped & self._wanted) if self.reads_tf else len(self._frames) > 1

    def reader(self, channel: Channel) -> Callable[[bytes], Any]:
        """For one of `topics`."""
        read = reader_for(channel.type).read
        is_usual = channel.type_name in ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
        if self._needs_all or not is_usual or channel.topic in self._inputs.tf_static:
            return read
        return LinkReader(
            read, self._wanted, self._skipped, is_ros1=channel.encoding == "ros1"
        ).read

    def note(self, topic: str, message: object) -> None:
        if isinstance(message, tuple):
            if message[1] not in self._frames:
                self._use(message[1])
        elif isinstance(message, CameraInfo) and topic in self._inputs.roles:
            self._use(message.frame)
        elif isinstance(message, Poses) and topic in self.topics:
            for link in message.detections:
                if link.frame not in (parents := self._parents[link.name]):
                    parents.add(link.frame)
                    if link.name in self._wanted:
                        self._want(link.frame)
        elif isinstance(message, Poses):
            for each in message.detections:
                if each.frame not in self._frames:
                    self._use(each.frame)

    def _use(self, frame: str) -> None:
        self._frames.add(frame)
        self._want(frame)

    def _want(self, frame: str) -> None:
        frames = [frame]
        while frames:
            if (frame := frames.pop()) not in self._wanted:
                self._wanted.add(frame)
                frames += self._parents.get(frame, ())
