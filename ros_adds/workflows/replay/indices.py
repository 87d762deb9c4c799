"""Files without stamps pair by index. Each index becomes that many seconds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from ros_adds.errors import InputError
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.formats.trajectories.sources import read_bodies
from ros_adds.streams.batches import row_by_row
from ros_adds.streams.messages import Origin, Poses, Source
from ros_adds.streams.plan import Plan
from ros_adds.timing import SECOND

_WIDEST_STEP = 1000  # between indices; the frames are numbered anew if there is a wider one


class Indexed(NamedTuple):
    frames: list[Poses]
    damage: list[str]


def pair_by_index(files: Sequence[Path], plan: Plan) -> tuple[dict[Origin, Indexed], list[Notice]]:
    """The frames of those files that have no stamps. An index that the estimates lack is missed."""
    frames: dict[Origin, dict[str, Poses]] = {}
    damage: dict[Origin, list[str]] = {path: [] for path in files}
    for path in files:
        rows = row_by_row(read_bodies(path, damage[path], plan.uses[path].columns))
        if any(own.settings.pair_by_order for own in plan.objects.values()):
            frames[path] = _by_index(replace(row, index=str(k)) for k, row in enumerate(rows))
        elif (first := next(rows, None)) and first.index is not None:
            frames[path] = _by_index(chain([first], rows))
    notices = []
    for each in plan.estimates:
        own, truth = each.source, each.truth.source
        if not isinstance(truth, Source):
            continue
        if (own.origin in frames) != (truth.origin in frames):
            bare, other = (own, truth) if own.origin in frames else (truth, own)
            raise InputError(
                f"{bare} has no stamps, so it pairs only by index, but {other} has them. Give "
                "each pose its stamp, in a column or as its file's name, or set `pair_by_order`."
            )
        if truth.origin in frames:
            _check_overlap(frames[own.origin], frames[truth.origin], f"{own} and {truth}")
            count, due = len(frames[own.origin]), len(frames[truth.origin])
            if count != due and each.settings.pair_by_order:
                raise InputError(
                    f"{own} has {count} poses and {truth} has {due}, so they do not pair by their "
                    "order. Give each frame that is lacking a matrix of zeros."
                )
            if count != due and list(frames[own.origin]) == list(map(str, range(count))):
                text = (
                    f"{own} has {count} poses and {truth} has {due}, and they pair in order. If a "
                    "frame is lacking before the end, give it a row of zeros, or number the frames."
                )
                notices.append(Notice("unequal_lengths", Level.WARNING, str(own), text))
    seconds = _numbered({index for each in frames.values() for index in each})
    for by_index in frames.values():
        for index, message in by_index.items():
            message.stamp = seconds[index] * SECOND
            for found in message.detections:
                found.stamp = message.stamp
    paired = {
        path: Indexed(sorted(own.values(), key=lambda m: m.stamp), damage[path])
        for path, own in frames.items()
    }
    return paired, notices


def _by_index(rows: Iterator[Poses]) -> dict[str, Poses]:
    """Rows of one index are one list."""
    frames: dict[str, Poses] = {}
    for row in rows:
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
            f"{next(iter(truths))}. Give the same frame the same number or file name in both, "
            "or set `pair_by_order`."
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
