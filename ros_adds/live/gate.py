"""Decides whether one object's estimator is healthy, and which of its poses may be grasped on."""

import math
from typing import NamedTuple

from ros_adds.evaluation.rows import JUDGED, Frame, Row, Status
from ros_adds.evaluation.scoring import Scorer
from ros_adds.evaluation.target import Target
from ros_adds.evaluation.totals import FLIP_DEGREES, UNCLEAR
from ros_adds.geometry.pose import Pose, compose, displacement
from ros_adds.live.freshness import Freshness, Snapshot
from ros_adds.live.window import RollingWindow
from ros_adds.metrics.table import Grasp
from ros_adds.streams.lookup import LookupFailure
from ros_adds.timing import NEVER, SECOND, segment_of

_FRESH = SECOND // 5  # for this long, a frame speaks for the object wherever that goes
_STREAMING_GAP = SECOND // 4  # if it came this soon after the last, so that the next will too
_LONGEST_DELAY = 0.5  # seconds; later ground truth cannot say where the object is now
_PUNCTUAL = SECOND // 25  # ground truth that is no older stands for the present
_NO_REPEATS = "For a simulator or a true fixture, set drop_repeats to false"
_ASLEEP = f"the tracker repeats one pose exactly, and may have lost the body. {_NO_REPEATS}"
_STUCK = f"the estimator repeats its last pose exactly, and no tracker watches. {_NO_REPEATS}"


class _Newest(NamedTuple):
    """The newest frame that came."""

    time: int = NEVER
    judged_at: int = NEVER
    age: float = 0.0  # seconds, by then
    row: Row | None = None  # None if it had no estimate, or once a later frame was missed
    is_streaming: bool = False
    is_repeat: bool = False  # of the estimate before, to the bit


