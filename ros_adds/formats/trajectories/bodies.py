"""Tells a column that names bodies from one that names a phase or a track."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ros_adds.formats.cells import is_number
from ros_adds.formats.tables import Table
from ros_adds.formats.trajectories.headers import ColumnRoles

_ENOUGH = 3  # moments at which two bodies are there
_MOST_BODIES = 1000


class _Row(NamedTuple):
    moment: tuple[float, ...]
    place: Sequence[float]
    cells: Sequence[str]  # of the candidates


def name_column(
    table: Table, columns: ColumnRoles, keys: list[int], wanted: str | None
) -> int | None:
    """`keys` are the columns of a row's time or frame, and `wanted` is a name that is asked for."""
    first = table.first
    few = [k for k in columns.unused if 1 < len({row[k] for row in first}) <= len(first) / 3]
    candidates = [k for k in (*columns.names, *few) if k not in keys]
    if not candidates:
        return None
    rows = _rows(Table(table.path, table.expected), keys, columns, candidates)
    values = [{row.cells[k].lstrip("/") for row in rows} for k in range(len(candidates))]
    for k, column in enumerate(candidates):
        if wanted in values[k] and column in columns.names:
            return column
    for k, column in enumerate(candidates):
        if 1 < len(values[k]) <= _MOST_BODIES and _are_together(rows, k, column in columns.names):
            return column
    alone = (c for c, own in zip(candidates, values, strict=True) if len(own) == 1)
    return next(alone, None)


def _rows(table: Table, keys: list[int], columns: ColumnRoles, candidates: list[int]) -> list[_Row]:
    """In the order of time, since a file may hold one body after the other."""
    rows, pose = list[_Row](), columns.body.columns
    for block in table.blocks((), pose):
        places = zip(*(block.numbers[k].tolist() for k in pose[:3]), strict=True)
        times, cells = ([block.texts(k) for k in each] for each in (keys, candidates))
        for n, place in enumerate(places):
            moment = tuple(float(own[n]) if is_number(own[n]) else hash(own[n]) for own in times)
            rows.append(_Row(moment or (len(rows),), place, [own[n] for own in cells]))
    return sorted(rows, key=lambda row: row.moment)


def _are_together(rows: list[_Row], k: int, is_named_so: bool) -> bool:
    """Whether the values share stamps, or take turns from row to row at separate places."""
    changes = [(a, b) for a, b in pairwise(rows) if a.cells[k] != b.cells[k]]
    shared = sum(a.moment == b.moment for a, b in changes)
    is_row_number = len({row.cells[k] for row in rows}) == len(rows) > 2 * shared + 2
    if is_named_so and shared >= min(_ENOUGH, len(rows) / 3) and not is_row_number:
        return True
    last: dict[str, _Row] = {}
    within = []
    for row in rows:
        if row.cells[k] in last:
            within.append(math.dist(last[row.cells[k]].place, row.place))
        last[row.cells[k]] = row
    between = [math.dist(a.place, b.place) for a, b in changes]
    within, between = ([d for d in each if not math.isnan(d)] for each in (within, between))
    returns = len(changes) - len(last) + 1
    turns = sum(second is third for (_, second), (third, _) in pairwise(changes))
    if min(returns, turns) < _ENOUGH or not (within and between):
        return False
    return median(within) < (0.5 if is_named_so else 0.2) * median(between)
