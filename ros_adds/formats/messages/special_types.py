"""The message types whose meaning does not follow from their structure."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from ros_adds import limits
from ros_adds.errors import InputError
from ros_adds.formats.messages.depths import compressed_depth, raw_depth
from ros_adds.formats.messages.extraction import Each, Group, Wanted, extractor
from ros_adds.formats.messages.layout import header_of, label_in, layouts, poses_in
from ros_adds.formats.messages.poses import (
    Read,
    Time,
    name_of,
    nanoseconds_of,
    pose_reader,
    score_of,
)
from ros_adds.formats.messages.structure import SINGLE, Structure
from ros_adds.geometry.pose import IDENTITY, Pose
from ros_adds.streams.messages import (
    FISHEYES,
    LONGEST_LABEL,
    NO_TURN,
    CameraInfo,
    Clock,
    DepthImage,
    Detection,
    Kind,
    Label,
    Lens,
    Message,
    Picture,
    Poses,
)

_ZEROS: Pose = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
_NO_ORIENTATION: Pose = (0.0, 0.0, 0.0, math.nan, math.nan, math.nan, math.nan)
_DEFAULTS = (IDENTITY, _ZEROS)  # of a pose, in ROS 2 and in ROS 1

Maker = Callable[[Structure, bool], Callable[[bytes], Message]]


def _paths(*names: str) -> list[Wanted]:
    return [tuple(name.split(".")) for name in names]


def _inner(structure: Structure, name: str) -> Structure:
    field = structure.field(name)
    if field is None or isinstance(field.type, str):
        raise LookupError(name)
    return field.type


def _vision_list(structure: Structure, is_ros1: bool) -> Read:
    entry = _inner(structure, "detections")
    wanted = [*header_of(structure), Each(("detections",), _vision_members(entry))]
    return extractor(structure, wanted, _detections, is_ros1=is_ros1)


def _vision_single(structure: Structure, is_ros1: bool) -> Read:
    def build(*entry: Any) -> Poses:
        return _detections(None, "", [entry])

    return extractor(structure, _vision_members(structure), build, is_ros1=is_ros1)


def _vision_members(entry: Structure) -> list[Wanted]:
    ((chain, pose),) = poses_in(_inner(entry, "results"))
    box = next((each for _, each in poses_in(_inner(entry, "bbox"), ("bbox",))), None)
    return [*header_of(entry), Each(("results",), [pose, *label_in(chain)]), box]


def _detections(time: Time, frame: str, entries: list[Any]) -> Poses:
    """A detection is one instance, whatever its hypotheses. Some give only their box's pose."""
    stamp, found = nanoseconds_of(time), list[Detection]()
    for own_time, own_frame, results, box in entries:
        stamp = stamp or nanoseconds_of(own_time)
        has_box = box is not None and box not in _DEFAULTS
        best: dict[str, Detection] = {}
        if has_box and not results:
            results = [(box, "", 0.0)]
        for pose, label, confidence in results or ():
            name, score = name_of(label), score_of(confidence)
            if name not in best or score > best[name].score:
                given = pose
                if pose in _DEFAULTS:
                    given = box if has_box else _NO_ORIENTATION if box is None else pose
                best[name] = Detection(name, own_frame or frame, stamp, given, score)
        found += best.values()
        if len(found) > limits.POSES_IN_MESSAGE:
            raise InputError(f"a message holds over {limits.POSES_IN_MESSAGE:,} poses. Send fewer.")
    return Poses(stamp, found)


def _rigid_bodies(structure: Structure, is_ros1: bool) -> Read:
    """A hidden body keeps the message's defaults."""
    read = pose_reader(structure, layouts(structure), is_ros1=is_ros1)

    def hide(data: bytes) -> Poses:
        listed = read(data)
        for body in listed.detections:
            if body.pose == IDENTITY:
                body.pose = _ZEROS
        return listed

    return hide


def _vicon_position(structure: Structure, is_ros1: bool) -> Read:
    """In millimetres, with a topic for each body."""

    def build(time: Time, frame: str | None, pose: Pose) -> Poses:
        stamp = nanoseconds_of(time)
        return Poses(stamp, [Detection("", frame or "", stamp, pose)]).in_unit(0.001)

    ((_, pose),) = poses_in(structure)
    return extractor(structure, [*header_of(structure), pose], build, is_ros1=is_ros1)


