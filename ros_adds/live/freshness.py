"""How old one object's frames and ground truth really are."""

from ros_adds.evaluation.aligner import Aligner
from ros_adds.evaluation.rows import Row
from ros_adds.streams.lookup import TruthLookup
from ros_adds.timing import NEVER, SECOND
from ros_adds.timing.delay import UsualDelay

_TRUTH_SILENCE = SECOND // 4


class Freshness:
    """`now` is nanoseconds on the gate's clock, and `time` is the timeline's."""

    def __init__(self, truth: TruthLookup, aligner: Aligner) -> None:
        self._truth, self._aligner = truth, aligner
        self._truth_delay, self._estimate_delay = UsualDelay(), UsualDelay()
        self._progress = truth.progress()
        self._arrived = NEVER  # when the newest valid ground truth came
        self._observed = NEVER  # the last time that the queues were emptied
        self._behind = 0.0
        self._lone_step = 0

    def reset(self) -> None:
        self._truth_delay.forgive_clock_step()
        self._estimate_delay.forgive_clock_step()

    def observe(self, now: int, *, is_exact: bool) -> None:
        """Unless `now` is exact, it says nothing about how late the streams usually are."""
        before, progress = self._progress, self._truth.progress()
        if progress.valid is not None and progress.valid != before.valid:
            # Messages wait in the queue, and came about as far apart as their stamps lie.
            came = self._observed + progress.valid - (before.valid or NEVER)
            self._arrived = min(came, now)
            if is_exact:
                self._truth_delay.observe(progress.valid, now, progress.first)
            self._behind = self._truth_delay.age(progress.valid, self._arrived) / SECOND
        self._progress, self._observed = progress, now
        if self._lone_step != (step := self._aligner.stream.lone_step):
            self._lone_step = step
            self._estimate_delay.reset()
        if is_exact and (latest := self._aligner.latest_time) is not None:
            self._estimate_delay.observe(latest, now)

    @property
    def truth_patience(self) -> int:
        return max(_TRUTH_SILENCE, 3 * self._progress.period)

    def truth_has_stopped(self, now: int) -> bool:
        return not self._progress.is_fixed and now - self._arrived > self.truth_patience

    def truth_behind(self) -> float:
        """Seconds by which the newest ground truth came later than usual."""
        return 0.0 if self._progress.is_fixed else self._behind

    def age(self, time: int, row: Row, now: int) -> float:
        """Seconds since the frame, by whichever witness says most."""
        waited = (now - row.received) / SECOND
        fell_behind = self._estimate_delay.age(time, now) / SECOND
        if self._progress.is_fixed:  # which has no stamps to compare with
            return max(fell_behind, waited + max(row.latency or 0.0, 0.0))
        return max(fell_behind, waited, self._truth_delay.age(time, now) / SECOND)
