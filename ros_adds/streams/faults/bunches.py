"""Samples that are stamped on arrival, and arrive in bunches, as over WiFi."""

from collections import deque
from statistics import median_low

import numpy as np

from ros_adds.compiling import compiled
from ros_adds.geometry.matrices import Floats
from ros_adds.streams.samples import NO_SAMPLES, Samples, Stamps
from ros_adds.timing import SECOND

_BLOCK, _BLOCK_SPAN = 48, SECOND // 5  # one period is measured over at least this many, this long
_LARGEST_BUNCH = 2000
_CLOSE = SECOND // 4000  # a gap within a bunch, until the period is known
_LATE = 1.25  # periods
_ROUND = SECOND // 100  # equal stamps on multiples of this were rounded, and not delayed
_STOP = 2 * SECOND  # a longer gap says nothing about the period
_NOTICEABLE = SECOND // 500
_NO_STAMP = -(2**63)


class BunchSpreader:
    """Spreads each bunch backwards from its last stamp, at the stream's period.

    Only a sample that comes late can open a bunch, so only that one is held back.
    """

    def __init__(self) -> None:
        self.period = 0  # nanoseconds; 0 until it is known
        self.moved = self.largest_move = 0
        self.whole_seconds = 0  # samples that shared such a stamp with another pose
        self.held = NO_SAMPLES  # a bunch that may still grow
        self._before_held = _NO_STAMP  # the newest
        self._periods: deque[int] = deque(maxlen=9)
        self._unmeasured: list[Floats] = []  # gaps

    def mend(self, new: Samples, *, flush: bool) -> Samples:
        if not (batch := self.held + new):
            return batch
        gaps, newest = _gaps(batch.stamps, self._before_held)
        self._measure(gaps[len(self.held) :])
        parts, done, stop = [], 0, len(batch)
        for start, end in _late_bunches(gaps, self._close, _LATE * self.period):
            if end == len(batch) and end - start < _LARGEST_BUNCH and not flush:
                stop, newest = start, int(batch.stamps[:start].max(initial=self._before_held))
            elif end - start > 1:
                parts += [batch[done:start], self._spread(batch[start:end], gaps[start])]
                done = end
        self.held, self._before_held = batch[stop:], newest
        return Samples.joined([*parts, batch[done:stop]])

    def restart(self) -> None:
        """Another segment follows, and nothing is held."""
        self._before_held = _NO_STAMP

    @property
    def _close(self) -> int:
        return self.period // 4 if self._periods else max(self.period // 4, _CLOSE)

    def _spread(self, bunch: Samples, lateness: float) -> Samples:
        is_new = (np.diff(bunch.stamps) != 0) | (bunch.poses[1:] != bunch.poses[:-1]).any(axis=1)
        bunch = bunch.only(np.flatnonzero(np.append(True, is_new)))
        first, last = bunch.stamps.item(0), bunch.stamps.item(-1)
        if first == last and not last % _ROUND:
            self.whole_seconds += 0 if last % SECOND else len(bunch) - 1
            return bunch[:1]
        spacing = (last - first + int(lateness)) // len(bunch)
        if self._periods:
            spacing = min(spacing, self.period)  # where samples were lost too, the gap stays
        elif spacing > _STOP:  # the stream opens with a bunch, and nothing tells its period
            return bunch[-1:]
        stamps = last - spacing * np.arange(len(bunch))[::-1]
        moves = bunch.stamps - stamps
        self.moved += int(np.sum(moves > _NOTICEABLE))
        self.largest_move = max(self.largest_move, int(moves.max()))
        return Samples(bunch.base, stamps, bunch.poses, bunch.frames)

    def _measure(self, new: Floats) -> None:
        self._unmeasured.append(new)
        if self._periods and sum(map(len, self._unmeasured)) <= _BLOCK:
            return
        periods, so_far, rest = _periods(np.concatenate(self._unmeasured), self._close)
        self._periods += periods
        self._unmeasured = [rest[-10 * _LARGEST_BUNCH :]]
        self.period = median_low(self._periods or [so_far or self.period])


@compiled("(i8[::1], i8)")
def _gaps(stamps: Stamps, newest: int) -> tuple[Floats, int]:
    """By which each lies after the newest that came earlier, and the newest of all."""
    gaps = np.empty(len(stamps))
    for k in range(len(stamps)):
        gaps[k] = 1e19 if newest == _NO_STAMP else stamps[k] - newest
        newest = max(newest, stamps[k])
    return gaps, newest


@compiled("(f8[::1], i8, f8)")
def _late_bunches(gaps: Floats, close: int, late: float) -> list[tuple[int, int]]:
    """From each late sample to the end of those that follow closely, if any do or still may."""
    bunches = []
    for start in range(len(gaps)):
        if gaps[start] > late and gaps[start] >= close:
            end = start + 1
            while end < len(gaps) and 0 <= gaps[end] < close:
                end += 1
            if end > start + 1 or end == len(gaps):
                bunches.append((start, end))
    return bunches


@compiled("(f8[::1], i8)")
def _periods(all_gaps: Floats, close: int) -> tuple[list[int], int, Floats]:
    """That of each whole block, the mean of the unfinished one or 0, and the gaps of that one.

    Only the last sample of a bunch is on time, so a block holds whole bunches.
    """
    gaps, count, bunches = np.empty(len(all_gaps)), 0, 0
    for gap in all_gaps:
        if 0 <= gap < _STOP:
            gaps[count], count, bunches = gap, count + 1, bunches + (gap >= close)
    if count > _LARGEST_BUNCH > _BLOCK * bunches:  # that is no bunch but its pace
        close = 0
    periods = []
    so_far, first, span = 0, -1, 0.0
    for k in range(count):
        if gaps[k] >= close:
            so_far = int(span / (k - first)) if first >= 0 else 0
            is_whole = (k - first >= _BLOCK and span >= _BLOCK_SPAN) or k - first >= _LARGEST_BUNCH
            if is_whole and first >= 0:
                periods.append(so_far)
            if is_whole or first < 0:
                first, span = k, 0.0
        span += gaps[k]
    return periods, so_far, gaps[first if so_far else 0 : count]
