"""How old one object's frames and ground truth really are."""

import math
from typing import NamedTuple

from ros_adds.evaluation.rows import Frame
from ros_adds.settings.schema import Settings
from ros_adds.streams.lookup import TRUTH_SILENCE
from ros_adds.timing import NEVER, SECOND, nanoseconds, stamp_of
from ros_adds.timing.clock_offset import ClockOffset
from ros_adds.timing.delay import UsualDelay

_LONGEST_DELAY = 60 * SECOND  # stamps that are further behind the node's clock are on another


class Snapshot(NamedTuple):
    """How far one object's streams have come. Times are the timeline's, durations nanoseconds."""

    segment: int
    is_fixed: bool  # the ground truth is given, or on /tf_static, so it has no stamps
    first_truth: int | None  # in the newest segment
    valid_truth: int | None  # the newest at which the body was not hidden
    truth_period: int  # 0 until it is known
    truth_delay: int | None  # arrival less stamp, of the latest sample
    changed_at: int  # the last time at which the tracker's poses, and the camera's, were changing
    unchanged_for: int  # for how long either of them has repeated one pose
    has_jumped: bool  # and it is still open whether that was real
    latest_estimate: int | None
    lone_step: int  # by which the estimator's clock last stepped back by itself
    patience: int  # the silence after which the estimator counts as stopped
    uncounted: float  # missed frames that another reading of the stamps adds, for each that came


class Freshness:
    """`now` is nanoseconds on the gate's clock."""

    def __init__(self, settings: Settings, streams: Snapshot) -> None:
        self.streams, self._offset = streams, ClockOffset.of(settings)
        self._clock_difference = settings.clock_difference
        self._truth_delay, self._estimate_delay = UsualDelay(), UsualDelay()
        self._arrived = NEVER  # when the newest valid ground truth came
        self._observed = NEVER  # the last time that the queues were emptied
        self._behind = 0.0

    def reset(self) -> None:
        self._truth_delay.forgive_clock_step()
        self._estimate_delay.forgive_clock_step()

    def observe(self, streams: Snapshot, now: int, *, is_exact: bool) -> None:
        """Unless `now` is exact, it says nothing about how late the streams usually are."""
        before, valid = self.streams, streams.valid_truth
        if valid is not None and valid != before.valid_truth:
            # Messages wait in the queue, and came about as far apart as their stamps lie.
            came = self._observed + valid - (before.valid_truth or NEVER)
            self._arrived = min(came, now)
            if is_exact:
                self._truth_delay.observe(valid, now, streams.first_truth)
            self._behind = self._truth_delay.age(valid, self._arrived) / SECOND
        self.streams, self._observed = streams, now
        if streams.lone_step != before.lone_step:
            self._estimate_delay.reset()
        if is_exact and streams.latest_estimate is not None:
            self._estimate_delay.observe(streams.latest_estimate, now)

    @property
    def truth_patience(self) -> int:
        return max(TRUTH_SILENCE, 3 * self.streams.truth_period)

    def truth_has_stopped(self, now: int) -> bool:
        return not self.streams.is_fixed and now - self._arrived > self.truth_patience

    def truth_behind(self) -> float:
        """Seconds by which the newest ground truth came later than usual."""
        return 0.0 if self.streams.is_fixed else self._behind

    def standing_delay(self) -> float:
        """Seconds by which the ground truth is usually late, going by the node's own clock.

        That may be the ground truth's clock or the estimator's. If it is neither, and no difference
        is declared, nothing can be said.
        """
        delay, valid = self.streams.truth_delay, self.streams.valid_truth
        if delay is None or valid is None or self.streams.is_fixed or self._behind == math.inf:
            return 0.0
        delay -= nanoseconds(max(self._behind, 0))
        if self._clock_difference is not None:
            return max(delay / SECOND - self._clock_difference, 0.0)
        on_estimators = delay + stamp_of(valid) - self._offset.from_truth(stamp_of(valid))
        readings = [d for d in (delay, on_estimators) if -TRUTH_SILENCE <= d <= _LONGEST_DELAY]
        return max(min(readings, default=0), 0) / SECOND

    def unseen_for(self, now: int) -> int:
        """The time since the moment that the newest ground truth shows."""
        if (valid := self.streams.valid_truth) is None or self.streams.is_fixed:
            return 0
        since = min(self._truth_delay.age(valid, now), _LONGEST_DELAY)
        return round(since) + nanoseconds(self.standing_delay())

    def age(self, frame: Frame, now: int) -> float:
        """Seconds since the frame, by whichever witness says most."""
        waited = 0.0 if frame.received is None else (now - frame.received) / SECOND
        fell_behind = self._estimate_delay.age(frame.time, now) / SECOND
        if self.streams.is_fixed:  # which has no stamps to compare with
            return max(
                fell_behind,
                waited + max((frame.latency or 0.0) - (self._clock_difference or 0.0), 0.0),
            )
        by_truth = self._truth_delay.age(frame.time, now) / SECOND + self.standing_delay()
        return max(fell_behind, waited, by_truth)
