"""Decides whether one object's estimator is healthy, and which of its poses may be grasped on."""

import math
from typing import NamedTuple

import numpy as np

from ros_adds.evaluation.rows import JUDGED, Frame, Row, Status
from ros_adds.evaluation.scoring import Scorer
from ros_adds.evaluation.target import Target
from ros_adds.geometry.matrices import lengths, matrix, placed
from ros_adds.geometry.pose import apart, relative
from ros_adds.live.freshness import Freshness, Snapshot
from ros_adds.live.window import RollingWindow
from ros_adds.streams.lookup import LookupFailure
from ros_adds.timing import NEVER, SECOND, segment_of

_FRESH = SECOND // 5  # for this long, a frame speaks for the object wherever that goes
_STREAMING_GAP = SECOND // 4  # if it came this soon after the last, so that the next will too
_POINTS_COMPARED = 200


class _Newest(NamedTuple):
    """The newest frame that came."""

    time: int = NEVER
    judged_at: int = NEVER
    age: float = 0.0  # seconds, by then
    error: float = math.inf  # in the deciding metric; infinite once a later frame was missed
    is_streaming: bool = False


class Gate:
    """`now` is nanoseconds on the gate's clock, which runs on when simulated time stands still."""

    def __init__(self, target: Target, scorer: Scorer, streams: Snapshot) -> None:
        self._target, self._scorer, self._freshness = target, scorer, Freshness(streams)
        self._is_on_request = target.settings.expected_rate == 0
        points = target.model.points
        self._points = np.random.default_rng(0).permutation(points)[:_POINTS_COMPARED]
        settings = scorer.settings
        self.window = RollingWindow(scorer.threshold, settings.window, settings.window_frames)
        self._streak, self._newest = 0, _Newest()

    def reconfigure(self, scorer: Scorer) -> None:
        self._scorer, settings = scorer, scorer.settings
        self.window.configure(scorer.threshold, settings.window, settings.window_frames)

    def reset(self) -> None:
        self.window.clear()
        self._freshness.reset()
        self._streak, self._newest = 0, _Newest()

    def observe(self, streams: Snapshot, now: int, *, is_exact: bool) -> None:
        self._freshness.observe(streams, now, is_exact=is_exact)
        if self._freshness.truth_has_stopped(now):
            self._streak = 0

    def add(self, row: Row, now: int) -> None:
        """Take a row that was scored or missed, also one that load has since shed."""
        frame, last = row.frame, self._newest
        error = row.errors.get(self._scorer.deciding, math.inf)
        if frame.status in JUDGED:
            self.window.add(frame.segment, frame.stamp, error, row.errors.get("adds_m", math.inf))
        if frame.time < last.time or (frame.time == last.time and not self._is_on_request):
            return
        if frame.is_silent:
            self._newest = last._replace(error=error)
            return
        if self._frames_have_stopped(now):
            self._streak = 0
        is_streaming = not self._is_on_request and frame.time - last.time <= _STREAMING_GAP
        age = self._freshness.age(frame, now)
        self._newest = _Newest(frame.time, now, age, error, is_streaming)
        self._streak = self._streak + 1 if age <= self._scorer.settings.max_age else 0

    def withdraw(self, frame: Frame) -> None:
        if frame.status == Status.MISSED:
            self.window.withdraw(frame.segment, frame.stamp)
        if not frame.is_silent and frame.time == self._newest.time:
            # The list which has the object then counts as new.
            self._newest = self._newest._replace(time=frame.time - 1)

    def verifies(self, row: Row, now: int) -> bool:
        """Whether the row's estimate is correct, and still says where the object is."""
        frame = row.frame
        if not row.correct or self._freshness.age(frame, now) > self._scorer.settings.max_age:
            return False
        return not (self._is_on_request and (self._truth_fault(now) or self._has_moved(frame.time)))

    def closed_reason(self, now: int) -> str | None:
        """Why the gate is closed, or None if it is open."""
        settings = self._scorer.settings
        if fault := self._truth_fault(now):
            return fault
        if self._frames_have_stopped(now):
            return "no new frame is being judged"
        if self._newest.age > settings.max_age:
            return f"the newest frame was {_in_words(self._newest.age)} old, over max_age"
        if not self._newest.error < self._scorer.threshold:
            return "the newest frame is not correct"
        if not self.window.recall >= settings.min_recall:
            return f"rolling recall {self.window.recall:.2f} is below min_recall"
        if self._streak < settings.min_frames:
            return f"only {self._streak} of min_frames frames are judged"
        is_fresh = self._newest.is_streaming and now - self._newest.judged_at <= _FRESH
        if not is_fresh and self._has_moved(self._newest.time):
            return "the object has moved since the newest frame"
        return None

    def newest_error(self, now: int) -> float | None:
        """In the deciding metric; None if the newest frame was missed, or is no longer new."""
        return (
            None
            if self._newest.error == math.inf or self._frames_have_stopped(now)
            else self._newest.error
        )

    def _truth_fault(self, now: int) -> str | None:
        if self._freshness.truth_has_stopped(now):
            return "no valid ground truth is arriving"
        limit = self._scorer.settings.max_age
        if self._is_on_request:  # max_age is for the inference, in which the object must be watched
            limit = min(limit, self._freshness.truth_patience / SECOND)
        if (behind := self._freshness.truth_behind()) > limit:
            return (
                f"the ground truth is {_in_words(behind)} later than usual; if it is simulated or "
                "replayed, set use_sim_time"
            )
        return None

    def _frames_have_stopped(self, now: int) -> bool:
        has_restarted = segment_of(self._newest.time) != self._freshness.streams.segment
        return has_restarted or now - self._newest.judged_at > self._freshness.streams.patience

    def _has_moved(self, time: int) -> bool:
        """Whether the model's points have since moved by the threshold, on average."""
        target = self._target
        then, present = target.truth.in_own_frame(time), target.truth.latest()
        if isinstance(then, LookupFailure) or present is None or self._freshness.streams.has_jumped:
            return True
        step = apart(then, present)
        if step.metres + step.radians * target.model.reach < self._scorer.threshold_m:
            return False
        moved = placed(matrix(relative(then, present)), self._points) - self._points
        return bool(lengths(moved).mean() >= self._scorer.threshold_m)


def _in_words(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < math.inf else "an unknown time"
