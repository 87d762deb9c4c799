"""A table with a pose in each row. Its header says what the columns hold."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, count, pairwise, repeat, zip_longest
from operator import attrgetter
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.errors import InputError
from ros_adds.formats.cells import cells_of, is_number, split_unit
from ros_adds.formats.tables import Table, TableRows
from ros_adds.formats.trajectories.bodies import name_column
from ros_adds.formats.trajectories.headers import (
    TIME_UNITS,
    ColumnRoles,
    Time,
    is_column_name,
    prefixed,
    understand,
)
from ros_adds.formats.trajectories.rotations import OFF_UNIT, quaternion
from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.geometry.pose import HIDDEN
from ros_adds.streams.batches import PoseTable, row_by_row
from ros_adds.streams.messages import Detection, Poses
from ros_adds.timing import SECOND

EXPECTED = "a stamp and a pose, such as `stamp x y z qx qy qz qw`"
_REMEDY = (
    "If the columns are in another order, name them in a header row, or in `estimate_columns` or "
    "`ground_truth_columns`"
)
_POSE = ["x", "y", "z", "qx", "qy", "qz", "qw"]
_MATRIX = [f"m{row}{column}" for row in range(4) for column in range(4)]
# What a table without a header holds, by its width.
_UNNAMED = {8: ["stamp", *_POSE], 12: _MATRIX[:12], 16: _MATRIX}
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "ok", "tracked", "tracking", "valid"), True),
    **dict.fromkeys(("false", "f", "no", "n", "lost", "invalid", ""), False),
}
_FINEST = 10_000  # nanoseconds from one pose to the next
_ROS2_ECHO = ["sec", "nanosec", "frame_id", *_POSE]


def read_table(
    table: Table, given: Sequence[str] | None, wanted: str | None, damage: list[str]
) -> Iterator[Poses | PoseTable]:
    """`given` names the columns in place of a header, and `wanted` is a body that was asked for."""
    groups = prefixed(header := table.header or [])
    own = groups.get((wanted or "").lower(), {})
    if given and len(given) != len(own):
        return _read(table, _columns(table, given, header), wanted, wanted or "", damage)
    if len(groups) < 2 and not own:
        return _read(table, _columns(table, None, header), wanted, "", damage)
    bodies = []
    for prefix in [wanted.lower()] if wanted and given else groups:
        names = [
            "" if any(k in each for each in groups.values()) else n for k, n in enumerate(header)
        ]
        for k, name in zip(groups[prefix], given or groups[prefix].values(), strict=True):
            names[k] = name
        again = Table(table.path, EXPECTED)
        bodies.append(_read(again, _columns(again, None, names), None, prefix, damage, is_one=True))
    return side_by_side(bodies)


def side_by_side(bodies: Sequence[Iterator[Poses | PoseTable]]) -> Iterator[Poses]:
    """Row by row."""
    return filter(None, chain.from_iterable(zip_longest(*map(row_by_row, bodies))))


def _read(
    table: Table,
    columns: ColumnRoles,
    wanted: str | None,
    own_name: str,
    damage: list[str],
    *,
    is_one: bool = False,
) -> Iterator[Poses | PoseTable]:
    """Rows without a time get an index. Those without a column of names get `own_name`."""
    time = _best_time(table, columns.times)
    tick = _tick(table, time) if time else 0
    keys = [key for key in (time.column, time.fraction) if key is not None] if time else []
    frames = [] if time or columns.frame_number is None else [columns.frame_number]
    name = None if is_one else name_column(table, columns, keys + frames, wanted)
    is_named, unit, counter = (
        bool(own_name) or name is not None,
        columns.body.unit,
        map(str, count()),
    )
    _check_vectors(table, columns)

    def poses_in(block: TableRows) -> Iterable[Poses | PoseTable]:
        """As one table, unless the rows differ in more than their numbers."""
        rows = len(block.line_numbers)
        stamps: Any = _stamps(table, block, time, tick) if time else 0
        scores: Any = 0.0
        if columns.score is not None:
            scores = np.array(list(map(_score, block.texts(columns.score))))
        names = [own_name] * rows if name is None else [n.lstrip("/") for n in block.texts(name)]
        found = Detection(names[0], "", stamps, tuple(_poses(table, block, columns).T), scores)
        whole = PoseTable(Poses(stamps, [found], is_named, unit), [None] * rows)
        if time and names.count(names[0]) == rows:
            return [whole]
        indices: Iterable[str | None] = repeat(None) if time else counter
        if not time and columns.frame_number is not None:
            indices = map(index_in, block.texts(columns.frame_number))
        return map(_named, whole, names, indices)

    def blocks() -> Iterator[TableRows]:
        yield from table.blocks(keys, columns.body.columns)
        cut = f"{table.path} ends in the middle of line {table.line_number}."
        if table.cut_off and cut not in damage:
            damage.append(cut)

    parts = chain.from_iterable(map(poses_in, blocks()))
    if time and _is_shuffled(table, time):
        return iter(sorted(row_by_row(parts), key=attrgetter("stamp")))
    return parts


def _named(row: Poses, name: str, index: str | None) -> Poses:
    row.detections[0].name, row.index = name, index
    return row


def _poses(table: Table, block: TableRows, columns: ColumnRoles) -> Floats:
    body, hidden = columns.body, _hidden_rows(table, block, columns)
    poses = numbers = np.column_stack([block.numbers[column] for column in body.columns])
    if body.rotation is quaternion:
        sizes = lengths(numbers[:, 3:])
        is_off = (abs(sizes - 1) > OFF_UNIT) & (sizes > 0) & (sizes < np.inf)
        for row in np.flatnonzero(is_off).tolist():
            if row not in hidden:
                fault = f"its quaternion has the length {sizes[row]:.3g}, and not 1. {_REMEDY}"
                raise table.error(fault, block.line_numbers[row])
        poses[:, :3] *= body.unit
    else:
        poses = np.empty((len(numbers), 7))
        for row, values in enumerate(numbers.tolist()):
            try:
                if columns.may_be_degrees and any(abs(angle) > 6.3 for angle in values[3:]):
                    raise ValueError("its angles exceed 2π. Name their unit, as in `roll_deg`")
                poses[row] = body.converted(values)
            except ValueError as error:
                if row not in hidden:
                    raise table.error(f"{error}. {_REMEDY}", block.line_numbers[row]) from None
    poses[list(hidden)] = HIDDEN
    return poses


def _hidden_rows(table: Table, block: TableRows, columns: ColumnRoles) -> set[int]:
    """By their flag. A number says that the body was seen if it is above 0."""
    hidden = set()
    for row, flag in enumerate(() if columns.seen is None else block.texts(columns.seen)):
        is_seen = float(flag) > 0 if is_number(flag) else _FLAGS.get(flag.lower())
        if is_seen is None:
            fault = f"{flag!r:.30} does not say whether the body was seen. Write 1 or 0"
            raise table.error(fault, block.line_numbers[row])
        if not is_seen:
            hidden.add(row)
    return hidden


def _check_vectors(table: Table, columns: ColumnRoles) -> None:
    parts = (_numbers(table, k) for k in columns.body.columns[3:] if columns.is_vector)
    vectors = {vector for vector in zip(*parts, strict=False) if sum(map(abs, vector)) > 0}
    if len(vectors) > 3 and all(abs(math.hypot(*each) - 1) < 0.002 for each in vectors):
        raise table.error(
            "each rotation vector has the length 1, like an axis. Name the columns `axis_x axis_y "
            "axis_z angle`, in the header or in `estimate_columns` or `ground_truth_columns`"
        )


def _score(cell: str) -> float:
    """NaN ranks last."""
    return max(-math.inf, float(cell)) if is_number(cell) else 0.0


def _columns(table: Table, given: Sequence[str] | None, header: Sequence[str]) -> ColumnRoles:
    try:
        if given and len(given) > table.width:
            raise ValueError(f"the setting names {len(given)}")
        columns = understand(_with_units(given, table) if given else header or _unnamed(table))
        if odd := [given[k] for k in columns.unused if given[k] != "_"] if given else []:
            raise ValueError(f"not understood: {', '.join(odd)}")
        if given or header != (table.header or []):  # what is skipped says nothing
            columns = columns._replace(
                unused=[k for k in columns.unused if not given and header[k]]
            )
        if not (columns.times or given) and columns.frame_number is None:
            columns = columns._replace(frame_number=_counter(table, columns))
        if (
            not columns.times
            and columns.frame_number is None
            and not given
            and any(header[k] and is_number(table.first[0][k]) for k in columns.unused if header)
        ):
            unknown = ", ".join(filter(None, (header[k] for k in columns.unused)))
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


def _counter(table: Table, columns: ColumnRoles) -> int | None:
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
        if sum(map(is_column_name, names)) >= max(4, 0.7 * len(names)):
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


def _numbers(table: Table, column: int) -> list[float]:
    return [float(row[column]) for row in table.first if is_number(row[column])]


def _best_time(table: Table, times: list[Time]) -> Time | None:
    """Stamps that were left at zero give way to the record time."""
    filled = [
        t for t in times if any(_numbers(table, t.column) + _numbers(table, t.fraction or t.column))
    ] or times[:1]
    filled = [t for t in filled if not _is_shuffled(table, t)] or filled  # as a duration seems
    for best, other in pairwise(filled[:2]):
        if best.rank == other.rank and _numbers(table, best.column) != _numbers(
            table, other.column
        ):
            names = " and ".join(
                (table.header or ["two columns"] * table.width)[t.column] for t in (best, other)
            )
            raise table.error(
                f"{names} may both be the time. Name that of the image `stamp` and the other `_`, "
                "in `estimate_columns` or `ground_truth_columns`"
            )
    return next(iter(filled), None)


def _is_shuffled(table: Table, time: Time) -> bool:
    """No clock restarts so often."""
    stamps = _numbers(table, time.column)
    return sum(later < earlier for earlier, later in pairwise(stamps)) > len(stamps) / 4


def _stamps(table: Table, block: TableRows, time: Time, tick: int) -> NDArray[np.int64]:
    """From the text, since a float resolves only 238 ns of a Unix time."""
    texts = block.texts(time.column)
    fractions = 0.0 if time.fraction is None else block.numbers[time.fraction] * time.fraction_tick
    rough = block.numbers[time.column] * tick
    sizes = np.abs(rough) + np.abs(fractions)
    for row in np.flatnonzero(~(sizes < 9e18)).tolist():
        raise InputError(f"{table.path}: '{texts[row]}' is not a time. Remove that row.")
    return np.asarray(_in_ticks(texts, tick, rough) + np.rint(fractions).astype(np.int64))


def _in_ticks(texts: Sequence[str], tick: int, rough: Floats) -> NDArray[np.int64]:
    """With equally many decimals in each row, the digits are a whole number already."""
    places, digits = len(texts[0].partition(".")[2]), " ".join(texts).replace(".", "")
    if not tick % 10**places and not digits.encode().translate(None, b"0123456789 "):
        stamps: NDArray[np.int64] = np.fromstring(digits, np.int64, sep=" ") * (tick // 10**places)
        if np.allclose(stamps, rough, rtol=1e-14, atol=0):
            return stamps
    return np.array([round(Decimal(text) * tick) for text in texts], np.int64)


def _tick(table: Table, time: Time) -> int:
    if time.unit in TIME_UNITS:
        stamps = sorted(set(_numbers(table, time.column)))
        if (
            len(stamps) > 3
            and (stamps[-1] - stamps[0]) / len(stamps) * TIME_UNITS[time.unit] < _FINEST
        ):
            raise table.error(
                f"in {time.unit}, its stamps lie microseconds apart. Name their true unit, as in "
                "`stamp_ms`, in the header or in `estimate_columns` or `ground_truth_columns`"
            )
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
