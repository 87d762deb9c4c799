"""Decides whether one object's estimator is healthy, and which of its poses may be grasped on."""

import math

import numpy as np

from ros_adds.evaluation.aligner import Aligner
from ros_adds.evaluation.rows import JUDGED, Row, Status
from ros_adds.evaluation.target import Target
from ros_adds.geometry.matrices import lengths, matrix, placed
from ros_adds.geometry.pose import apart, relative
from ros_adds.live.freshness import Freshness
from ros_adds.live.window import RollingWindow
from ros_adds.streams.lookup import LookupFailure
from ros_adds.timing import NEVER, SECOND, SEGMENT, segment_of
from ros_adds.timing.timeline import Timeline

_FRESH = SECOND // 5  # for this long, a frame speaks for the object wherever that goes
_STREAMING_GAP = SECOND // 4  # if it came this soon after the last, so that the next will too
_POINTS_COMPARED = 200


class Gate:
    """`now` is nanoseconds on the gate's clock, which runs on when simulated time stands still."""

    def __init__(self, target: Target, aligner: Aligner, timeline: Timeline) -> None:
        self._target, self._aligner, self._timeline = target, aligner, timeline
        self._freshness = Freshness(target.truth, aligner)
        self._is_on_request = target.settings.expected_rate == 0
        points = target.model.points
        self._points = np.random.default_rng(0).permutation(points)[:_POINTS_COMPARED]
        self.window = RollingWindow(target.threshold, target.settings.window)
        self.reconfigure()
        self.reset()

    def reconfigure(self) -> None:
        settings = self._target.settings
        self.window.configure(self._target.threshold, settings.window, settings.window_frames)

    def reset(self) -> None:
        self.window.clear()
        self._freshness.reset()
        self._streak, self._is_streaming = 0, False
        # Of the newest frame: its time, when it was judged, its age then in seconds, its error.
        self._time = self._judged_at = NEVER
        self._age, self._error = 0.0, math.inf

    def note_arrivals(self, now: int, *, is_exact: bool = True) -> None:
        """Call this after feeding messages, also if there were none."""
        self._freshness.observe(now, is_exact=is_exact)
        if self._freshness.truth_has_stopped(now):
            self._streak = 0

    def add(self, row: Row, now: int) -> None:
        """Take a row that was scored or missed, also one that load has since shed."""
        error = row.errors.get(self._target.deciding, math.inf)
        if row.status in JUDGED:
            self.window.add(row.segment, row.stamp, error, row.errors.get("adds_m", math.inf))
        time = self._time_of(row)
        if time < self._time or (time == self._time and not self._is_on_request):
            return
        self._error = error
        if row.silent:
            return
        if self._frames_have_stopped(now):
            self._streak = 0
        self._is_streaming = not self._is_on_request and time - self._time <= _STREAMING_GAP
        self._time, self._judged_at = time, now
        self._age = self._freshness.age(time, row, now)
        self._streak = self._streak + 1 if self._age <= self._target.settings.max_age else 0

    def withdraw(self, row: Row) -> None:
        if row.status == Status.MISSED:
            self.window.withdraw(row.segment, row.stamp)
        if not row.silent and self._time_of(row) == self._time:
            self._time -= 1  # so that the list which has the object counts as new

    def verifies(self, row: Row, now: int) -> bool:
        """Whether the row's estimate is correct, and still says where the object is."""
        time = self._time_of(row)
        if not row.correct or self._freshness.age(time, row, now) > self._target.settings.max_age:
            return False
        return not (self._is_on_request and (self._truth_fault(now) or self._has_moved(time)))

    def closed_reason(self, now: int) -> str | None:
        """Why the gate is closed, or None if it is open."""
        settings = self._target.settings
        if fault := self._truth_fault(now):
            return fault
        if self._frames_have_stopped(now):
            return "no new frame is being judged"
        if self._age > settings.max_age:
            return f"the newest frame was {_in_words(self._age)} old, over max_age"
        if not self._error < self._target.threshold:
            return "the newest frame is not correct"
        if not self.window.recall >= settings.min_recall:
            return f"rolling recall {self.window.recall:.2f} is below min_recall"
        if self._streak < settings.min_frames:
            return f"only {self._streak} of min_frames frames are judged"
        is_fresh = self._is_streaming and now - self._judged_at <= _FRESH
        if not is_fresh and self._has_moved(self._time):
            return "the object has moved since the newest frame"
        return None

    def newest_error(self, now: int) -> float | None:
        """In the deciding metric; None if the newest frame was missed, or is no longer new."""
        return None if self._error == math.inf or self._frames_have_stopped(now) else self._error

    def _time_of(self, row: Row) -> int:
        return row.segment * SEGMENT + self._aligner.stream.offset.to_truth(row.stamp)

    def _truth_fault(self, now: int) -> str | None:
        if self._freshness.truth_has_stopped(now):
            return "no valid ground truth is arriving"
        limit = self._target.settings.max_age
        if self._is_on_request:  # max_age is for the inference, in which the object must be watched
            limit = min(limit, self._freshness.truth_patience / SECOND)
        if (behind := self._freshness.truth_behind()) > limit:
            return (
                f"the ground truth is {_in_words(behind)} later than usual; if it is simulated or "
                "replayed, set use_sim_time"
            )
        return None

    def _frames_have_stopped(self, now: int) -> bool:
        has_restarted = segment_of(self._time) != self._timeline.segment
        return has_restarted or now - self._judged_at > self._aligner.missed.patience

    def _has_moved(self, time: int) -> bool:
        """Whether the model's points have since moved by the threshold, on average."""
        target = self._target
        then, present = target.truth.in_own_frame(time), target.truth.present()
        if isinstance(then, LookupFailure) or present is None:
            return True
        step = apart(then, present)
        if step.metres + step.radians * target.model.reach < target.threshold_m:
            return False
        moved = placed(matrix(relative(then, present)), self._points) - self._points
        return bool(lengths(moved).mean() >= target.threshold_m)


def _in_words(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < math.inf else "an unknown time"
