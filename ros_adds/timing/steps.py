"""Steps of one stream's clock that are too small to start a segment. All times are nanoseconds."""

from collections import deque
from collections.abc import Collection, Iterable
from statistics import median_low
from typing import NamedTuple

from ros_adds.timing import BREAK, NEVER, SECOND

_LEAST_FALL, _LEAST_LEAP = SECOND // 25, 3 * SECOND // 20
_STAMPS_FOR_A_FALL = 3
_LAGS_BEFORE, _LAGS_AFTER = 400, 3
_STEPS_KEPT = 100


class Step(NamedTuple):
    before: int  # the last time by the old clock
    after: int  # the first by the new

    @property
    def size(self) -> int:
        """Positive if the clock was set back."""
        return self.before - self.after


class ClockSteps:
    """Unlike messages that are out of order, a clock that was set back takes time to catch up."""

    def __init__(self) -> None:
        self.count, self.recent = 0, deque[Step](maxlen=_STEPS_KEPT)
        self._newest = self._first_delay = NEVER
        self._arrival = 0  # of the newest
        self._behind: list[tuple[int, int]] = []  # times and arrivals in a row, before the newest

    def explains(self, time: int) -> bool:
        """Whether the pose must jump there, since the stream has just caught up with itself."""
        return any(0 <= time - step.before <= _LEAST_LEAP for step in self.recent)

    def note(self, base: int, stamps: Iterable[int], arrivals: Iterable[int | None]) -> None:
        """A time is `base` plus its stamp. A file has no arrivals, but the order of its rows."""
        newest, came, behind = self._newest - base, self._arrival, self._behind
        for stamp, arrival in zip(stamps, arrivals, strict=True):
            if behind or not 0 < stamp - newest <= _LEAST_LEAP:
                self._newest, self._arrival = base + newest, came
                self._weigh(base + stamp, arrival or stamp, stamp - newest)
            if stamp > newest:
                newest, came = stamp, arrival or stamp
        self._newest, self._arrival = base + newest, came

    def _found(self, step: Step) -> None:
        self.count += 1
        self.recent.append(step)

    def _weigh(self, time: int, arrival: int, step: int) -> None:
        behind = self._behind
        if step <= 0:
            if behind and (time < behind[-1][0] or len(behind) > 10_000):
                behind.clear()
            if behind or step < -_LEAST_FALL:
                behind.append((time, arrival))
            return
        if step > BREAK:
            self._first_delay = arrival - time
        elif behind:
            fall = Step(self._newest, behind[0][0])
            has_caught_up = time - behind[-1][0] < fall.size / 2 < arrival - behind[0][1]
            if has_caught_up and len(behind) >= _STAMPS_FOR_A_FALL:
                self._found(fall)
        elif step > _LEAST_LEAP:
            delay = self._arrival - self._newest  # a stream that was on time cannot come sooner
            if (
                abs(delay - self._first_delay) < _LEAST_FALL
                and arrival - time < delay - _LEAST_LEAP
            ):
                self._found(Step(self._newest, time))
        behind.clear()


class LoneStep:
    """Tells from an estimator's lag behind the ground truth whether both clocks took a step."""

    def __init__(self) -> None:
        self.size = 0  # by which the estimator's clock fell behind the ground truth's
        self.since = NEVER
        self._lags: deque[tuple[int, int]] = deque(maxlen=_LAGS_BEFORE)  # with their times
        self._open = Step(NEVER, NEVER)
        self._before: int | None = None
        self._after: list[int] = []

    def note(
        self, lags: Iterable[tuple[int, int]], own: Iterable[Step], truths: Collection[Step]
    ) -> None:
        """Take the estimates' times and lags, and the recent steps of each clock."""
        coming = sorted([step for step in (*own, *truths) if step > self._open], reverse=True)
        for time, lag in lags:
            while coming and time > coming[-1].after and self._lags:
                self._open, self._before, self._after = coming.pop(), self._usual_lag(truths), []
            self._lags.append((time, lag))
            if self._before is not None:
                self._weigh(time, lag, self._before)

    def _usual_lag(self, truths: Collection[Step]) -> int:
        """A slow estimate may have been on its way while the ground truth's clock stepped."""
        return median_low(
            lag + sum(step.size for step in truths if time <= min(step) and max(step) < time + lag)
            for time, lag in self._lags
        )

    def _weigh(self, time: int, lag: int, before: int) -> None:
        if time > (step := self._open).before + step.size:
            self._after.append(lag)
            if len(self._after) == _LAGS_AFTER:
                change, self._before = median_low(self._after) - before, None
                if 0.5 * step.size < abs(change) < 2 * step.size and not self.size:
                    self.size, self.since = change, step.after
