"""Ground truth as the estimator should see it."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from operator import le

import numpy as np

from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import HIDDEN, IDENTITY, Pose
from ros_adds.geometry.stacks import Stack, compose, listed, relative
from ros_adds.settings.schema import Settings
from ros_adds.streams.pose_buffer import Absent, PoseBuffer
from ros_adds.streams.runs import common, in_runs
from ros_adds.streams.tf_tree import TfTree
from ros_adds.streams.versions import Versions
from ros_adds.timing import FOREVER, SECOND

TRUTH_SILENCE = SECOND // 4  # after this long without a sample, the body is not being watched


class Body:
    """What is known of one tracked body. If `given` or on /tf_static, it has no stamps."""

    def __init__(self, buffer: PoseBuffer, given: Pose | None) -> None:
        self.buffer, self.is_given = buffer, given is not None
        self.fixed = Versions((given, "")) if given else None

    def add_static(self, time: int, pose: Pose, frame: str) -> None:
        self.fixed = self.fixed or Versions((pose, frame))
        self.fixed.add(time, (pose, frame))

    def at(self, times: Sequence[int]) -> tuple[Stack, str] | Absent:
        """For one run of a look-up."""
        return self.fixed.over(times) if self.fixed else self.buffer.at(times)


class LookupFailure(Enum):
    """Why there is no true pose. `_YET` means that a message still to come may bring it."""

    TRUTH = auto()
    TRUTH_YET = auto()
    TRANSFORM = auto()
    TRANSFORM_YET = auto()
    PATH = auto()  # nothing joins the two frames, so far

    @property
    def awaits_sample(self) -> bool:
        return self in (LookupFailure.TRUTH_YET, LookupFailure.TRANSFORM_YET)


_OF_TRANSFORM = {Absent.YET: LookupFailure.TRANSFORM_YET, Absent.FOR_GOOD: LookupFailure.TRANSFORM}


class TruthLookup:
    """(camera_pose · camera_offset)⁻¹ · ground_truth · object_offset, or the way through TF."""

    def __init__(self, settings: Settings, body: Body, camera: Body | None, tree: TfTree) -> None:
        self.body, self.camera = body, camera
        self.uses_tree: bool | None = None  # unknown until a pose has been looked up
        self.unconnected: tuple[str, str] | None = None
        self._settings = settings
        self._tree = tree

    @property
    def is_fixed(self) -> bool:
        """Whether the body is a given pose or a frame on /tf_static, and so has no stamps."""
        return self.body.fixed is not None

    def at(self, times: Sequence[int], frame: str | None) -> list[Pose | LookupFailure]:
        """The model's poses in `frame`; with None, in whatever frame the truth has."""
        return _each(len(times), lambda run: self._at(times[run], frame))

    def stack(self, times: Sequence[int], frame: str | None) -> Floats:
        """The same as rows, with NaN for a failure."""
        poses, start = np.empty((len(times), 7)), 0
        for count, found in in_runs(len(times), lambda run: self._at(times[run], frame)):
            poses[start : start + count] = HIDDEN if isinstance(found, LookupFailure) else found
            start += count
        return poses

    def moves(self, times: Sequence[int], ends: Sequence[int]) -> list[Pose | LookupFailure]:
        """The model's pose as last seen by each end, in its own frame at each time.

        A camera that moves changes nothing here, since an estimate has its stamp.
        """
        return _each(len(times), lambda run: self._moves(times[run], ends[run]))

    def move_since(self, time: int) -> Pose | LookupFailure:
        return self.moves([time], [FOREVER])[0]

    def has_parent(self, frame: str, time: int) -> bool:
        return self._tree.root(frame, [time]) != frame

    def with_settings(self, settings: Settings) -> "TruthLookup":
        camera = self.camera if settings.camera_pose else None
        return TruthLookup(settings, self.body, camera, self._tree)

    def _moves(self, times: Sequence[int], ends: Sequence[int]) -> Stack | LookupFailure:
        body, offset, tree = self.body, self._settings.object_offset, self._tree
        if isinstance(then := body.at(times), Absent):
            return LookupFailure.TRUTH
        if body.fixed:
            return relative(compose(then[0], offset), compose(body.fixed.over(ends)[0], offset))
        world = self._settings.ground_truth_frame or then[1]
        # The ground truth's frame may itself move, as that of a tag seen from a wrist does.
        root = tree.root(world, times) if self.uses_tree else world
        known = FOREVER if root == world else tree.newest(world, root, times)
        seen = [body.buffer.last_time(end if end < known else known) for end in ends]
        patience, each = (
            max(TRUTH_SILENCE, body.buffer.max_gap),
            zip(times, seen, ends, strict=True),
        )
        if common(
            [FOREVER > end > time + patience and end > last + patience for time, last, end in each]
        ):
            return LookupFailure.TRUTH
        if common(list(map(le, seen, times))):
            return IDENTITY
        if isinstance(now := body.at(seen), Absent) or now[1] != then[1]:
            return LookupFailure.TRUTH
        places = []
        for poses, moments in ((then[0], times), (now[0], seen)):
            T_root_world = IDENTITY if root == world else tree.lookup(root, world, moments)
            if T_root_world is None or isinstance(T_root_world, Absent):
                return LookupFailure.TRANSFORM
            places.append(compose(T_root_world, compose(poses, offset)))
        return relative(*places)

    def _at(self, times: Sequence[int], frame: str | None) -> Stack | LookupFailure:
        settings = self._settings
        sample = self.body.at(times)
        if isinstance(sample, Absent):
            return LookupFailure.TRUTH_YET if sample is Absent.YET else LookupFailure.TRUTH
        world = settings.ground_truth_frame or sample[1]
        is_placeless = self.body.is_given and not world  # so it is wherever the camera is
        if is_placeless:
            world = frame or ""
        T_world_model = compose(sample[0], settings.object_offset)
        if self.camera is not None:
            carrier = self.camera.at(times)
            if isinstance(carrier, Absent):
                return _OF_TRANSFORM[carrier]
            world = carrier[1] if is_placeless else world
            # ground_truth_frame also mends the camera's header where that has the same fault.
            frame = world if carrier[1] in ("", sample[1]) else carrier[1]
            T_frame_camera: Stack = compose(carrier[0], settings.camera_offset or IDENTITY)
        elif settings.camera_offset is not None:
            frame, T_frame_camera = world, settings.camera_offset
        elif frame is None:
            return T_world_model
        else:
            T_frame_camera = IDENTITY
        if frame == world:
            self.uses_tree, self.unconnected = bool(self.uses_tree), None
            return relative(T_frame_camera, T_world_model)
        self.uses_tree = True
        T_frame_world = self._tree.lookup(frame, world, times)
        if T_frame_world is None and settings.world_offset is not None:
            T_frame_world = self._tree.lookup(frame, self._tree.root(frame, times), times)
            T_world_model = compose(settings.world_offset, T_world_model)
        self.unconnected = (frame, world) if T_frame_world is None else None
        if T_frame_world is None:
            return LookupFailure.PATH
        if isinstance(T_frame_world, Absent):
            return _OF_TRANSFORM[T_frame_world]
        return relative(T_frame_camera, compose(T_frame_world, T_world_model))


def _each(
    count: int, look_up: Callable[[slice], Stack | LookupFailure]
) -> list[Pose | LookupFailure]:
    each: list[Pose | LookupFailure] = []
    for length, found in in_runs(count, look_up):
        each += [found] * length if isinstance(found, LookupFailure) else listed(found, length)
    return each
