"""The columns and cells of frames.csv."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from ros_adds.evaluation.conditions import CONDITIONS, conditions
from ros_adds.evaluation.findings.history import ESTIMATE, TRUTH
from ros_adds.evaluation.rows import JUDGED, Row, Status
from ros_adds.metrics.table import METRICS

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text."""
    return f"'{name}" if name.startswith(_FORMULA_STARTS) else name


def from_text(cell: str) -> str:
    return cell.removeprefix("'")


BOP_IDENTITY = ("scene_id", "im_id", "obj_id")


class Columns:
    """The columns of frames.csv for a choice of metrics, and each row's cells."""

    def __init__(self, metrics: Sequence[str], identity: Sequence[str] = ()) -> None:
        self._further = [METRICS[metric].column for metric in metrics if metric != "adds"]
        self.names = [
            *(identity or ("stamp_ns", "segment", "object")),
            *("status", "correct", "adds_m", "translation_m", "rotation_deg", "latency_s"),
            *self._further,
        ]
        self.error_names = list(self.names)
        self.names += ["frame_id", *TRUTH, *ESTIMATE, *CONDITIONS]

    def cells(self, row: Row, identity: Sequence[int] = ()) -> list[Any]:
        """None stands for a value that does not exist."""
        cells = self._error_cells(row, identity)
        if row.status not in JUDGED:
            return cells + [None] * (len(self.names) - len(cells))
        is_scored = row.status == Status.SCORED
        cells += [as_text(row.frame), *row.truth, *(row.estimate if is_scored else [None] * 7)]
        return cells + conditions(row, has_estimate=is_scored)

    def _error_cells(self, row: Row, identity: Sequence[int] = ()) -> list[Any]:
        error = row.errors.get
        return [
            *(identity or (row.stamp, row.segment, as_text(row.name))),
            row.status.value,
            int(row.correct) if row.status in JUDGED else None,
            *(error("adds_m"), error("translation_m"), error("rotation_deg"), row.latency),
            *map(error, self._further),
        ]


def csv_bytes(rows: Sequence[Sequence[Any]]) -> bytes:
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows(rows)
    return file.getvalue().encode()
