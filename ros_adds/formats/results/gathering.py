"""Keeps what the findings and the pictures need of the rows, while those go to their file."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from ros_adds.evaluation.conditions import CONDITIONS
from ros_adds.evaluation.findings.history import ESTIMATE, TRUTH, History
from ros_adds.evaluation.rows import JUDGED, Row, Status
from ros_adds.formats.results.columns import Columns
from ros_adds.geometry.matrices import Floats

_KEPT = ["stamp_ns", "correct", "rotation_deg", *TRUTH, *ESTIMATE, *CONDITIONS]


class Histories:
    def __init__(self, columns: Columns) -> None:
        self._pick = itemgetter(*map(columns.names.index, _KEPT))
        self._batches: dict[str, list[Floats]] = defaultdict(list)

    def add(self, rows: Sequence[Row], cells: Sequence[Sequence[Any]]) -> None:
        by_name = defaultdict(list)
        for row, own in zip(rows, cells, strict=True):
            if row.status in JUDGED:
                by_name[row.name].append(self._pick(own))
        for name, picked in by_name.items():
            self._batches[name].append(np.array(picked, float))

    def pop(self, name: str) -> History:
        table = np.concatenate(self._batches.pop(name, [np.empty((0, len(_KEPT)))]))
        return History(dict(zip(_KEPT, table.T, strict=True)))


class Spread:
    """A few scored rows that lie evenly over a run of any length."""

    def __init__(self) -> None:
        self._rows: list[Row] = []
        self._seen, self._stride = 0, 1

    def add(self, row: Row) -> None:
        if row.status != Status.SCORED:
            return
        if not self._seen % self._stride:
            self._rows.append(row)
            if len(self._rows) > 64:
                self._rows, self._stride = self._rows[::2], 2 * self._stride
        self._seen += 1

    def rows(self, count: int) -> list[Row]:
        places = {(2 * k + 1) * len(self._rows) // (2 * count) for k in range(count)}
        return [self._rows[k] for k in sorted(places)] if self._rows else []
