"""The one counter of the frames that an estimator owed and did not send."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from operator import attrgetter

from ros_adds.evaluation.missed.rate import FrameRate
from ros_adds.timing import NEVER, SECOND

_LONGEST_BURST = 1000  # frames
_MEMORY = 5 * SECOND  # in which being early or late for a given rate is forgotten


@dataclass(slots=True)
class _Burst:
    """Frames that came together, or a single one. They make up for the gap before them."""

    times: list[int]
    first: int
    missed: int = 0
    balance: float = 0.0  # frames that are late, or early if negative, for a given rate


class DueFrames:
    """Counts within one segment. Times are the timeline's, and durations nanoseconds.

    A count may change: a silence grows, a late frame fills it, or the rate becomes better known.
    `changes` tells the new count for each silence, by the time at which that began.
    """

    def __init__(self, rate: FrameRate | None, miss_after: int, *, is_given: bool) -> None:
        self.rate = rate
        self.settled_before = NEVER  # silences that began earlier change no more
        self._miss_after, self._is_given = miss_after, is_given
        self._bursts: list[_Burst] = []
        self._began: int | None = None  # from when frames were due
        self._opening: int | None = None  # the key of the silence before the first frame
        self._changes: dict[int, int] = {}

    @property
    def newest(self) -> int | None:
        return self._bursts[-1].times[-1] if self._bursts else None

    def begin(self, time: int) -> None:
        """Frames were due from this time on, even before the first that came."""
        if self._began is None:
            self._began = time
            self._count_opening()

    def add(self, time: int) -> bool:
        """Take a frame that came, in any order. False if it is known, or too old to count."""
        newest = self.newest
        if newest is None or time > newest:
            self._append(time)
            return True
        index = max(bisect_right(self._bursts, time, key=attrgetter("first")) - 1, 0)
        if time < self.settled_before or time in self._bursts[index].times:
            return False
        self._recount(index, time)
        return True

    def set_rate(self, rate: FrameRate) -> None:
        """Count the silences that are not yet forgotten again."""
        self.rate = rate
        self._recount(0)

    def extend(self, horizon: int, patience: int, *, has_ended: bool) -> None:
        """Count the silence since the newest frame, if it is longer than `patience` by now."""
        if self.rate is None:
            return
        if (start := self.newest) is None:
            if self._began is not None and horizon - self._began > patience:
                self._count_opening(horizon + has_ended * self.rate.step)
        elif (gap := horizon - start) > max(patience, self.rate.silence):
            # While it lasts, a frame is not due before one that came now would show it missed.
            due = gap // self.rate.step if has_ended else self.rate.frames_in(gap) - 1
            self._changes[start] = due

    def changes(self) -> dict[int, range]:
        """The times of the missed frames, for each silence that may have changed."""
        if not self._changes:
            return {}
        changes, self._changes = self._changes, {}
        step = self.rate.step if self.rate else 1
        return {
            start: range(start + step, start + step * (count + 1), step)
            for start, count in changes.items()
        }

    def forget(self, before: int) -> None:
        """Earlier counts are final."""
        if count := max(bisect_right(self._bursts, before, key=attrgetter("first")) - 1, 0):
            del self._bursts[:count]
            self._began = self.settled_before = self._bursts[0].first
            self._opening = None

    def _append(self, time: int) -> None:
        bursts, rate = self._bursts, self.rate
        if not bursts:
            bursts.append(_Burst([time], time))
            self._count_opening()
            return
        last = bursts[-1]
        newest = last.times[-1]
        self._changes[newest] = 0
        is_early = rate and time - newest < rate.step * (0.75 if last.missed else 0.25)
        if is_early and len(last.times) < _LONGEST_BURST:
            last.times.append(time)
        else:
            bursts.append(_Burst([time], time))
        if rate and len(bursts) > 1:
            self._count(bursts[-2], bursts[-1], rate)

    def _count(self, before: _Burst, burst: _Burst, rate: FrameRate) -> None:
        start = before.times[-1]
        span, size = burst.times[-1] - start, len(burst.times)
        if self._is_given:
            late = before.balance + span / rate.step - size
            burst.missed = max(math.floor(late + 0.25), 0)
            credit = max(late - burst.missed, -self._miss_after / rate.step)
            burst.balance = credit * math.exp(-min(span, rate.step) / _MEMORY)
        elif burst.first - start >= rate.silence:
            burst.missed = max(rate.frames_in(span) - size, 0)
        self._changes[start] = burst.missed

    def _count_opening(self, until: int | None = None) -> None:
        if self._began is None or self.rate is None:
            return
        if self._bursts:
            until = self._bursts[0].first
        if self._opening is not None:
            self._changes[self._opening] = 0
        if until is not None and until - self._began > max(self._miss_after, self.rate.step):
            self._opening = self._began - self.rate.step
            self._changes[self._opening] = self.rate.frames_in(until - self._began)

    def _recount(self, index: int, *further: int) -> None:
        times = sorted([*further, *(t for burst in self._bursts[index:] for t in burst.times)])
        del self._bursts[index:]
        for time in times:
            self._append(time)
