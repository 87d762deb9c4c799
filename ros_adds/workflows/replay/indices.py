"""Files without stamps pair by index. Each index becomes that many seconds."""

from collections.abc import Sequence
from itertools import pairwise

from ros_adds.errors import InputError
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.streams.inputs import Inputs
from ros_adds.streams.messages import Poses
from ros_adds.timing import SECOND
from ros_adds.workflows.replay.parts import FILE, Part

_WIDEST_STEP = 1000  # between indices; the frames are numbered anew if there is a wider one


def pair_by_index(files: Sequence[Part], inputs: Inputs) -> list[Notice]:
    """An index that the estimates lack gets an empty list, so it is missed."""
    parts = {FILE + part.name: part for part in files if _is_indexed(part)}
    frames = {topic: _by_index(part) for topic, part in parts.items()}
    notices = []
    for stream in inputs.estimates:
        own, truth = stream.source, stream.truth.source
        if (own.topic in frames) != (truth.topic in frames) and not stream.truth.still:
            bare, other = (own, truth) if own.topic in frames else (truth, own)
            raise InputError(
                f"{bare} has no stamps, so it pairs only by index, but {other} has them. Give "
                "each pose its stamp, in a column or as its file's name."
            )
        if truth.topic in frames:
            _check_overlap(frames[own.topic], frames[truth.topic], f"{own} and {truth}")
            count, due = len(frames[own.topic]), len(frames[truth.topic])
            if count != due and list(frames[own.topic]) == list(map(str, range(count))):
                text = (
                    f"{own} has {count} poses and {truth} has {due}, and they pair in order. If a "
                    "frame is lacking before the end, give it a row of zeros, or number the frames."
                )
                notices.append(Notice("unequal_lengths", Level.WARNING, str(own), text))
            for index in frames[truth.topic]:
                frames[own.topic].setdefault(index, Poses(0, [], index=index))
    seconds = _numbered({index for each in frames.values() for index in each})
    for topic, by_index in frames.items():
        for index, message in by_index.items():
            message.stamp = seconds[index] * SECOND
            for each in message.detections:
                each.stamp = message.stamp
        parts[topic].paired = sorted(by_index.values(), key=lambda message: message.stamp)
    return notices


def _is_indexed(part: Part) -> bool:
    return next(part.rows(), Poses(0, [])).index is not None


def _by_index(part: Part) -> dict[str, Poses]:
    """Rows of one index are one list."""
    frames: dict[str, Poses] = {}
    for row in part.rows():
        assert row.index is not None
        listed = frames.setdefault(row.index, Poses(0, [], unit=row.unit, index=row.index))
        listed.detections += row.detections
    return frames


def _check_overlap(estimates: dict[str, Poses], truths: dict[str, Poses], names: str) -> None:
    """Rows count from 0, and file names often from 1."""
    is_shifted = False
    if len(estimates) == len(truths) and all(map(str.isdecimal, [*estimates, *truths])):
        pairs = zip(sorted(map(int, estimates)), sorted(map(int, truths)), strict=True)
        shifts = {one - other for one, other in pairs}
        is_shifted = len(shifts) == 1 and shifts != {0}
    if is_shifted or estimates.keys().isdisjoint(truths):
        raise InputError(
            f"{names} number their frames differently, from {next(iter(estimates))} and from "
            f"{next(iter(truths))}. Give the same frame the same number or file name in both."
        )


def _numbered(indices: set[str]) -> dict[str, int]:
    if all(map(str.isdecimal, indices)):
        numbers = sorted(map(int, indices))
        if (
            all(b - a <= _WIDEST_STEP for a, b in pairwise(numbers))
            and max(numbers, default=0) < 10**9
        ):
            return {index: int(index) for index in indices}
    return {index: k for k, index in enumerate(sorted(indices, key=lambda x: (len(x), x)))}
