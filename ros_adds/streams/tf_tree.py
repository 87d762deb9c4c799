"""The tree of frames on /tf and /tf_static, with tf2's conventions and a limit on gaps."""

from ros_adds import limits
from ros_adds.geometry.pose import IDENTITY, Pose, apart, compose, is_usable, normalised, relative
from ros_adds.streams.messages import Detection, Poses
from ros_adds.streams.pose_buffer import Absent, PoseBuffer
from ros_adds.streams.routes import DIRECT, Route
from ros_adds.streams.versions import Versions
from ros_adds.timing import NEVER
from ros_adds.timing.timeline import Rank, StreamClock, Timeline

_AGREEMENT = 1e-3  # metres and radians


class _Link:
    """Each has a clock of its own, so one that is late or on another clock harms no other."""

    def __init__(self, buffer: PoseBuffer) -> None:
        self.buffer = buffer
        self.clock: StreamClock[Detection] | None = None  # in the present input
        self.count = self.last_message = 0
        self.newest_seen, self.seen_at = NEVER, 0  # by `prune`, on the evaluator's own clock


class TfTree:
    """Each frame has one parent. A transform is the pose of the child in its parent."""

    def __init__(self, max_gap: int, max_latency: int, keep: int) -> None:
        """All three are nanoseconds."""
        self._max_gap, self._max_latency, self._keep = max_gap, max_latency, keep
        self.clear()

    def clear(self) -> None:
        self.overflowed = False
        self.contested: str | None = None  # a frame on which /tf and /tf_static disagree
        self._moving: dict[str, _Link] = {}
        self._static: dict[str, Versions[tuple[Pose, str]]] = {}
        self._messages = 0

    def begin(self, timeline: Timeline, route: Route = DIRECT) -> None:
        """An input begins: the node's topics, or one of several bags."""
        self._timeline, self._route = timeline, route
        for link in self._moving.values():
            link.clock = None

    def add(self, message: Poses, arrival: int | None) -> None:
        self._messages += 1
        for each in message.detections:
            if each.name and each.name != each.frame and is_usable(each.pose):
                link = self._moving.get(each.name) or self._new_link(each.name)
                link.count, link.last_message = link.count + 1, self._messages
                (link.clock or self._new_clock(link)).add(each.stamp, arrival, each)

    def add_static(self, message: Poses, arrival: int | None) -> None:
        for each in message.detections:
            if each.name not in self._static and len(self._static) >= limits.TREE_FRAMES:
                self.overflowed = True
            elif each.name and each.name != each.frame and is_usable(each.pose):
                sample = normalised(each.pose), each.frame
                versions = self._static.setdefault(each.name, Versions(sample))
                versions.add(self._timeline.time_at(arrival), sample)

    def flush(self) -> None:
        """The input has ended, so nothing is held back any longer."""
        for link in self._moving.values():
            if link.clock:
                link.clock.flush()

    def lookup(self, target: str, source: str, time: int) -> Pose | Absent | None:
        """T_target_source at the time, or None if no path joins the two frames."""
        up_from_target, up_from_source = (
            self._ancestry(target, time),
            self._ancestry(source, time),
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
                sample = self._link_at(frame, time)
                if isinstance(sample, Absent):
                    return sample
                T_common_end = compose(sample[0], T_common_end)
            ends.append(T_common_end)
        return relative(*ends)

    def root(self, frame: str, time: int) -> str:
        return list(self._ancestry(frame, time))[-1]

    def prune(self, now: int) -> None:
        """Of a link that has long been silent, only the last sample stays."""
        for link in self._moving.values():
            if link.buffer.newest != link.newest_seen:
                link.newest_seen, link.seen_at = link.buffer.newest, now
                link.buffer.prune()
            elif len(link.buffer.times) > 1:
                link.buffer.prune(0 if now - link.seen_at > 2 * self._keep else None)

    def _link_at(self, frame: str, time: int) -> tuple[Pose, str] | Absent:
        link = self._moving.get(frame)
        moving = link.buffer.at(time) if link else Absent.FOR_GOOD
        if frame not in self._static:
            return moving
        static = self._static[frame].at(time)
        if isinstance(moving, Absent):
            return moving if link and 0 < time - link.buffer.newest < self._max_gap else static
        if moving[1] == static[1] and max(apart(moving[0], static[0])) < _AGREEMENT:
            return static
        self.contested = frame
        return Absent.FOR_GOOD

    def _ancestry(self, frame: str | None, time: int) -> dict[str, None]:
        ancestry: dict[str, None] = {}
        while frame is not None and frame not in ancestry:
            ancestry[frame] = None
            if frame in self._static:
                _, frame = self._static[frame].at(time)
            else:
                link = self._moving.get(frame)
                frame = link.buffer.frame_at(time) if link else None
        return ancestry

    def _new_link(self, child: str) -> _Link:
        links = self._moving
        if len(links) >= limits.TREE_FRAMES:
            self.overflowed = True
            # Frames that were sent once go first, so that a flood of names spares the robot's.
            ranked = sorted(
                links, key=lambda name: (links[name].count > 1, links[name].last_message)
            )
            for frame in ranked[: limits.TREE_FRAMES // 10]:
                del links[frame]
        links[child] = link = _Link(PoseBuffer(self._max_gap, self._keep, is_link=True))
        return link

    def _new_clock(self, link: _Link) -> StreamClock[Detection]:
        sink = self._route.to_buffer(link.buffer, None).add

        def accept(time: int, _arrival: int | None, transform: Detection) -> None:
            sink(time, transform.pose, transform.frame)

        link.clock = StreamClock(self._timeline, Rank.LINK, self._max_latency, accept)
        return link.clock
