"""Decides whether one object's estimates are good enough to grasp on."""

import math

from ros_adds.evaluation.aligner import Aligner
from ros_adds.evaluation.rows import JUDGED, Row, Status
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import SECOND, nanoseconds
from ros_adds.live.window import RollingWindow
from ros_adds.streams.timeline import SEGMENT, Timeline


class Gate:
    """Times are nanoseconds on a steady clock, so that it closes when simulated time stops."""

    def __init__(self, target: Target, aligner: Aligner, timeline: Timeline) -> None:
        self._target, self._aligner, self._timeline = target, aligner, timeline
        self._truth_progress = target.truth.progress
        self.window = RollingWindow(target.threshold, target.settings.window)
        self._miss_after = nanoseconds(target.settings.miss_after)
        self._truth_count = 0
        self._truth_arrived = -math.inf
        self.reconfigure()
        self.reset()

    def reconfigure(self) -> None:
        settings = self._target.settings
        self.window.configure(self._target.threshold, settings.window, settings.window_frames)

    def reset(self) -> None:
        self.window.clear()
        self._segment = self._timeline.segment
        self._streak = 0
        self._frame_arrived = self._newest_stamp = -math.inf
        self._newest_error = math.inf
        self._age = 0.0

    def note_truth(self, steady: int) -> None:
        """Call this after feeding messages, with the time at which they came."""
        count = self._truth_progress().valid_count
        if count != self._truth_count:
            if self._truth_stopped(steady):
                self._streak = 0
            self._truth_count, self._truth_arrived = count, steady

    def add(self, row: Row, steady: int) -> None:
        """Take a scored or missed row, settled at the time `steady`."""
        if row.segment > self._segment:
            self.reset()
        if row.segment < self._segment:
            return
        settings = self._target.settings
        error = row.errors.get(self._target.deciding, math.inf)
        if row.status in JUDGED:
            self.window.add(row.segment, row.stamp, error, row.errors.get("adds_m", math.inf))
        if row.silent:
            self._newest_error = math.inf
        elif row.stamp > self._newest_stamp:
            if self._frames_stopped(steady):
                self._streak = 0
            truth_newest = self._truth_progress().newest
            time = row.segment * SEGMENT + row.stamp + self._aligner.stream.offset
            # A fixed frame has no stamps to compare with, so the latency stands in.
            self._age = (
                (row.latency or 0.0) if truth_newest is None else (truth_newest - time) / SECOND
            )
            self._streak += self._age <= settings.max_age
            self._frame_arrived, self._newest_stamp, self._newest_error = steady, row.stamp, error

    def withdraw(self, row: Row) -> None:
        if row.status == Status.MISSED:
            self.window.withdraw(row.segment, row.stamp)
        if not row.silent and row.stamp == self._newest_stamp:
            self._newest_stamp -= 1  # so that the list which has the object counts as new

    def closed_reason(self, steady: int) -> str | None:
        """Why the gate is closed, or None if it is open."""
        settings = self._target.settings
        if self._truth_stopped(steady) and not self._truth_progress().is_fixed:
            return "no valid ground truth is arriving"
        restarted = self._segment != self._timeline.segment
        if restarted or self._frames_stopped(steady):
            return "no new frame is being judged"
        if self._age > settings.max_age:
            return f"the newest frame was {self._age:.2f} s old, over max_age"
        if not self._newest_error < self._target.threshold:
            return "the newest frame is not correct"
        if not self.window.recall >= settings.min_recall:
            return f"rolling recall {self.window.recall:.2f} is below min_recall"
        if self._streak < settings.min_frames:
            return f"only {self._streak} of min_frames frames are judged"
        return None

    def _frames_stopped(self, steady: int) -> bool:
        return steady - self._frame_arrived > self._aligner.missed.patience

    def _truth_stopped(self, steady: int) -> bool:
        silence = steady - self._truth_arrived
        if silence <= self._miss_after:
            return False
        period = self._truth_progress().period
        return silence > 3 * period
