"""The rows of frames.csv as columns, whether they are being written or read back."""

import csv
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.errors import InputError
from ros_adds.evaluation.findings.history import History, Series
from ros_adds.evaluation.rows import JUDGED, Status
from ros_adds.formats.results.columns import BOP_IDENTITY, from_text
from ros_adds.geometry.matrices import Floats
from ros_adds.metrics.table import AUC_RANGE
from ros_adds.timing import SECOND

_SEGMENT = 1e10  # seconds, more than any stamp
_STATUSES = {status.value: code for code, status in enumerate(Status)}
_STAMP, _OBJECT, _STATUS = 0, 2, 3  # places in a row; `bop` has its own names for the first three
_ROWS_AT_ONCE = 5000


@dataclass
class Frames:
    """One object's rows as columns, with NaN for a value that does not exist."""

    columns: dict[str, Floats]
    stamps: NDArray[np.int64]
    seconds: Floats  # from the start of the recording
    frame_ids: list[str] | None  # None if the file has no poses
    label_names: Sequence[str] = ()  # by the number that stands in the column `label`

    def history(self) -> History | None:
        """None if the file has no poses."""
        if self.frame_ids is None:
            return None
        judged = self.having(*JUDGED)
        columns = self.columns | {"stamp_ns": self.stamps.astype(float)}
        if judged.all():  # which spares a copy
            return History(columns, self.label_names)
        return History({name: values[judged] for name, values in columns.items()}, self.label_names)

    def series(self, column: str, threshold: float | None = None) -> Series:
        """Whether each judged frame is below the threshold, or else its share of the AUC."""
        judged = self.having(*JUDGED)
        errors = np.nan_to_num(self.columns[column][judged], nan=np.inf)
        values = (
            (1 - errors / AUC_RANGE).clip(0) if threshold is None else 1.0 * (errors < threshold)
        )
        return Series(
            self.stamps[judged] / SECOND + _SEGMENT * self.columns["segment"][judged],
            np.asarray(values, float),
        )

    def having(self, *statuses: Status) -> NDArray[np.bool_]:
        return np.isin(self.columns["status"], [_STATUSES[status.value] for status in statuses])

    def seconds_at(self, stamp: int, segment: int) -> float:
        same = self.seconds[(self.stamps == stamp) & (self.columns["segment"] == segment)]
        return float(same[0]) if len(same) else math.nan


class FrameTable:
    """All objects' rows, in the order of the file. A cell of text is kept as a number."""

    def __init__(self, header: Sequence[str]) -> None:
        self._header = list(header)
        self._codes: dict[int, dict[Any, int]] = {_OBJECT: {}, _STATUS: dict(_STATUSES)}
        self._codes |= {header.index(name): {} for name in ("frame_id", "label") if name in header}
        self._stamps = [np.empty(0, np.int64)]
        self._batches = [np.empty((0, len(header)))]

    @classmethod
    def read(cls, path: Path) -> "FrameTable":
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                # A node that was killed may have left half a line.
                reader = csv.reader(line for line in file if line.endswith(("\n", "\r")))
                table = cls(header := next(reader, []))
                if header[_STATUS:6] != ["status", "correct", "adds_m"]:
                    raise ValueError("its header differs")
                texts, rows = [_STAMP, *table._codes], filter(any, reader)
                while batch := list(islice(rows, _ROWS_AT_ONCE)):
                    table.add([_typed(cells, texts, len(header)) for cells in batch])
            if unknown := table._codes[_STATUS].keys() - _STATUSES:
                raise ValueError(f"{unknown.pop()} is no status")
        except (ValueError, OverflowError, csv.Error) as error:
            raise spoilt(path, error) from error
        return table

    @property
    def names(self) -> list[str]:
        """Of the objects that have rows."""
        return self._texts(_OBJECT)

    def add(self, rows: Sequence[Sequence[Any]]) -> None:
        """The cells are as `Columns` gives them."""
        if not rows:
            return
        numeric = [k for k in range(1, len(self._header)) if k not in self._codes]
        batch = np.zeros((len(rows), len(self._header)))
        batch[:, numeric] = np.array(list(map(itemgetter(*numeric), rows)), float)
        for place, codes in self._codes.items():
            batch[:, place] = [codes.setdefault(row[place], len(codes)) for row in rows]
        self._stamps.append(np.array([int(row[_STAMP]) for row in rows], np.int64))
        self._batches.append(batch)

    def columns(self) -> dict[str, NDArray[Any]]:
        """By the header's names, each in its own type."""
        stamps, numbers = self._joined()
        columns: list[NDArray[Any]] = [stamps, numbers[:, 1].astype(np.int64), *numbers.T[2:]]
        for place in self._codes:
            columns[place] = np.array(self._texts(place), str)[numbers[:, place].astype(int)]
        if self._header[_OBJECT] in BOP_IDENTITY:
            columns[_OBJECT] = columns[_OBJECT].astype(np.int64)
        return dict(zip(self._header, columns, strict=True))

    def frames_of(self, name: str, *, by_stamp: bool = False) -> Frames:
        stamps, numbers = self._joined()
        if (names := self.names) != [name]:
            own = numbers[:, _OBJECT] == (names.index(name) if name in names else -1)
            stamps, numbers = stamps[own], numbers[own]
        if by_stamp:
            order = np.lexsort((stamps, numbers[:, 1]))
            stamps, numbers = stamps[order], numbers[order]
        columns = dict(zip(self._header[_STATUS:], numbers.T[_STATUS:], strict=True))
        frame_ids = None
        if "frame_id" in columns:
            texts = self._texts(self._header.index("frame_id"))
            frame_ids = [texts[code] for code in columns.pop("frame_id").astype(int).tolist()]
        labels = self._texts(self._header.index("label")) if "label" in columns else []
        columns["segment"] = numbers[:, 1]
        return Frames(columns, stamps, np.zeros(len(stamps)), frame_ids, labels)

    def _texts(self, place: int) -> list[str]:
        return ["" if cell is None else from_text(str(cell)) for cell in self._codes[place]]

    def _joined(self) -> tuple[NDArray[np.int64], Floats]:
        if len(self._batches) > 1:
            self._stamps = [np.concatenate(self._stamps)]
            self._batches = [np.concatenate(self._batches)]
        return self._stamps[0], self._batches[0]


def spoilt(path: Path, error: Exception) -> InputError:
    return InputError(
        f"{path} is not as ros_adds wrote it ({error!r:.100}). A spreadsheet may have saved over "
        "it; restore it or score the recording again."
    )


def _typed(cells: list[str], texts: list[int], width: int) -> list[Any]:
    if len(cells) != width:
        raise ValueError(f"a line has {len(cells)} cells")
    kept = [cells[place] for place in texts]
    for place in texts:
        cells[place] = ""
    typed: list[Any] = [float(cell or "nan") for cell in cells]
    for place, text in zip(texts, kept, strict=True):
        typed[place] = text
    return typed
