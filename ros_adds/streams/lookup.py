"""Ground truth as the estimator should see it."""

from enum import Enum, auto

from ros_adds.geometry.pose import IDENTITY, Pose, compose, relative
from ros_adds.settings.schema import Settings
from ros_adds.streams.pose_buffer import Absent, PoseBuffer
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

    def at(self, time: int) -> tuple[Pose, str] | Absent:
        return self.fixed.at(time) if self.fixed else self.buffer.at(time)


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

    def move(self, time: int, until: int = FOREVER) -> Pose | LookupFailure:
        """The model's pose as last seen by `until`, in its own frame at `time`.

        A camera that moves changes nothing here, since an estimate has its stamp.
        """
        body, offset = self.body, self._settings.object_offset
        if isinstance(then := body.at(time), Absent):
            return LookupFailure.TRUTH
        if body.fixed:
            return relative(compose(then[0], offset), compose(body.fixed.at(until)[0], offset))
        world = self._settings.ground_truth_frame or then[1]
        # The ground truth's frame may itself move, as that of a tag seen from a wrist does.
        root = self._tree.root(world, time) if self.uses_tree else world
        seen = body.buffer.last_time(min(until, self._tree.newest(world, root, time)))
        if until != FOREVER and until - max(seen, time) > max(TRUTH_SILENCE, body.buffer.max_gap):
            return LookupFailure.TRUTH
        if seen <= time:
            return IDENTITY
        now = body.at(seen)
        places = [
            self._tree.lookup(root, world, t) if root != world else IDENTITY for t in (time, seen)
        ]
        before, after = places
        if isinstance(now, Absent) or now[1] != then[1]:
            return LookupFailure.TRUTH
        if not (isinstance(before, tuple) and isinstance(after, tuple)):
            return LookupFailure.TRANSFORM
        return relative(
            compose(before, compose(then[0], offset)), compose(after, compose(now[0], offset))
        )

    def has_parent(self, frame: str, time: int) -> bool:
        return self._tree.root(frame, time) != frame

    def with_settings(self, settings: Settings) -> "TruthLookup":
        camera = self.camera if settings.camera_pose else None
        return TruthLookup(settings, self.body, camera, self._tree)

    def at(self, time: int, frame: str | None) -> Pose | LookupFailure:
        """The model's pose in `frame`; with None, in whatever frame the truth has."""
        settings = self._settings
        sample = self.body.at(time)
        if isinstance(sample, Absent):
            return LookupFailure.TRUTH_YET if sample is Absent.YET else LookupFailure.TRUTH
        world = settings.ground_truth_frame or sample[1]
        is_placeless = self.body.is_given and not world  # so it is wherever the camera is
        if is_placeless:
            world = frame or ""
        T_world_model = compose(sample[0], settings.object_offset)
        if self.camera is not None:
            carrier = self.camera.at(time)
            if isinstance(carrier, Absent):
                return (
                    LookupFailure.TRANSFORM_YET
                    if carrier is Absent.YET
                    else LookupFailure.TRANSFORM
                )
            world = carrier[1] if is_placeless else world
            # ground_truth_frame also mends the camera's header where that has the same fault.
            frame = world if carrier[1] in ("", sample[1]) else carrier[1]
            T_frame_camera = compose(carrier[0], settings.camera_offset or IDENTITY)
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
        T_frame_world = self._tree.lookup(frame, world, time)
        if T_frame_world is None and settings.world_offset is not None:
            T_frame_world = self._tree.lookup(frame, self._tree.root(frame, time), time)
            T_world_model = compose(settings.world_offset, T_world_model)
        self.unconnected = (frame, world) if T_frame_world is None else None
        if T_frame_world is None:
            return LookupFailure.PATH
        if isinstance(T_frame_world, Absent):
            return (
                LookupFailure.TRANSFORM_YET
                if T_frame_world is Absent.YET
                else LookupFailure.TRANSFORM
            )
        return relative(T_frame_camera, compose(T_frame_world, T_world_model))
