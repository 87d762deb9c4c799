"""Trajectory files in the TUM layout: `stamp x y z qx qy qz qw`."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import median

from ros_adds.errors import InputError
from ros_adds.formats.tables import Table, is_number, split_unit
from ros_adds.geometry.pose import SECOND
from ros_adds.settings.schema import UNITS
from ros_adds.streams.messages import Detection, Poses

_EXPECTED = "eight numbers: stamp x y z qx qy qz qw"
_TIME_UNITS = {"s": SECOND, "ms": 1_000_000, "us": 1000, "µs": 1000, "ns": 1}
_POSITION = r"(t|p|pos|p_rs_r|.*position|.*translation)?[ _.]?"
_ROTATION = r"(q|r|rot|quat|q_rs|.*quaternion|.*orientation|.*rotation)[ _.]?"
_COLUMNS = [
    r"(.*stamp|time|t)",
    *(_POSITION + axis for axis in "xyz"),
    *(_ROTATION + axis for axis in "xyz"),
    _ROTATION + "w|w",
]


def read_trajectory(path: Path, damage: list[str]) -> Iterator[Poses]:
    """A row of zeros or NaN comes out as an unusable pose, like any other message."""
    table = Table(path, 8, _EXPECTED)
    rows = iter(table)
    first = list(islice(rows, 100))
    (time, *columns), time_unit, length_unit = _layout(table, first[0], path)
    tick = _TIME_UNITS.get(time_unit) or _guess_tick([float(row[time]) for row in first], path)
    scale = UNITS.get(length_unit, 1.0)
    ordered: Iterable[list[str]] = chain(first, rows)
    falls = sum(float(b[time]) < float(a[time]) for a, b in pairwise(first))
    if falls > len(first) / 4:  # sorted by something else, for no clock restarts so often
        ordered = sorted(ordered, key=lambda row: float(row[time]))
    for row in ordered:
        if not abs(float(row[time])) * tick < 9e18:
            raise InputError(f"{path}: '{row[time]}' is not a time. Remove that row.")
        stamp = round(Decimal(row[time]) * tick)
        x, y, z, qx, qy, qz, qw = (float(row[column]) for column in columns)
        pose = (x * scale, y * scale, z * scale, qx, qy, qz, qw)
        yield Poses(stamp, [Detection("", "", stamp, pose)])
    if table.cut_off:
        damage.append(f"{path} ends in the middle of line {table.line_number}.")


def _layout(table: Table, first: list[str], path: Path) -> tuple[list[int], str, str]:
    """Where the eight values stand, and the units of time and length that the header gives."""
    width = len(first)
    names, units = zip(*map(split_unit, table.header or [""] * width), strict=True)
    found = [[i for i, name in enumerate(names) if re.fullmatch(each, name)] for each in _COLUMNS]
    if all(found):
        # `rostopic echo -p` puts the record time first and the header's stamp later.
        columns = [found[0][-1], *(places[0] for places in found[1:])]
    elif (
        width == 8
        and all(map(is_number, first))
        and all(place in places for place, places in enumerate(found) if places)
    ):
        columns = list(range(8))
    else:
        raise InputError(
            f"{path}: cannot tell what its {width} columns hold. Keep {_EXPECTED}, or name the "
            "columns so in a header row."
        )
    return columns, units[columns[0]], units[columns[1]]


def _guess_tick(stamps: list[float], path: Path) -> int:
    size = median(map(abs, stamps))
    step = median([abs(b - a) for a, b in pairwise(stamps) if b != a] or [0])
    is_unix_microseconds = 1e15 <= size < 3e15
    if size >= 1e17 or (step >= 1e5 and not is_unix_microseconds):
        return 1
    if not (size >= 1e11 or step >= 1000):
        return SECOND
    raise InputError(
        f"{path}: stamps such as {stamps[0]:.0f} are neither seconds nor nanoseconds. Convert "
        "them, or name the unit in a header row, as in `stamp_ms x y z qx qy qz qw`."
    )
