"""Reads a result folder back."""

from pathlib import Path

import numpy as np

from ros_adds.errors import InputError
from ros_adds.evaluation.findings.history import Series
from ros_adds.evaluation.readings import scales
from ros_adds.evaluation.rows import JUDGED
from ros_adds.formats.files import json_file
from ros_adds.formats.migrations import (
    columns_added_after,
    fill_summary,
    settings_added_after,
)
from ros_adds.formats.results.frames import Frames, FrameTable
from ros_adds.formats.results.frames_file import read_frames, spoilt
from ros_adds.formats.results.ownership import DRAWING, FRAMES, SUMMARY
from ros_adds.formats.results.schema import FORMAT_VERSION, Drawing, StoredSettings, Summary
from ros_adds.metrics.table import METRICS
from ros_adds.timing import SECOND, nanoseconds
from ros_adds.timing.clock_offset import ClockOffset


class Run:
    def __init__(self, label: str, folder: Path, table: FrameTable | None = None) -> None:
        """Whoever has just written the folder has its `table`, which spares reading that."""
        self.label, self.folder = label, folder
        with json_file(folder / SUMMARY, "the summary of a result folder") as summary:
            if summary["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder} was written by a newer ros_adds. Upgrade to read it.")
            fill_summary(summary)
            self.summary: Summary = summary
            self.is_live = bool(summary.get("live"))
            self.is_timed = "ar_mssd" not in summary["overall"]
            names = list(summary["objects"])
        self.drawings: dict[str, Drawing] = {}
        if (folder / DRAWING).is_file():  # a node that was killed early has written none
            with json_file(folder / DRAWING, "the drawing of a result folder") as drawings:
                self.drawings = dict(drawings)
        self.table = table or read_frames(folder / FRAMES, may_be_cut=not summary.get("complete"))
        if unknown := set(self.table.names) - set(names):
            raise spoilt(folder / FRAMES, KeyError(unknown.pop()))
        self.frames = {name: self._frames_of(name) for name in names}
        try:
            for name, frames in self.frames.items() if self.is_timed else ():
                self._place_in_time(frames, self.clock_offset(name))
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise spoilt(folder / SUMMARY, error) from error

    def settings(self, name: str) -> StoredSettings:
        config = self.summary["config"]
        own = config[name] if config.get("objects") else config
        return {**settings_added_after(self.summary["format_version"]), **own}

    def clock_offset(self, name: str) -> ClockOffset:
        settings = self.settings(name)
        offset, reference = (nanoseconds(settings[k]) for k in ("time_offset", "time_reference"))
        return ClockOffset(offset, settings["time_drift"], reference)

    def criterion(self, name: str) -> dict[str, object]:
        """What makes a frame of the object correct. Only runs that agree in it can be compared."""
        figures = self.summary["objects"][name]
        return {
            "first metric": figures["metric"],
            "threshold": float(f"{figures['thresholds'][figures['metric']]:.6g}"),
            "number of model points": figures["points"],
            # ADD-S and ADD do not use it.
            "symmetry": figures["metric"] in ("adds", "add") or self.settings(name)["symmetry"],
            "tolerance": figures["metric"] != "grasp" or self.grasp_rule(name),
        }

    def grasp_rule(self, name: str) -> list[object] | None:
        """None for the default one."""
        own = self.settings(name)
        keys = ("tolerance", "tolerance_centre", "grasp_pose")
        return [own[key] for key in keys] if own["tolerance"] else None

    def graspable(self, name: str) -> Series:
        inside = self.series(name, "grasp_error", 1.0)
        return inside._replace(values=inside.values * self.outcomes(name).values)

    def outcomes(self, name: str) -> Series:
        """Whether each of the object's judged frames is correct, by its deciding metric."""
        figures = self.summary["objects"][name]
        metric = figures["metric"]
        return self.series(name, METRICS[metric].column, figures["thresholds"][metric])

    def series(self, name: str, column: str, threshold: float | None = None) -> Series:
        """As `Frames.series`, with the readings that the stamps allow."""
        counted = self.frames[name].series(column, threshold)
        return counted._replace(scales=scales(self.summary["objects"][name]))

    def _frames_of(self, name: str) -> Frames:
        # The node counts some missed frames late, and a user may have sorted the file.
        frames = self.table.frames_of(name, by_stamp=self.is_timed)
        for column in columns_added_after(self.summary["format_version"]):
            frames.columns.setdefault(column, np.full(len(frames.stamps), np.nan))
        return frames

    def _place_in_time(self, frames: Frames, offset: ClockOffset) -> None:
        origins = self.summary.get("origins_ns", [])
        judged, elapsed = frames.having(*JUDGED), 0.0
        for segment in np.unique(frames.columns["segment"]).astype(int):
            own = frames.columns["segment"] == segment
            stamps = frames.stamps[own]
            anchors = stamps[judged[own]] if judged[own].any() else stamps[:1]
            first, last = (offset.to_truth(int(each)) for each in (anchors.min(), anchors.max()))
            if origins:
                origin = origins[min(segment, len(origins) - 1)]
            else:  # the node knows no start of a bag, so segments follow one another
                origin = first - round(elapsed * SECOND)
            since_first = (stamps - anchors.min()) * (1 + offset.drift)
            frames.seconds[own] = (float(first - origin) + since_first) / SECOND
            elapsed = (last - origin) / SECOND
        if judged.any():  # a wild stamp must not stretch the axis
            low, high = frames.seconds[judged].min(), frames.seconds[judged].max()
            margin = max(high - low, 60)
            frames.seconds[(frames.seconds < low - margin) | (frames.seconds > high + margin)] = (
                np.nan
            )
