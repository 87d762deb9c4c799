"""A table with a pose in each row. Its header says what the columns hold."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from statistics import median

from ros_adds.errors import InputError
from ros_adds.formats.tables import Table, cells_of, is_number, split_unit
from ros_adds.formats.trajectories.headers import (
    TIME_UNITS,
    Columns,
    Time,
    is_column_name,
    understand,
)
from ros_adds.formats.trajectories.rotations import HIDDEN
from ros_adds.geometry.pose import SECOND
from ros_adds.streams.messages import Detection, Poses

EXPECTED = "a stamp and a pose, such as `stamp x y z qx qy qz qw`"
_POSE = ["x", "y", "z", "qx", "qy", "qz", "qw"]
_MATRIX = [f"m{row}{column}" for row in range(4) for column in range(4)]
# What a table without a header holds, by its width.
_UNNAMED = {8: ["stamp", *_POSE], 12: _MATRIX[:12], 16: _MATRIX}
_ROS2_ECHO = ["sec", "nanosec", "frame_id", *_POSE]


def read_table(table: Table, given: Sequence[str] | None, damage: list[str]) -> Iterator[Poses]:
    """`given` names the columns in place of a header. Rows without a time get an index."""
    columns = _columns(table, given)
    body, name = columns.body, _name_column(table, columns)
    time = _best_time(table, columns.times)
    tick = _tick(table, time) if time else 0
    keys = [time.column, time.fraction] if time else []
    rows = table.rows([key for key in keys if key is not None], body.columns)
    if time and _is_shuffled(table, time):
        rows = iter(sorted(rows, key=lambda row: _stamp(table, row, time, tick)))
    for number, row in enumerate(rows):
        try:
            pose = body.pose(row)
        except ValueError as error:
            raise table.error(str(error)) from None
        if columns.may_be_degrees and any(abs(float(row[k] or 0)) > 6.3 for k in body.columns[3:]):
            raise table.error("its angles exceed 2π. Name their unit, as in `roll_deg`")
        stamp = _stamp(table, row, time, tick) if time else 0
        found = Detection("" if name is None else row[name].lstrip("/"), "", stamp, pose)
        if columns.seen is not None and row[columns.seen].lower() in ("0", "0.0", "false", "no"):
            found.pose = HIDDEN
        if columns.score is not None and is_number(row[columns.score]):
            found.score = max(-math.inf, float(row[columns.score]))
        message = Poses(stamp, [found], name is not None, body.unit)
        if not time:
            key = columns.frame_number
            message.index = str(number) if key is None else index_in(row[key])
        yield message
    if table.cut_off:
        damage.append(f"{table.path} ends in the middle of line {table.line_number}.")


def _columns(table: Table, given: Sequence[str] | None) -> Columns:
    try:
        if given and len(given) > table.width:
            raise ValueError(f"the setting names {len(given)}")
        columns = understand(
            _with_units(given, table) if given else table.header or _unnamed(table)
        )
        if odd := [given[k] for k in columns.unused if given[k] != "_"] if given else []:
            raise ValueError(f"not understood: {', '.join(odd)}")
        if not (columns.times or given) and columns.frame_number is None:
            columns = columns._replace(frame_number=_counter(table, columns))
        if (
            not columns.times
            and columns.frame_number is None
            and _may_hide_a_time(table, columns, given)
        ):
            unknown = ", ".join((table.header or [])[k] for k in columns.unused)
            raise ValueError(f"it names no time; not understood: {unknown}")
    except ValueError as error:
        raise InputError(
            f"{table.path}, line {table.line_number}: cannot tell what its {table.width} columns "
            f"hold: {error}. Name them in a header row, or in `estimate_columns` or "
            "`ground_truth_columns`, as in `stamp x y z qx qy qz qw`; `_` skips one."
        ) from None
    return columns


def index_in(name: str) -> str:
    """A frame's last number, or else its name."""
    stem = re.sub(r"\.([A-Za-z]\w*|0+)$", "", name)
    numbers = re.findall(r"\d+", stem)
    return numbers[-1].lstrip("0") or "0" if numbers else stem


def _with_units(given: Sequence[str], table: Table) -> list[str]:
    """A unit in the header holds, unless the setting gives one."""
    units = [split_unit(name)[1] for name in table.header or given]
    return [
        f"{name} [{unit}]" if unit and not split_unit(name)[1] else name
        for name, unit in zip(given, units, strict=False)
    ]


