"""Reads a result folder back."""

import csv
import math
import sys
from array import array
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.errors import InputError
from ros_adds.evaluation.findings.history import History
from ros_adds.evaluation.rows import JUDGED, Status
from ros_adds.evaluation.series import Series
from ros_adds.formats.json_files import json_file
from ros_adds.formats.results.columns import as_text, from_text
from ros_adds.formats.results.ownership import DRAWING, FRAMES, SUMMARY
from ros_adds.formats.results.summary import FORMAT_VERSION, Json
from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import SECOND
from ros_adds.metrics.table import AUC_RANGE, METRICS

_SEGMENT = 1e10  # seconds, more than any stamp
_STATUSES = {status.value: code for code, status in enumerate(Status)}


@dataclass
class Frames:
    """One object's rows as columns, with NaN for a value that does not exist."""

    columns: dict[str, Floats]
    stamps: NDArray[np.int64]
    seconds: Floats  # from the start of the recording
    frame_ids: list[str]  # empty for format 1

    def history(self) -> History | None:
        """None for format 1."""
        if "distance_m" not in self.columns:
            return None
        judged = self.having(*JUDGED)
        columns = self.columns | {"stamp_ns": self.stamps.astype(float)}
        return History({name: values[judged] for name, values in columns.items()})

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


class Run:
    def __init__(self, label: str, folder: Path) -> None:
        self.label, self.folder = label, folder
        with json_file(folder / SUMMARY, "the summary of a result folder") as summary:
            if summary["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder} was written by a newer ros_adds. Upgrade to read it.")
            self.summary: Json = summary
            self.is_timed = "ar_mssd" not in summary["overall"]
            names = {as_text(name): name for name in summary["objects"]}
        self.drawings: Json = {}
        if (folder / DRAWING).is_file():  # a node that was killed early has written none
            with json_file(folder / DRAWING, "the drawing of a result folder") as drawings:
                self.drawings = drawings
        try:
            self.frames = self._read_frames(folder / FRAMES, names)
        except (ValueError, LookupError, OverflowError, csv.Error) as error:
            raise InputError(
                f"{folder / FRAMES} is not as ros_adds wrote it ({error!r:.100}). A spreadsheet "
                "may have saved over it; restore it or score the recording again."
            ) from error

    def settings(self, name: str) -> Json:
        config = self.summary["config"]
        return dict(config[name] if config.get("objects") else config)

    def outcomes(self, name: str) -> Series:
        """Whether each of the object's judged frames is correct, by its deciding metric."""
        figures = self.summary["objects"][name]
        metric = figures["metric"]
        return self.frames[name].series(METRICS[metric].column, figures["thresholds"][metric])

    def _read_frames(self, path: Path, names: dict[str, str]) -> dict[str, Frames]:
        numbers: dict[str, array[float]] = defaultdict(lambda: array("d"))
        stamps: dict[str, array[int]] = defaultdict(lambda: array("q"))
        with path.open(encoding="utf-8-sig", newline="") as file:
            # A node that was killed may have left half a line.
            reader = csv.reader(line for line in file if line.endswith(("\n", "\r")))
            header = next(reader, [])
            if header[3:6] != ["status", "correct", "adds_m"]:
                raise ValueError("its header differs")
            width, texts = len(header), defaultdict[str, list[str]](list)
            text_at = header.index("frame_id") if "frame_id" in header else 0
            header = [name for name in header if name != "frame_id"]
            for cells in filter(any, reader):
                if len(cells) != width:
                    raise ValueError(f"line {reader.line_num} has {len(cells)} cells")
                name = names[cells[2]]
                if text_at:
                    texts[name].append(sys.intern(from_text(cells.pop(text_at))))
                stamps[name].append(int(cells[0]))
                numbers[name].extend([float(cell or "nan") for cell in cells[4:]])
                numbers[name].extend((_STATUSES[cells[3]], int(cells[1])))
        titles = [*header[4:], "status", "segment"]
        frames = {}
        for name in names.values():
            table = np.array(numbers[name]).reshape(-1, len(titles))
            own = np.array(stamps[name], np.int64)
            if self.summary.get("live"):  # the node counts some missed frames late
                order = np.lexsort((own, table[:, -1]))
                table, own = table[order], own[order]
                texts[name] = [texts[name][k] for k in order] if text_at else []
            columns = dict(zip(titles, table.T, strict=True))
            frames[name] = Frames(columns, own, np.zeros(len(own)), texts[name])
            if self.is_timed:
                self._place_in_time(frames[name], self.settings(name)["time_offset"])
        return frames

    def _place_in_time(self, frames: Frames, time_offset: float) -> None:
        origins: list[Any] = self.summary.get("origins_ns", [])
        judged, elapsed = frames.having(*JUDGED), 0.0
        for segment in np.unique(frames.columns["segment"]).astype(int):
            own = frames.columns["segment"] == segment
            anchors = (
                frames.stamps[own & judged] if (own & judged).any() else frames.stamps[own][:1]
            )
            if origins:
                origin = origins[min(segment, len(origins) - 1)] - round(time_offset * SECOND)
            else:  # the node knows no start of a bag, so segments follow one another
                origin = int(anchors.min()) - round(elapsed * SECOND)
            frames.seconds[own] = (frames.stamps[own] - origin) / SECOND
            elapsed = (int(anchors.max()) - origin) / SECOND
        if judged.any():  # a wild stamp must not stretch the axis
            first, last = frames.seconds[judged].min(), frames.seconds[judged].max()
            margin = max(last - first, 60)
            frames.seconds[(frames.seconds < first - margin) | (frames.seconds > last + margin)] = (
                np.nan
            )
