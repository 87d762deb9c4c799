"""How old one object's frames and ground truth really are."""

from typing import NamedTuple

from ros_adds.evaluation.rows import Frame
from ros_adds.timing import NEVER, SECOND
from ros_adds.timing.delay import UsualDelay

_TRUTH_SILENCE = SECOND // 4


class Snapshot(NamedTuple):
    """How far one object's streams have come. Times are the timeline's, durations nanoseconds."""

    segment: int
    is_fixed: bool  # the ground truth is given, or on /tf_static, so it has no stamps
    first_truth: int | None  # in the newest segment
    valid_truth: int | None  # the newest at which the body was not hidden
    truth_period: int  # 0 until it is known
    has_jumped: bool  # and it is still open whether that was real
    latest_estimate: int | None
    lone_step: int  # by which the estimator's clock last stepped back by itself
    patience: int  # the silence after which the estimator counts as stopped


class Freshness:
    """`now` is nanoseconds on the gate's clock."""

    def __init__(self, streams: Snapshot) -> None:
        self.streams = streams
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
        return max(_TRUTH_SILENCE, 3 * self.streams.truth_period)

    def truth_has_stopped(self, now: int) -> bool:
        return not self.streams.is_fixed and now - self._arrived > self.truth_patience

    def truth_behind(self) -> float:
        """Seconds by which the newest ground truth came later than usual."""
        return 0.0 if self.streams.is_fixed else self._behind

    def age(self, frame: Frame, now: int) -> float:
        """Seconds since the frame, by whichever witness says most."""
        waited = 0.0 if frame.received is None else (now - frame.received) / SECOND
        fell_behind = self._estimate_delay.age(frame.time, now) / SECOND
        if self.streams.is_fixed:  # which has no stamps to compare with
            return max(fell_behind, waited + max(frame.latency or 0.0, 0.0))
        return max(fell_behind, waited, self._truth_delay.age(frame.time, now) / SECOND)