def _camera_info(structure: Structure, is_ros1: bool) -> Callable[[bytes], CameraInfo]:
    """Estimators work on the rectified image. The matrices know nothing of binning and cropping."""

    def build(
        time: Time,
        frame: str,
        matrices: tuple[Sequence[float], Sequence[float], Sequence[float]],
        model: str,
        d: Sequence[float],
        *axes: tuple[int, int, int, int],
    ) -> CameraInfo:
        k, r, p = matrices
        raw = list(k)
        rectified, turn, shift = list(k), NO_TURN, IDENTITY
        if p[0] > 0 and p[5] > 0:
            rectified = [*p[0:3], *p[4:7], *p[8:11]]
            turn = tuple(r) if any(r) else NO_TURN
            if p[3] or p[7]:
                shift = (p[3] / p[0], p[7] / p[5], 0.0, 0.0, 0.0, 0.0, 1.0)
        sizes = []
        for row, (whole, binning, offset, cropped) in enumerate(axes):
            for K in (raw, rectified):
                K[3 * row + 2] -= offset
                K[3 * row : 3 * row + 3] = [x / (binning or 1) for x in K[3 * row : 3 * row + 3]]
            sizes.append((cropped or whole) // (binning or 1))
        is_pinhole = not any(d) and model not in FISHEYES  # which bend even with no coefficient
        lens = None
        if min(raw[0], raw[4]) > 0 and not (is_pinhole and raw == rectified and turn == NO_TURN):
            lens = Lens(tuple(raw), model, tuple(d), turn)
        return CameraInfo(nanoseconds_of(time), frame, sizes[0], sizes[1], rectified, lens, shift)

    axes = [
        Group(_paths(size, f"binning_{axis}", f"roi.{axis}_offset", f"roi.{size}"))
        for size, axis in (("width", "x"), ("height", "y"))
    ]
    wanted = [
        *header_of(structure),
        Group(_paths("k", "r", "p")),
        *_paths("distortion_model", "d"),
        *axes,
    ]
    return extractor(structure, wanted, build, is_ros1=is_ros1)


def _depth(structure: Structure, is_ros1: bool) -> Callable[[bytes], DepthImage]:
    def build(time: Time, *own: Any) -> DepthImage:
        return DepthImage(nanoseconds_of(time), raw_depth(*own))

    wanted = [header_of(structure).stamp, *_paths("encoding", "is_bigendian")]
    wanted += [Group(_paths("height", "width")), *_paths("step", "data")]
    return extractor(structure, wanted, build, is_ros1=is_ros1)


def _compressed_depth(structure: Structure, is_ros1: bool) -> Callable[[bytes], DepthImage]:
    def build(time: Time, form: str, data: bytes) -> DepthImage:
        return DepthImage(nanoseconds_of(time), compressed_depth(form, data))

    wanted = [header_of(structure).stamp, *_paths("format", "data")]
    return extractor(structure, wanted, build, is_ros1=is_ros1)


def picture_reader(structure: Structure, is_ros1: bool) -> Callable[[bytes], Picture]:
    layout = ("encoding", "height", "width", "step", "is_bigendian")
    sizes = _paths(*layout) if structure.field("step") else []
    wanted = [header_of(structure).stamp, *_paths("data"), *sizes]
    return extractor(
        structure, wanted, lambda time, *own: Picture(nanoseconds_of(time), *own), is_ros1=is_ros1
    )


def _clock(structure: Structure, is_ros1: bool) -> Callable[[bytes], Clock]:
    wanted = [Group(_paths("clock.sec", "clock.nanosec"))]
    return extractor(structure, wanted, lambda time: Clock(nanoseconds_of(time)), is_ros1=is_ros1)


def label_reader(structure: Structure, is_ros1: bool) -> Callable[[bytes], Label] | None:
    """For a type with one text, number or flag, and perhaps a header."""
    own = [each for each in structure.fields if each.name not in ("header", "stamp")]
    if len(own) != 1 or not isinstance(own[0].type, str) or own[0].length != SINGLE:
        return None

    def build(time: Time, value: object) -> Label:
        text = ("true" if value else "false") if own[0].type in ("bool", "boolean") else value
        text = f"{text:.7g}" if isinstance(text, float) else str(text).strip()
        return Label(nanoseconds_of(time), text[:LONGEST_LABEL])

    wanted = [header_of(structure).stamp, (own[0].name,)]
    return extractor(structure, wanted, build, is_ros1=is_ros1)


# By the type's name without its package, because drivers and their forks rename packages.
OTHER_DATA: dict[str, tuple[Kind, Maker]] = {
    "CameraInfo": (Kind.CAMERA_INFO, _camera_info),
    "Image": (Kind.DEPTH, _depth),
    "CompressedImage": (Kind.DEPTH, _compressed_depth),
    "Clock": (Kind.CLOCK, _clock),
}
# These hold poses, but of a map, a plan or a drawing.
NOT_OBJECTS = ("visualization_msgs/", "nav_msgs/Path", "nav_msgs/Occ", "nav_msgs/Map", "grid_map")


def special_poses(structure: Structure) -> Maker | None:
    name = structure.name.rpartition("/")[2]
    if structure.field("x_trans") and name == "Position":
        return _vicon_position
    if structure.field("results") and name in ("Detection2D", "Detection3D"):
        return _vision_single
    if name in ("Detection2DArray", "Detection3DArray"):
        entry = structure.field("detections")
        is_vision = entry and isinstance(entry.type, Structure) and entry.type.field("results")
        return _vision_list if is_vision else None
    return _rigid_bodies if name == "RigidBodies" and layouts(structure) else None