class Gate:
    """`now` is nanoseconds on the gate's clock, which runs on when simulated time stands still."""

    def __init__(self, target: Target, scorer: Scorer, streams: Snapshot) -> None:
        self._target, self._scorer = target, scorer
        self._freshness = Freshness(settings := scorer.settings, streams)
        self._is_on_request = settings.expected_rate == 0
        self.window = RollingWindow(scorer.threshold, settings.window, settings.window_frames)
        self.held_back: str | None = None  # why the latest correct estimate was
        self._streak, self._newest = 0, _Newest()
        self._last_pose: Pose | None = None

    def verify(self, row: Row, now: int) -> str | None:
        """Why the row's estimate must not be grasped on, or None if it may. Call `add` first."""
        if not row.correct:
            return "it is not correct"
        self.held_back = self._doubt(row, now)
        return self.held_back

    def closed_reason(self, now: int) -> str | None:
        """Why the gate is closed, or None if it is open."""
        settings, newest = self._scorer.settings, self._newest
        # On request, max_age is for the inference, during which the object must be watched.
        if fault := self._truth_fault(now, is_strict=self._is_on_request):
            return fault
        if self._frames_have_stopped(now):
            return "no new frame is being judged"
        if newest.age > settings.max_age:
            return f"the newest frame was {_in_words(newest.age)} old, over max_age"
        if newest.row is None or not newest.row.correct:
            return "the newest frame is not correct"
        if not newest.row.is_graspable:
            return f"the newest frame is not graspable: {self._grasp_fault(newest.row)}"
        if not self.window.recall >= settings.min_recall:
            return f"rolling recall {self.window.recall:.2f} is below min_recall"
        least = self.window.recall / (1 + self._freshness.streams.uncounted)
        if least < min(settings.min_recall, self.window.recall - UNCLEAR):
            return f"by the stamps, rolling recall may be as low as {least:.2f}; set expected_rate"
        if self._streak < settings.min_frames:
            return f"only {self._streak} of min_frames frames are judged"
        if self._is_stuck:
            return _STUCK
        is_fresh = newest.is_streaming and now - newest.judged_at <= _FRESH
        if not is_fresh and self._move_fault(newest.row, now):
            return "the object has moved since the newest frame"
        return None

    def observe(self, streams: Snapshot, now: int, *, is_exact: bool) -> None:
        self._freshness.observe(streams, now, is_exact=is_exact)
        if self._freshness.truth_has_stopped(now):
            self._streak = 0

    def add(self, row: Row, now: int) -> None:
        """Take a row that was scored or missed, also one that load has since shed."""
        frame, last = row.frame, self._newest
        if frame.status in JUDGED:
            errors = (
                row.errors.get(column, math.inf) for column in (self._scorer.deciding, "adds_m")
            )
            self.window.add(frame.segment, frame.stamp, *errors)
        is_repeat = frame.detection is not None and frame.detection.pose == self._last_pose
        self._last_pose = frame.detection.pose if frame.detection else self._last_pose
        if frame.time < last.time or (frame.time == last.time and not self._is_on_request):
            self._newest = last._replace(is_repeat=last.is_repeat or is_repeat)
            return
        if frame.is_silent:
            self._newest = last._replace(row=None)
            return
        if self._frames_have_stopped(now):
            self._streak = 0
        is_streaming = not self._is_on_request and frame.time - last.time <= _STREAMING_GAP
        age, scored = self._freshness.age(frame, now), row if row.errors else None
        self._newest = _Newest(frame.time, now, age, scored, is_streaming, is_repeat)
        self._streak = self._streak + 1 if age <= self._scorer.settings.max_age else 0

    def withdraw(self, frame: Frame) -> None:
        if frame.status == Status.MISSED:
            self.window.withdraw(frame.segment, frame.stamp)
        if not frame.is_silent and frame.time == self._newest.time:
            # The list which has the object then counts as new.
            self._newest = self._newest._replace(time=frame.time - 1)

    def newest_error(self, now: int) -> float | None:
        """In the deciding metric; None if the newest frame was missed, or is no longer new."""
        row = None if self._frames_have_stopped(now) else self._newest.row
        return row.errors[self._scorer.deciding] if row else None

    def reconfigure(self, scorer: Scorer) -> None:
        settings, before, self._scorer = scorer.settings, self._scorer, scorer
        if scorer.deciding == Grasp.column and settings.tolerance is None:
            self.window.scale(before.threshold_m / scorer.threshold_m)
        self.window.configure(scorer.threshold, settings.window, settings.window_frames)
        if self._newest.row:
            self._newest = self._newest._replace(row=scorer.judged_again(self._newest.row))

    def reset(self) -> None:
        self.window.clear()
        self._freshness.reset()
        self._streak, self._newest, self.held_back = 0, _Newest(), None

    def _doubt(self, row: Row, now: int) -> str | None:
        settings, streams = self._scorer.settings, self._freshness.streams
        if not row.is_graspable:
            return self._grasp_fault(row)
        is_for_now = settings.verify_at == "now"
        if fault := self._truth_fault(now, is_strict=is_for_now):
            return fault
        if (age := self._freshness.age(row.frame, now)) > settings.max_age:
            return f"it is {_in_words(age)} old, over max_age"
        if not streams.is_fixed and streams.changed_at < row.frame.time - 3 * streams.truth_period:
            return _ASLEEP
        if self._is_stuck:
            return _STUCK
        return self._move_fault(row, now) if is_for_now else None

    def _grasp_fault(self, row: Row) -> str:
        errors, scorer = row.errors, self._scorer
        turn = f"turned by {errors['rotation_deg']:.0f}°"
        if errors["rotation_deg"] > FLIP_DEGREES:
            return turn
        if scorer.settings.tolerance is None:
            farthest = errors[Grasp.column] * scorer.threshold_m
            return f"{turn}, and its farthest point is {1000 * farthest:.0f} mm off"
        return f"{turn} and {1000 * errors['translation_m']:.0f} mm off, outside the tolerance"

    def _truth_fault(self, now: int, *, is_strict: bool) -> str | None:
        """Only ground truth that is strictly on time can say where the object is now."""
        freshness, limit = self._freshness, self._scorer.settings.max_age
        if freshness.truth_has_stopped(now):
            return "no valid ground truth is arriving"
        if is_strict:
            limit = min(limit, freshness.truth_patience / SECOND)
        if (behind := freshness.truth_behind()) > limit:
            return (
                f"the ground truth is {_in_words(behind)} later than usual; if it is simulated or "
                "replayed, set use_sim_time"
            )
        if (delay := freshness.standing_delay()) > _LONGEST_DELAY:
            known = delay + (self._scorer.settings.clock_difference or 0)
            return (
                f"the ground truth is {delay:.2f} s late by this computer's clock; if the clocks "
                f"differ by that much, synchronise them or set clock_difference to {known:.2f}"
            )
        if delay + behind > _LONGEST_DELAY:
            return f"the ground truth is {_in_words(delay + behind)} late"
        is_asleep = freshness.streams.unchanged_for > freshness.truth_patience
        return _ASLEEP if is_asleep and not freshness.streams.is_fixed else None

    def _move_fault(self, row: Row, now: int) -> str | None:
        move = self._target.truth.move_since(row.frame.time)
        if self._freshness.streams.has_jumped:
            return "the object has jumped since its image was taken"
        if isinstance(move, LookupFailure):
            return "the object was not watched since its image was taken"
        if not self._scorer.still_graspable([row.frame], [row.errors], [move])[0]:
            shift = displacement(move, *self._scorer.model.ball)
            return f"the object has moved by {1000 * shift:.0f} mm since its image was taken"
        if (unseen := self._freshness.unseen_for(now)) > _PUNCTUAL:
            # It may have gone on as it last did.
            truth, newest = self._target.truth, self._freshness.streams.valid_truth or 0
            last = truth.move_since(truth.body.buffer.last_time(newest - unseen))
            further = last if isinstance(last, LookupFailure) else compose(move, last)
            if not self._scorer.still_graspable([row.frame], [row.errors], [further])[0]:
                return f"the object may be moving, and was last seen {unseen / SECOND:.2f} s ago"
        return None

    @property
    def _is_stuck(self) -> bool:
        """With a fixed ground truth, only the estimator can show that the object is still there."""
        is_unwatched = self._freshness.streams.is_fixed and self._scorer.settings.drop_repeats
        return is_unwatched and self._newest.is_repeat

    def _frames_have_stopped(self, now: int) -> bool:
        streams, newest = self._freshness.streams, self._newest
        return (
            segment_of(newest.time) != streams.segment or now - newest.judged_at > streams.patience
        )


def _in_words(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < math.inf else "an unknown time"
