"""Takes one object's poses out of a recording as it is replayed, so that the buffers stay short."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from ros_adds.calibration.trajectory import Track
from ros_adds.geometry.pose import IDENTITY, Pose, compose, normalised, relative
from ros_adds.settings.schema import Settings
from ros_adds.streams.camera import Camera, View
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.lookup import LookupFailure, TruthLookup
from ros_adds.streams.messages import split_name
from ros_adds.timing import FOREVER, NEVER, SECOND, segment_of

_GRID = SECOND // 200  # for a fixed frame, which has no stamps of its own
_MOST_ON_GRID = 1_000_000


class StampedPoses:
    """Stamped poses as plain numbers."""

    def __init__(self) -> None:
        self.stamps, self._numbers = array("q"), array("d")

    def __len__(self) -> int:
        return len(self.stamps)

    def add(self, stamp: int, pose: Pose) -> None:
        self.stamps.append(stamp)
        self._numbers.extend(pose)

    def extend(self, poses: Mapping[int, Pose]) -> None:
        self.stamps.extend(poses)
        self._numbers.extend(chain.from_iterable(poses.values()))

    def take(self) -> Track:
        """Which leaves it empty."""
        track = Track.of(self.stamps, self._numbers)
        del self.stamps[:], self._numbers[:]
        return track


class Samples:
    """All offsets that calibration may find are left out of these poses."""

    def __init__(
        self,
        settings: Settings,
        truth: TruthLookup,
        camera: Camera | None,
        seen: Iterable[Estimate],
    ) -> None:
        self.estimates = StampedPoses()
        self.bodies = StampedPoses()  # as the camera sees them
        self.arm = StampedPoses()  # the camera's carrier at those times, if TF places it
        # Where nothing joins the camera to the mocap: the body in the mocap's frame, the same
        # only while the camera is known in the root of its tree, and the camera there.
        self.unjoined, self.beside_carrier, self.carrier = (
            StampedPoses(),
            StampedPoses(),
            StampedPoses(),
        )
        # These three are as at the first pose.
        self.world: str | None = None
        self.has_mount = False  # whether TF has a link to the camera
        self.view: tuple[View, str] | None = None  # with its CameraInfo's topic
        self.frame, self._first, self._last = "", -NEVER, NEVER
        for estimate in filter(_is_usable, seen):
            found = estimate.detections[0]
            self.estimates.add(
                estimate.stamp, compose(normalised(found.pose), settings.estimate_offset)
            )
            if estimate.time < self._first:
                self._first, self.frame = estimate.time, settings.estimate_frame or found.frame
            self._last = max(self._last, estimate.time)
        plain = replace(settings, object_offset=IDENTITY, camera_offset=None, world_offset=None)
        self._bare, self._untracked = (
            truth.with_settings(plain),
            truth.with_settings(replace(plain, camera_pose=None)),
        )
        self._rooted = truth.with_settings(replace(plain, world_offset=IDENTITY))
        self._is_placed = bool(settings.camera_offset and not settings.camera_pose)
        self._camera = camera
        named = settings.camera_pose
        self.may_use_tf = not named or split_name(named)[0] in settings.tf_topics
        self._is_on_tf = bool(named) and self.may_use_tf

    @property
    def uses_tree(self) -> bool:
        return bool(self._bare.uses_tree)

    def take(self, start: int, end: int, wanted: range) -> None:
        """The `wanted` poses from `start` to before `end`, whose neighbours have been replayed."""
        camera, frame, bare = self._camera, self.frame, self._bare
        if camera and start <= self._first < end:
            view = camera.view(self._first, frame)
            self.view = view and (view, camera.topics(frame)[0])
        times = self._times(max(start, wanted.start), min(end, wanted.stop))
        poses = bare.at(times, None if self._is_placed else frame)
        known = _known(times, poses)
        if not self.bodies:
            first = next(iter(known), FOREVER)
            each = zip(times, poses, strict=True)
            self._take_unjoined([t for t, pose in each if pose is LookupFailure.PATH and t < first])
        if known and not self.bodies:
            self._note_first(next(iter(known)))
        self.bodies.extend(known)
        if self._is_on_tf or (self.may_use_tf and bare.uses_tree):
            self.arm.extend(_carriers(self._untracked_at(list(known)), known))

    def _times(self, start: int, end: int) -> Sequence[int]:
        times: Sequence[int] = self._bare.body.buffer.times
        if self._bare.is_fixed:
            times = range(self._first, self._last, _GRID)[:_MOST_ON_GRID]
        return times[bisect_left(times, start) : bisect_left(times, end)]

    def _untracked_at(self, times: list[int]) -> dict[int, Pose]:
        return _known(times, self._untracked.at(times, None))

    def _take_unjoined(self, times: list[int]) -> None:
        bodies = self._untracked_at(times)
        seen = _known(list(bodies), self._rooted.at(list(bodies), self.frame))
        for found, so_far in ((bodies, self.unjoined), (seen, self.carrier)):
            if found and not so_far:
                self._note_first(next(iter(found)))
        self.unjoined.extend(bodies)
        self.beside_carrier.extend({time: bodies[time] for time in seen})
        self.carrier.extend(_carriers(bodies, seen))

    def _note_first(self, time: int) -> None:
        self.world = self._bare.body.buffer.frame_over([time])
        self.has_mount = self._bare.has_parent(self.frame, time)


def _known(times: Sequence[int], poses: list[Pose | LookupFailure]) -> dict[int, Pose]:
    return {time: pose for time, pose in zip(times, poses, strict=True) if isinstance(pose, tuple)}


def _carriers(bodies: dict[int, Pose], seen: dict[int, Pose]) -> dict[int, Pose]:
    """Where the camera was, from where the body was and how the camera saw it."""
    return {t: compose(bodies[t], relative(seen[t], IDENTITY)) for t in seen if t in bodies}


def _is_usable(estimate: Estimate) -> bool:
    return bool(estimate.detections) and not (segment_of(estimate.time) or estimate.is_wild)
