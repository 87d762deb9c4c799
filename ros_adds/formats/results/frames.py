"""The rows of frames.csv as columns, whether they are being written or read back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.evaluation.findings.history import History, Series
from ros_adds.evaluation.rows import JUDGED, Status
from ros_adds.formats.results.columns import BOP_IDENTITY, Cells
from ros_adds.geometry.matrices import Floats
from ros_adds.metrics.table import AUC_RANGE
from ros_adds.timing import SECOND

_SEGMENT_SECONDS = 1e10  # more than any stamp
_STATUSES = {status.value: code for code, status in enumerate(Status)}
_STAMP, _OBJECT, _STATUS = 0, 2, 3  # places: `bop` has its own names for the first three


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
            self.stamps[judged] / SECOND + _SEGMENT_SECONDS * self.columns["segment"][judged],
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
        self._object = header[_OBJECT]
        texts = (name for name in (self._object, "frame_id", "label") if name in header)
        self._codes: dict[str, dict[str, int]] = {name: {} for name in texts}
        self._codes["status"] = dict(_STATUSES)
        self._parts: dict[str, list[NDArray[Any]]] = {name: [] for name in header}

    @property
    def names(self) -> list[str]:
        """Of the objects that have rows."""
        return list(self._codes[self._object])

    def add(self, cells: Cells) -> None:
        for name, values in cells.items():
            self._parts[name].append(
                self._coded(name, values) if isinstance(values, list) else values
            )

    def add_texts(self, column: str, places: NDArray[np.int32], texts: list[str]) -> None:
        self._parts[column].append(self._coded(column, texts)[places])

    def columns(self) -> dict[str, NDArray[Any]]:
        """By the header's names, each in its own type."""
        columns = self.numbers()
        for name, codes in self._codes.items():
            columns[name] = np.array(list(codes), str)[columns[name]]
        for name in self._header[: _STATUS if self._object in BOP_IDENTITY else _OBJECT]:
            columns[name] = columns[name].astype(np.int64)
        return columns

    def numbers(self) -> dict[str, NDArray[Any]]:
        """By the header's names. A text is its place among the `texts` of its column."""
        for name, parts in self._parts.items():
            if len(parts) != 1:
                is_whole = name in self._codes or name == self._header[_STAMP]
                parts[:] = [np.concatenate(parts or [np.empty(0, int if is_whole else float)])]
        return {name: parts[0] for name, parts in self._parts.items()}

    def texts(self) -> dict[str, list[str]]:
        return {name: list(codes) for name, codes in self._codes.items()}

    def frames_of(self, name: str, *, by_stamp: bool = False) -> Frames:
        numbers, texts = self.numbers(), self.texts()
        if self.names != [name]:
            own = np.flatnonzero(numbers[self._object] == self._codes[self._object].get(name, -1))
            numbers = {key: values[own] for key, values in numbers.items()}
        keys = [numbers[key] for key in self._header[:_OBJECT]]
        if by_stamp and any((key[1:] < key[:-1]).any() for key in keys):
            order = np.lexsort(keys)
            numbers = {key: values[order] for key, values in numbers.items()}
        stamps, segments, _ = (numbers.pop(key) for key in self._header[:_STATUS])
        frame_ids = None
        if "frame_id" in numbers:
            frame_ids = np.array(texts["frame_id"], object)[numbers.pop("frame_id")].tolist()
        columns = {key: np.asarray(values, float) for key, values in numbers.items()}
        columns["segment"] = segments
        return Frames(columns, stamps, np.zeros(len(stamps)), frame_ids, texts.get("label", []))

    def _coded(self, column: str, texts: list[str]) -> NDArray[np.int32]:
        codes = self._codes[column]
        for text in dict.fromkeys(texts):
            codes.setdefault(text, len(codes))
        return np.fromiter(map(codes.__getitem__, texts), np.int32, len(texts))
