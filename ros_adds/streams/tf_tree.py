"""The tree of frames on /tf and /tf_static, with tf2's conventions and a limit on gaps."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Generic, TypeVar

from ros_adds import limits
from ros_adds.geometry.pose import IDENTITY, Pose
from ros_adds.geometry.stacks import Stack, apart, compose, relative
from ros_adds.streams.pose_buffer import Absent, PoseBuffer
from ros_adds.streams.runs import common
from ros_adds.streams.samples import Samples
from ros_adds.streams.versions import Versions
from ros_adds.timing import FOREVER

_AGREEMENT = 1e-3  # metres and radians

Value = TypeVar("Value")


class ByLink(Generic[Value]):
    """A value for each child frame, up to the limit on frames."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self.values: dict[str, Value] = {}  # the least recently sent first
        self.overflowed = False
        self._make, self._sent = make, Counter[str]()

    def sent(self, child: str, count: int = 1) -> Value:
        values = self.values
        if child not in values and len(values) >= limits.TREE_FRAMES:
            self.overflowed = True
            # Frames that were sent once go first, so that a flood of names spares the robot's.
            ranked = sorted(values, key=lambda name: self._sent[name] > 1)
            for name in ranked[: limits.TREE_FRAMES // 10]:
                del values[name], self._sent[name]
        self._sent[child] += count
        values[child] = value = values.pop(child) if child in values else self._make()
        return value


class TfTree:
    """Each frame has one parent. A transform is the pose of the child in its parent.

    `times` are always one run of a look-up.
    """

    def __init__(self, max_gap: int, keep: int) -> None:
        """Both are nanoseconds."""
        self.contested: str | None = None  # a frame on which /tf and /tf_static disagree
        self._max_gap, self._keep = max_gap, keep
        self._moving = ByLink(lambda: PoseBuffer(max_gap, keep, is_link=True))
        self._static: dict[str, Versions[tuple[Pose, str]]] = {}
        self._last_change: dict[str, tuple[int, int]] = {}  # a link's newest time, and `now` then

    def add(self, child: str, samples: Samples) -> None:
        self._moving.sent(child, len(samples)).add(samples)

    def add_static(self, child: str, time: int, pose: Pose, parent: str) -> None:
        self._static.setdefault(child, Versions((pose, parent))).add(time, (pose, parent))

    def lookup(self, target: str, source: str, times: Sequence[int]) -> Stack | Absent | None:
        """T_target_source, or None if no path joins the two frames."""
        up_from_target, up_from_source = (self._ancestry(f, times) for f in (target, source))
        shared = next((frame for frame in up_from_source if frame in up_from_target), None)
        if shared is None:
            return None
        ends = []
        for ancestry in (up_from_target, up_from_source):
            T_shared_end: Stack = IDENTITY
            for frame in takewhile(shared.__ne__, ancestry):
                if isinstance(link := self._link_at(frame, times), Absent):
                    return link
                T_shared_end = compose(link, T_shared_end)
            ends.append(T_shared_end)
        return relative(*ends)

    def root(self, frame: str, times: Sequence[int]) -> str:
        return list(self._ancestry(frame, times))[-1]

    def newest(self, frame: str, ancestor: str, times: Sequence[int]) -> int:
        """Up to when the moving links between the two are known."""
        path = takewhile(ancestor.__ne__, self._ancestry(frame, times))
        links = (self._moving.values.get(each) for each in path if each not in self._static)
        return min((link.newest for link in links if link), default=FOREVER)

    def prune(self, now: int) -> None:
        """Of a link that has long been silent, only the last sample stays."""
        before, self._last_change = self._last_change, {}
        for child, link in self._moving.values.items():
            newest, since = before.get(child, (None, now))
            since = since if link.newest == newest else now
            self._last_change[child] = link.newest, since
            link.prune(0 if now - since > 2 * self._keep else None)

    def _link_at(self, frame: str, times: Sequence[int]) -> Stack | Absent:
        link = self._moving.values.get(frame)
        moving = link.at(times) if link else Absent.FOR_GOOD
        if frame not in self._static:
            return moving if isinstance(moving, Absent) else moving[0]
        pose, parent = self._static[frame].over(times)
        if isinstance(moving, Absent):
            is_due = link and common([0 < time - link.newest < self._max_gap for time in times])
            return moving if is_due else pose
        if moving[1] == parent and common((apart(moving[0], pose) < _AGREEMENT).all(1).tolist()):
            return pose
        self.contested = frame
        return Absent.FOR_GOOD

    def _ancestry(self, frame: str | None, times: Sequence[int]) -> dict[str, None]:
        ancestry: dict[str, None] = {}
        while frame is not None and frame not in ancestry:
            ancestry[frame] = None
            if frame in self._static:
                _, frame = self._static[frame].over(times)
            else:
                link = self._moving.values.get(frame)
                frame = link.frame_over(times) if link else None
        return ancestry
