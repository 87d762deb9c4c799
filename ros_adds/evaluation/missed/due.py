"""Counts the frames that an estimator owed and did not send, at a given or a learned pace."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ros_adds.evaluation.missed.gaps import LONG, read_gaps
from ros_adds.timing import NEVER, SECOND

_LONGEST_BURST = 1000  # frames
_MEMORY = 5 * SECOND  # in which being early or late for a given rate is forgotten
_FRAMES_KEPT = 256  # that are final, to learn the pace from

# The times of the missed frames in each silence, by the time at which that began.
Due = dict[int, Sequence[int]]


class Pace(NamedTuple):
    """Nanoseconds."""

    step: int  # from one due frame to the next
    silence: int  # a gap of this length or more misses frames
    is_sure: bool = True  # False if too few stamps bear it out

    @classmethod
    def of_rate(cls, hertz: float) -> "Pace":
        return cls(step := round(min(SECOND / hertz, 1e18)), round(LONG * step))

    def frames_in(self, gap: int) -> int:
        """How many frames were due in a gap, counting the one that ends it."""
        return round(gap / self.step)


class Doubt(NamedTuple):
    """How many frames the other readings of some gaps would miss."""

    gaps: float = 0
    fewer: float = 0
    more: float = 0

    def plus(self, other: "Doubt") -> "Doubt":
        return Doubt(*(a + b for a, b in zip(self, other, strict=True)))


class DueFrames(ABC):
    """Counts within one segment or bag. Times are the timeline's, and durations nanoseconds.

    A count may change: a silence grows, a late frame fills it, or the pace becomes better known.
    """

    def __init__(self, pace: Pace | None, miss_after: int) -> None:
        self.pace = self.usual_pace = self._first_pace = pace  # the first is the newest frame's
        self.settled_before = NEVER  # silences that began earlier change no more
        self.first: int | None = None
        self.newest: int | None = None
        self._miss_after = miss_after
        self._began: int | None = None  # from when frames were due
        self._opening: int | None = None  # the key of the silence before the first frame
        self._changes: Due = {}

    @abstractmethod
    def add(self, time: int, latency: float) -> None:
        """Take a frame that came, in any order. Its latency may be on any clock, or NaN."""

    @abstractmethod
    def forget(self, before: int) -> None:
        """Earlier counts are final."""

    def add_all(self, times: list[int], latencies: list[float]) -> None:
        """In order, and before any other."""
        for time, latency in zip(times, latencies, strict=True):
            self.add(time, latency)

    def review(self) -> None:  # noqa: B027 (a given pace needs none)
        """Count the gaps that are not yet final again, with all that is known by now."""

    def doubt(self, times: range | None = None) -> Doubt:
        return Doubt()

    def begin(self, time: int) -> None:
        """Frames were due from this time on, even before the first that came."""
        if self._began is None:
            self._began = time
            self._count_opening()

    def extend(self, horizon: int, patience: int, *, has_ended: bool) -> None:
        """Count the silence since the newest frame, if it is longer than `patience` by now."""
        if (pace := self.pace) is None:
            return
        if (start := self.newest) is None:
            if self._began is not None and horizon - self._began > patience:
                self._count_opening(horizon + has_ended * pace.step)
        elif (gap := horizon - start) > max(patience, pace.silence):
            # While it lasts, a frame is not due before one that came now would show it missed.
            due = gap // pace.step if has_ended else pace.frames_in(gap) - 1
            self._note(start, due, pace.step)

    def changes(self) -> Due:
        """For each silence that may have changed since the last call."""
        changes, self._changes = self._changes, {}
        return changes

    def _note(self, start: int, count: int, step: int) -> None:
        self._changes[start] = range(start + step, start + step * (count + 1), step)

    def _count_opening(self, until: int | None = None) -> None:
        if self._began is None or (pace := self._first_pace) is None or self.settled_before > NEVER:
            return
        until = until if self.first is None else self.first
        if self._opening is not None:
            self._changes[self._opening] = ()
        if until is not None and until - self._began > max(self._miss_after, pace.step):
            self._opening = self._began - pace.step
            self._note(self._opening, pace.frames_in(until - self._began), pace.step)


@dataclass(slots=True)
class _Burst:
    """Frames that came together, or a single one. They make up for the gap before them."""

    times: list[int]
    first: int
    missed: int = 0
    balance: float = 0.0  # frames that are late, or early if negative


class AtGivenRate(DueFrames):
    """Misses the frames by which the estimator falls behind. Early ones make up for late ones."""

    def __init__(self, pace: Pace, miss_after: int) -> None:
        super().__init__(pace, miss_after)
        self._step = pace.step
        self._bursts: list[_Burst] = []

    def add(self, time: int, latency: float) -> None:
        times = [time]
        if self.newest is not None and time <= self.newest:
            index = max(bisect_right(self._bursts, time, key=attrgetter("first")) - 1, 0)
            if time < self.settled_before or time in self._bursts[index].times:
                return
            times = sorted([time, *(t for burst in self._bursts[index:] for t in burst.times)])
            del self._bursts[index:]
        for each in times:
            self._append(each)
        self.newest = times[-1]

    def forget(self, before: int) -> None:
        if count := max(bisect_right(self._bursts, before, key=attrgetter("first")) - 1, 0):
            del self._bursts[:count]
            self.settled_before = self._bursts[0].first

    def _append(self, time: int) -> None:
        bursts, step = self._bursts, self._step
        if not bursts:
            bursts.append(_Burst([time], time))
            self.first = time
            self._count_opening()
            return
        last = bursts[-1]
        self._changes[newest := last.times[-1]] = ()
        is_early = time - newest < step * (0.75 if last.missed else 0.25)
        if is_early and time - last.first < step and len(last.times) < _LONGEST_BURST:
            last.times.append(time)
        else:
            bursts.append(_Burst([time], time))
        if len(bursts) > 1:
            before, burst = bursts[-2:]
            span = time - (start := before.times[-1])
            late = before.balance + span / step - len(burst.times)
            burst.missed = max(math.floor(late + 0.25), 0)
            credit = max(late - burst.missed, -self._miss_after / step)
            burst.balance = credit * math.exp(-min(span, step) / _MEMORY)
            self._note(start, burst.missed, step)


class AtLearnedPace(DueFrames):
    """A new gap is counted at the pace so far, until a review has read it with its neighbours."""

    def __init__(self, pace: Pace | None, miss_after: int) -> None:
        super().__init__(pace, miss_after)
        self._times: list[int] = []
        self._latencies: list[float] = []
        self._counts: dict[int, int] = {}  # of the gaps that miss frames, by their start
        self._doubts: dict[int, Doubt] = {}  # likewise
        self._final_doubt = Doubt()
        self._unread, self._is_stale = 0, False

    def add(self, time: int, latency: float) -> None:
        times = self._times
        index = bisect_left(times, time)
        if time < self.settled_before or times[index : index + 1] == [time]:
            return
        times.insert(index, time)
        self._latencies.insert(index, latency)
        self.first, self.newest, self._unread = times[0], times[-1], self._unread + 1
        if not index:
            self._count_opening()
        if pace := self.pace:
            for start, end in pairwise(times[max(index - 1, 0) : index + 2]):
                is_long = end - start >= pace.silence
                self._count(start, pace.frames_in(end - start) - 1 if is_long else 0, pace.step)
                # A frame that comes early makes up for a late one.
                is_early = end - start < pace.step / 2
                self._is_stale |= is_early and times[max(index - 2, 0)] in self._counts
        self._is_stale |= self._unread > len(times) // 4 or pace is None

    def add_all(self, times: list[int], latencies: list[float]) -> None:
        self._times, self._latencies, self._unread = times, latencies, len(times)
        if times:
            self.first, self.newest = times[0], times[-1]

    def changes(self) -> Due:
        if self._is_stale:
            self.review()
        return super().changes()

    def review(self) -> None:
        times, has_news = self._times, self._unread
        self._unread, self._is_stale = 0, False
        if not has_news:
            return
        gaps = np.diff(np.array([time - times[0] for time in times], float))
        if not (reading := read_gaps(gaps, np.array(self._latencies[:-1]))):
            return
        steps, open_from = reading.step, bisect_left(times, self.settled_before)
        middle = int(np.argpartition(steps, len(steps) // 2)[len(steps) // 2])
        self._first_pace, self.usual_pace, self.pace = (
            Pace(round(steps[k]), round(reading.silence[k]), bool(reading.is_sure[k]))
            for k in (0, middle, -1)
        )
        self._count_opening()
        stale, self._doubts = set(self._counts), {}
        for k in (open_from + np.flatnonzero(reading.most[open_from:])).tolist():
            start, missed = times[k], int(reading.missed[k])
            stale.discard(start)
            if missed != self._counts.get(start, 0):
                self._count(start, missed, round(gaps[k] / (missed + 1)))
            self._doubts[start] = Doubt(0, missed - reading.fewest[k], reading.most[k] - missed)
        for start in stale:
            self._count(start, 0, 1)

    def doubt(self, times: range | None = None) -> Doubt:
        """Of the gaps that begin at these times, or of all."""
        times = (
            range(self.settled_before, self._times[-1] if self._times else 0)
            if times is None
            else times
        )
        gaps = bisect_left(self._times, times.stop) - bisect_left(self._times, times.start)
        doubts = (each for start, each in self._doubts.items() if start in times)
        return Doubt(*map(sum, zip(self._final_doubt, Doubt(gaps), *doubts, strict=True)))

    def forget(self, before: int) -> None:
        self._is_stale = True  # so the open gaps are reviewed as often as this is called
        if (index := bisect_right(self._times, before) - 1) <= 0:
            return
        settled = max(self._times[index], self.settled_before)
        self._final_doubt = self.doubt(range(self.settled_before, settled))
        self.settled_before = settled
        self._counts = {start: n for start, n in self._counts.items() if start >= settled}
        old = slice(max(min(index - _FRAMES_KEPT // 4, len(self._times) - _FRAMES_KEPT), 0))
        del self._times[old], self._latencies[old]

    def _count(self, start: int, missed: int, step: int) -> None:
        """Also ends a silence that was counted while it lasted."""
        self._note(start, missed, step)
        if missed:
            self._counts[start] = missed
        else:
            self._counts.pop(start, None)
