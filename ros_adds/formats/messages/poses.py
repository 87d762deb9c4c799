"""Reads the poses of any message type, by its layout."""

import math
from collections.abc import Callable, Sequence
from typing import Any, cast

from ros_adds.errors import InputError
from ros_adds.formats.messages.extraction import Each, Wanted, extractor
from ros_adds.formats.messages.layout import Layout
from ros_adds.formats.messages.structure import Structure
from ros_adds.geometry.pose import Pose
from ros_adds.streams.messages import Detection, Poses
from ros_adds.timing import SECOND

Time = tuple[int, int] | None  # seconds and nanoseconds
Read = Callable[[bytes], Poses]


def pose_reader(structure: Structure, found: Sequence[Layout], *, is_ros1: bool) -> Read:
    """Of several poses in a type, each is named after its field, so the user is asked for one."""
    readers = [_reader(structure, each, is_ros1) for each in found]
    if len(readers) == 1:
        return readers[0]
    # Such as markers beside boards, whose own names tell them apart.
    are_distinct = len({each.entry for each in found if each.list and each.name}) == len(found)

    def read(data: bytes) -> Poses:
        parts = [reader(data) for reader in readers]
        for layout, part in zip(found, parts, strict=True) if not are_distinct else ():
            for index, each in enumerate(part.detections):
                own = each.name or (str(index) if layout.list else "")
                each.name = f"{layout.field}/{own}" if own else layout.field
        stamp = next((part.stamp for part in parts if part.stamp), 0)
        detections = [each for part in parts for each in part.detections]
        return Poses(stamp, detections, all(part.are_transforms for part in parts))

    return read


def nanoseconds_of(time: Time) -> int:
    return time[0] * SECOND + time[1] if time else 0


def name_of(value: Any) -> str:
    """A bundle of tags has several ids."""
    if isinstance(value, str | int | None):
        return "" if value is None else str(value)
    return "+".join(map(str, value))


def score_of(value: float | None) -> float:
    return 0.0 if value is None else value if value == value else -math.inf


def _reader(structure: Structure, layout: Layout, is_ros1: bool) -> Read:
    own: list[Wanted] = [*layout.inner, layout.pose, layout.name, layout.score]
    wanted: list[Wanted]
    build: Callable[..., Poses]
    if _is_plain(layout):
        wanted, build = own[:3], _plain
    elif layout.list is None:
        wanted, build = ([*layout.outer, *own], _nested) if _is_nested(layout) else (own, _single)
    elif layout.is_transform and layout.inner.stamp and layout.inner.frame:
        wanted, build = [Each(layout.list, own[:4])], _transforms
    else:
        wanted, build = (
            [*layout.outer, Each(layout.list, own), layout.names, layout.scores],
            _listed,
        )
    read = extractor(structure, wanted, build, is_ros1=is_ros1)
    if layout.is_seen_if is None:
        return read

    def heed_flag(data: bytes) -> Poses:
        message = read(data)
        for each in message.detections:
            each.pose = each.pose[:7] if bool(each.pose[7]) == layout.is_seen_if else (0.0,) * 7
        return cast(Poses, message)

    return heed_flag


def _is_nested(layout: Layout) -> bool:
    return bool(layout.outer.stamp) and layout.outer != layout.inner


def _is_plain(layout: Layout) -> bool:
    return not (layout.list or layout.name or layout.score or _is_nested(layout))


def _plain(time: Time, frame: str | None, pose: Pose) -> Poses:
    stamp = time[0] * SECOND + time[1] if time else 0
    return Poses(stamp, [Detection("", frame or "", stamp, pose)])


def _single(time: Time, frame: str | None, pose: Pose, name: Any, score: float | None) -> Poses:
    """A message about another body says nothing of the object, as with transforms."""
    stamp = nanoseconds_of(time)
    found = Detection(name_of(name), frame or "", stamp, pose, score_of(score))
    return Poses(stamp, [found], are_transforms=name is not None)


def _nested(time: Time, frame: str | None, own_time: Time, own_frame: str, *others: Any) -> Poses:
    return _single(time if nanoseconds_of(time) else own_time, own_frame or frame, *others)


def _transforms(entries: list[Any]) -> Poses:
    found = [
        Detection(child, parent, seconds * SECOND + nanoseconds, pose)
        for (seconds, nanoseconds), parent, pose, child in entries
    ]
    return Poses(found[0].stamp if found else 0, found, are_transforms=True)


def _listed(
    time: Time, frame: str | None, entries: list[Any], names: Sequence[Any] | None, scores: Any
) -> Poses:
    stamp = nanoseconds_of(time) or (nanoseconds_of(entries[0][0]) if entries else 0)
    found = [
        Detection(name_of(name), own_frame or frame or "", stamp, pose, score_of(score))
        for _, own_frame, pose, name, score in entries
    ]
    if names is not None:
        if len(names) != len(found):
            raise InputError("a message has not as many names or ids as poses. Mend its publisher.")
        for each, name in zip(found, names, strict=True):
            each.name = str(name)
    for each, score in zip(found, scores or (), strict=False):
        each.score = score_of(score)
    return Poses(stamp, found)
