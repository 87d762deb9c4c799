"""Takes one object's poses out of a recording as it is replayed, so that the buffers stay short."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ros_adds.calibration.trajectory import Track
from ros_adds.geometry.pose import IDENTITY, Pose, compose, normalised, relative
from ros_adds.settings.schema import Settings
from ros_adds.streams.camera import Camera, View
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.lookup import LookupFailure, TruthLookup
from ros_adds.streams.messages import split_name
from ros_adds.timing import NEVER, SECOND, segment_of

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
        for time in self._times(max(start, wanted.start), min(end, wanted.stop)):
            pose = bare.at(time, None if self._is_placed else frame)
            if not isinstance(pose, LookupFailure):
                if not self.bodies:
                    self._note_first(time)
                self.bodies.add(time, pose)
                if self._is_on_tf or (self.may_use_tf and bare.uses_tree):
                    self._take_arm(time, pose)
            elif bare.unconnected and not self.bodies:
                self._take_unjoined(time)

    def _times(self, start: int, end: int) -> Sequence[int]:
        times: Sequence[int] = self._bare.body.buffer.times
        if self._bare.is_fixed:
            times = range(self._first, self._last, _GRID)[:_MOST_ON_GRID]
        return times[bisect_left(times, start) : bisect_left(times, end)]

    def _take_arm(self, time: int, seen: Pose) -> None:
        if not isinstance(body := self._untracked.at(time, None), LookupFailure):
            self.arm.add(time, compose(body, relative(seen, IDENTITY)))

    def _take_unjoined(self, time: int) -> None:
        if isinstance(body := self._untracked.at(time, None), LookupFailure):
            return
        if not self.unjoined:
            self._note_first(time)
        self.unjoined.add(time, body)
        if not isinstance(seen := self._rooted.at(time, self.frame), LookupFailure):
            if not self.carrier:
                self._note_first(time)
            self.beside_carrier.add(time, body)
            self.carrier.add(time, compose(body, relative(seen, IDENTITY)))

    def _note_first(self, time: int) -> None:
        self.world = self._bare.body.buffer.frame_at(time)
        self.has_mount = self._bare.has_parent(self.frame, time)


def _is_usable(estimate: Estimate) -> bool:
    return bool(estimate.detections) and not (segment_of(estimate.time) or estimate.is_wild)
