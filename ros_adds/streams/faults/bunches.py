"""Samples that are stamped on arrival, and arrive in bunches, as over WiFi."""

from collections import deque
from statistics import median_low

import numpy as np

from ros_adds.geometry.matrices import Floats
from ros_adds.streams.faults import EMPTY, Batch
from ros_adds.timing import NEVER, SECOND

_BLOCK, _BLOCK_SPAN = 48, SECOND // 5  # one period is measured over at least this many, this long
_LARGEST_BUNCH = 2000
_CLOSE = SECOND // 4000  # a gap within a bunch, until the period is known
_LATE = 1.25  # periods
_ROUND = SECOND // 100  # equal stamps on multiples of this were rounded, and not delayed
_STOP = 2 * SECOND  # a longer gap says nothing about the period
_NOTICEABLE = SECOND // 500


class BunchSpreader:
    """Spreads each bunch backwards from its last stamp, at the stream's period.

    Only a sample that comes late can open a bunch, so only that one is held back.
    """

    def __init__(self) -> None:
        self.period = 0  # nanoseconds; 0 until it is known
        self.moved = self.largest_move = 0
        self.whole_seconds = 0  # samples that shared such a stamp with another pose
        self.held = EMPTY  # a bunch that may still grow
        self._before_held = NEVER
        self._periods: deque[int] = deque(maxlen=9)
        self._unmeasured = np.empty(0)  # gaps

    def mend(self, new: Batch, *, flush: bool) -> Batch:
        if not (batch := self.held + new):
            return batch
        gaps = batch.gaps(self._before_held)
        self._measure(gaps[len(self.held) :])
        is_close = (gaps >= 0) & (gaps < self._close)
        late = np.flatnonzero(~is_close & (gaps > _LATE * self.period))
        apart = np.append(np.flatnonzero(~is_close), len(batch))
        parts, done, stop = [], 0, len(batch)
        for start, end in zip(late, apart[apart.searchsorted(late, "right")], strict=True):
            if end == len(batch) and end - start < _LARGEST_BUNCH and not flush:
                stop = int(start)
            elif end - start > 1:
                parts += [batch[done:start], self._spread(batch[start:end], gaps[start])]
                done = end
        self.held, self._before_held = (
            batch[stop:],
            batch.times[:stop].max(initial=self._before_held),
        )
        return Batch.joined([*parts, batch[done:stop]])

    @property
    def _close(self) -> int:
        return self.period // 4 if self._periods else max(self.period // 4, _CLOSE)

    def _spread(self, bunch: Batch, lateness: float) -> Batch:
        is_copy = (bunch.times[1:] == bunch.times[:-1]) & (bunch.poses[1:] == bunch.poses[:-1]).all(
            1
        )
        bunch = bunch[np.append(True, ~is_copy)]
        first, last = bunch.times[0], bunch.times[-1]
        if first == last and not last % _ROUND:
            self.whole_seconds += 0 if last % SECOND else len(bunch) - 1
            return bunch[:1]
        spacing = (last - first + int(lateness)) // len(bunch)
        if self._periods:
            spacing = min(spacing, self.period)  # where samples were lost too, the gap stays
        elif spacing > _STOP:  # the stream opens with a bunch, and nothing tells its period
            return bunch[-1:]
        times = last - spacing * np.arange(len(bunch))[::-1].astype(object)
        moves = bunch.times - times
        self.moved += int(np.sum(moves > _NOTICEABLE))
        self.largest_move = max(self.largest_move, moves.max())
        return Batch(times, bunch.poses, bunch.frames)

    def _measure(self, new: Floats) -> None:
        """Only the last sample of a bunch is on time, so a period is measured over whole ones."""
        self._unmeasured = gaps = np.append(self._unmeasured, new[(new >= 0) & (new < _STOP)])
        if self._periods and len(gaps) <= _BLOCK:
            return
        starts = np.flatnonzero(gaps >= self._close)
        if len(gaps) > _LARGEST_BUNCH > _BLOCK * len(starts):  # that is no bunch but its pace
            starts = np.arange(len(gaps))
        if len(starts) < 2:
            return
        elapsed = (np.cumsum(gaps) - gaps)[starts]
        ends = np.maximum(
            starts.searchsorted(starts + _BLOCK), elapsed.searchsorted(elapsed + _BLOCK_SPAN)
        )
        ends = np.minimum(ends, starts.searchsorted(starts + _LARGEST_BUNCH))
        first = 0
        while (last := ends[first]) < len(starts):
            self._periods.append(int(gaps[starts[first] : starts[last]].mean()))
            first = last
        self._unmeasured = gaps[starts[first] :][-10 * _LARGEST_BUNCH :]
        self.period = median_low(self._periods or [int(gaps[starts[0] : starts[-1]].mean())])
