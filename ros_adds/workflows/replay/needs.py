"""Finds out which links of TF a recording needs, while it is read."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ros_adds.formats.bags.bag import Bag
from ros_adds.formats.bags.storage import Channel
from ros_adds.formats.messages.links import LinkReader
from ros_adds.formats.messages.readers import reader_for
from ros_adds.streams.messages import Arrived, CameraInfo, Origin, Poses, PoseTable, Source
from ros_adds.streams.plan import Plan

_EARLY = 10_000  # messages; up to here, starting again costs little


class NeededLinks:
    """Those from each frame that is in use up to its root; none if only one frame is in use.

    A link may turn out to be needed after it was passed over. Then the recording is read again.
    """

    def __init__(self, plan: Plan, bags: Sequence[Bag]) -> None:
        self.topics = plan.tf | plan.tf_static
        everyone = [each.source for each in plan.bodies] + [each.source for each in plan.estimates]
        sources = [s for s in everyone if isinstance(s, Source) and s.origin in self.topics]
        self._plan, self._has_sources = plan, bool(sources)
        self._has_tf = any(not self.topics.isdisjoint(bag.channels) for bag in bags)
        self._needs_all = any(not each.name or each.name.isdecimal() for each in sources)
        settings = [own.settings for own in plan.objects.values()]
        self._frames = {f for s in settings for f in (s.estimate_frame, s.ground_truth_frame) if f}
        self._parents: dict[str, set[str]] = defaultdict(set)
        self._wanted = self._frames | {each.name for each in sources if each.name}
        self.reads_tf, self._skipped = False, set[str]()

    def begin(self) -> None:
        """A pass over the recording begins."""
        self.reads_tf = self._has_sources or len(self._frames) > 1
        self._skipped = set()

    @property
    def has_missed_some(self) -> bool:
        """In this pass."""
        if not self._has_tf:
            return False
        return bool(self._skipped & self._wanted) if self.reads_tf else len(self._frames) > 1

    def reader(self, channel: Channel) -> Callable[[bytes], Any]:
        read = reader_for(channel.type).read
        is_usual = channel.type_name in ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
        is_moving = channel.topic in self._plan.tf - self._plan.tf_static
        if self._needs_all or not (is_usual and is_moving):
            return read
        return LinkReader(
            read, self._wanted, self._skipped, is_ros1=channel.encoding == "ros1"
        ).read

    def noting(self, messages: Iterator[Arrived]) -> Iterator[Arrived]:
        """The same messages. They end early where it is best to start again."""
        return self._noted(messages) if self._has_tf else messages

    def _noted(self, messages: Iterator[Arrived]) -> Iterator[Arrived]:
        for count, each in enumerate(messages):
            self._note(*each[:2])
            if not count % 250 and self.has_missed_some and (count <= _EARLY or not self.reads_tf):
                return
            yield each

    def _note(self, topic: Origin, message: object) -> None:
        if isinstance(message, CameraInfo) and topic in self._plan.uses:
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
        elif isinstance(message, PoseTable):
            self._use("")

    def _use(self, frame: str) -> None:
        self._frames.add(frame)
        self._want(frame)

    def _want(self, frame: str) -> None:
        frames = [frame]
        while frames:
            if (frame := frames.pop()) not in self._wanted:
                self._wanted.add(frame)
                frames += self._parents.get(frame, ())
