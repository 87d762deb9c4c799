"""The tree of frames on /tf and /tf_static, with tf2's conventions and a limit on gaps."""

from dataclasses import dataclass, field

from ros_adds import limits
from ros_adds.geometry.pose import IDENTITY, Pose, compose, is_usable, normalised, relative
from ros_adds.streams.messages import Poses
from ros_adds.streams.pose_buffer import Absent, PoseBuffer, Spans
from ros_adds.streams.stamps import ZeroStamps


@dataclass(slots=True)
class _Link:
    buffer: PoseBuffer
    zero_stamps: ZeroStamps = field(default_factory=ZeroStamps)
    last_added: int = 0  # on the evaluator's own clock


class TfTree:
    """Each frame has one parent. A transform is the pose of the child in its parent."""

    def __init__(self, spans: Spans) -> None:
        self.overflowed = False
        self._spans = spans
        self._moving: dict[str, _Link] = {}
        self._static: dict[str, tuple[Pose, str]] = {}
        self._now = 0

    def add(self, message: Poses, arrival: int | None) -> None:
        for each in message.detections:
            child, parent, stamp, pose = each.name, each.frame, each.stamp, each.pose
            if child == parent or not child or not is_usable(pose):
                continue
            link = self._moving.get(child) or self._new_link(child)
            link.last_added = self._now
            if not stamp or link.zero_stamps.in_a_row:
                stamp = link.zero_stamps.replace(stamp, arrival)
            link.buffer.add(stamp, pose, parent)

    def add_static(self, message: Poses, _arrival: int | None) -> None:
        for each in message.detections:
            child, parent, pose = each.name, each.frame, each.pose
            if child not in self._static and len(self._static) >= limits.TREE_FRAMES:
                self.overflowed = True
            elif child and child != parent and is_usable(pose):
                self._static[child] = normalised(pose), parent

    def lookup(self, target: str, source: str, stamp: int) -> Pose | Absent | None:
        """T_target_source at the stamp, or None if no path joins the two frames."""
        up_from_target, up_from_source = (
            self._ancestry(target, stamp),
            self._ancestry(source, stamp),
        )
        common = next((frame for frame in up_from_source if frame in up_from_target), None)
        if common is None:
            return None
        ends = []
        for ancestry in (up_from_target, up_from_source):
            T_common_end = IDENTITY
            for frame in ancestry:
                if frame == common:
                    break
                sample = self._static.get(frame) or self._moving[frame].buffer.at(stamp)
                if isinstance(sample, Absent):
                    return sample
                T_common_end = compose(sample[0], T_common_end)
            ends.append(T_common_end)
        return relative(*ends)

    def prune(self, now: int) -> None:
        self._now = now
        for link in self._moving.values():
            link.buffer.prune(0 if now - link.last_added > 2 * self._spans.keep else None)

    def clear(self) -> None:
        """Static links are sent once, so they outlive a restart of time."""
        self._moving.clear()

    def _ancestry(self, frame: str | None, stamp: int) -> dict[str, None]:
        ancestry: dict[str, None] = {}
        while frame is not None and frame not in ancestry:
            ancestry[frame] = None
            if frame in self._static:
                frame = self._static[frame][1]
            else:
                link = self._moving.get(frame)
                frame = link.buffer.frame_at(stamp) if link else None
        return ancestry

    def _new_link(self, child: str) -> _Link:
        if len(self._moving) >= limits.TREE_FRAMES:
            self.overflowed = True
            # Frames that were sent once go first, so that a flood of names spares the robot's.
            links = self._moving
            ranked = sorted(
                links, key=lambda f: (len(links[f].buffer.stamps) > 1, links[f].last_added)
            )
            for frame in ranked[: limits.TREE_FRAMES // 10]:
                del links[frame]
        self._moving[child] = link = _Link(PoseBuffer(self._spans, is_link=True))
        return link
