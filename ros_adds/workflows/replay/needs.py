"""Finds out which links of TF a recording needs, while it is read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ros_adds.formats.bags.bag import Bag
from ros_adds.streams.batches import Batch
from ros_adds.streams.messages import CameraInfo, Origin, Poses, Source
from ros_adds.streams.plan import Plan

_EARLY = 1  # batches; up to here, starting again costs little


class NeededLinks:
    """Those from each frame that is in use up to its root; none if only one frame is in use.

    A link may turn out to be needed after it was passed over. Then the recording is read again.
    """

    def __init__(self, plan: Plan, bags: Sequence[Bag]) -> None:
        self.topics = plan.tf | plan.tf_static
        everyone = [each.source for each in plan.bodies] + [each.source for each in plan.estimates]
        sources = [s for s in everyone if isinstance(s, Source) and s.origin in self.topics]
        self._moving = plan.tf - plan.tf_static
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

    def sifted(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Without the links that are not needed. They end early where it is best to start again."""
        for count, batch in enumerate(batches):
            if self._has_tf:
                messages = [(origin, message) for origin, message, _ in batch.singles]
                messages += [(origin, table.columns) for origin, table in batch.tables]
                for each in messages:
                    self._note(*each)
                if self.has_missed_some and (count <= _EARLY or not self.reads_tf):
                    return
                for topic, message in messages if not self._needs_all else ():
                    if topic in self._moving and isinstance(message, Poses):
                        self._sift(message)
            yield batch

    def _sift(self, message: Poses) -> None:
        """Each link stays the first time, so that a notice can list the names."""
        kept = [
            d for d in message.detections if d.name in self._wanted or d.name not in self._skipped
        ]
        self._skipped |= {each.name for each in kept} - self._wanted
        message.detections = kept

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

    def _use(self, frame: str) -> None:
        self._frames.add(frame)
        self._want(frame)

    def _want(self, frame: str) -> None:
        frames = [frame]
        while frames:
            if (frame := frames.pop()) not in self._wanted:
                self._wanted.add(frame)
                frames += self._parents.get(frame, ())