def _counter(table: Table, columns: Columns) -> int | None:
    """A column of rising whole numbers, such as pandas writes, numbers the frames."""
    for column in sorted(columns.unused + columns.names):
        values = [row[column] for row in table.first]
        if all(map(str.isdecimal, values)) and all(
            0 < int(b) - int(a) < 1000 for a, b in pairwise(values)
        ):
            return column if len(values[0]) < 9 else None
    return None


def _unnamed(table: Table) -> list[str]:
    for title in table.titles:
        names = cells_of(title.lower().lstrip("#%/ "))
        if sum(map(is_column_name, names)) >= max(5, 0.7 * len(names)):
            raise ValueError(f"its header has {len(names)}")
    first = table.first[0]
    if table.width == len(_ROS2_ECHO) and not is_number(first[2]) and first[1].isdecimal():
        return _ROS2_ECHO
    if table.width == len(_POSE) and len(table.first) == 1:
        return _POSE
    if table.width == 16 and [float(x) for x in first[12:15] if is_number(x)] != [0, 0, 0]:
        raise ValueError("it has no header, and is no 4x4 matrix row by row")
    if table.width not in _UNNAMED:
        raise ValueError("it has no header")
    return _UNNAMED[table.width]


def _may_hide_a_time(table: Table, columns: Columns, given: Sequence[str] | None) -> bool:
    named = [k for k in columns.unused if table.header and not given and table.header[k]]
    return any(is_number(table.first[0][k]) for k in named)


def _name_column(table: Table, columns: Columns) -> int | None:
    """One that is named so and is no row number, or any other by which the positions cluster."""
    rows = table.first
    for column in columns.names:
        values = [row[column] for row in rows]
        if len(set(values)) > 1 and (len(set(values)) < len(values) or not values[0].isdecimal()):
            return column
    for column in columns.unused:
        is_few = 1 < len({row[column] for row in rows}) <= len(rows) / 3
        if is_few and _usual_step(rows, columns, column) < 0.2 * _usual_step(rows, columns, None):
            return column
    # The other bodies may come later.
    return next((k for k in columns.names if len({row[k] for row in rows}) == 1), None)


def _usual_step(rows: list[list[str]], columns: Columns, name: int | None) -> float:
    last: dict[str, list[float]] = {}
    steps = []
    for row in rows:
        if all(is_number(row[k]) for k in columns.body.columns[:3]):
            place = [float(row[k]) for k in columns.body.columns[:3]]
            if (key := "" if name is None else row[name]) in last:
                steps.append(math.dist(last[key], place))
            last[key] = place
    return median(steps or [0.0])


def _numbers(table: Table, column: int) -> list[float]:
    return [float(row[column]) for row in table.first if is_number(row[column])]


def _best_time(table: Table, times: list[Time]) -> Time | None:
    """Stamps that were left at zero give way to the record time."""
    filled = (
        t for t in times if any(_numbers(table, t.column) + _numbers(table, t.fraction or t.column))
    )
    return next(filled, times[0] if times else None)


def _is_shuffled(table: Table, time: Time) -> bool:
    """No clock restarts so often."""
    stamps = _numbers(table, time.column)
    return sum(later < earlier for earlier, later in pairwise(stamps)) > len(stamps) / 4


def _stamp(table: Table, row: list[str], time: Time, tick: int) -> int:
    whole, fraction = row[time.column], "0" if time.fraction is None else row[time.fraction]
    if not abs(float(whole)) * tick + abs(float(fraction)) < 9e18:
        raise InputError(f"{table.path}: '{whole}' is not a time. Remove that row.")
    return round(Decimal(whole) * tick) + round(float(fraction) * time.fraction_tick)


def _tick(table: Table, time: Time) -> int:
    if time.unit in TIME_UNITS:
        return TIME_UNITS[time.unit]
    return guess_tick(_numbers(table, time.column) or [0], table.path)


def guess_tick(stamps: Sequence[float], origin: object) -> int:
    """Nanoseconds in the stamps' unit."""
    size = median(map(abs, stamps))
    step = median([abs(b - a) for a, b in pairwise(stamps) if b != a] or [0])
    is_unix_microseconds = 1e15 <= size < 3e15
    if size >= 1e17 or (step >= 1e5 and not is_unix_microseconds):
        return 1
    if not (size >= 1e11 or step >= 1000):
        return SECOND
    raise InputError(
        f"{origin}: stamps such as {stamps[0]:.0f} are neither seconds nor nanoseconds. Convert "
        "them, or name the unit in a header row, as in `stamp_ms x y z qx qy qz qw`."
    )
