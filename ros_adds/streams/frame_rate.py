"""A stream's frame period, and the stamps at which its frames were due and did not come."""

from bisect import bisect_left, insort
from collections import deque

from ros_adds.geometry.pose import SECOND

_GAPS_KEPT = 31
_GAPS_NEEDED = 3
_SHORTEST_PERIOD = SECOND // 1000


class Cadence:
    def __init__(self, expected_rate: float | None) -> None:
        self._learns = expected_rate is None
        self._tolerated = 3 if self._learns else 1.5
        self.period = round(min(SECOND / expected_rate, 1e18)) if expected_rate else None
        self._gaps: deque[int] = deque()
        self._sorted_gaps: list[int] = []
        self.restart()

    def restart(self) -> None:
        self.last: int | None = None
        self._counted_to = -(1 << 80)

    def begin(self, stamp: int) -> None:
        """With an expected rate, frames are due from this stamp on, even before the first."""
        if self.last is None and self.period and not self._learns:
            self.last = stamp - self.period

    def advance(self, stamp: int, earliest: int) -> range:
        """Take the next estimate's stamp; give those missed before it, from `earliest` on."""
        due = range(0)
        if self.last is not None:
            gap = stamp - self.last
            if gap <= 0:
                return due
            # The gap is judged by the period from before it, as `overdue` has to.
            learns_first = self._learns and self.period is None
            if learns_first:
                self._learn(gap)
            if self.period and gap > self._tolerated * self.period:
                due = self._due(stamp - self.period // 2, earliest)
            if self._learns and not learns_first:
                self._learn(gap)
        self.last = stamp
        return due

    def overdue(self, horizon: int, miss_after: int, earliest: int) -> range:
        """The frames missed so far in a silence that has lasted until the stamp `horizon`."""
        if self.last is None or not self.period or horizon - self.last <= self.patience(miss_after):
            return range(0)
        return self._due(horizon - self.period // 2, earliest)

    def patience(self, miss_after: int) -> int:
        """The silence after which the stream counts as stopped."""
        return max(miss_after, 3 * (self.period or 0))

    def _due(self, until: int, earliest: int) -> range:
        assert self.last is not None and self.period
        start = max(self.last, self._counted_to) + self.period
        start += max(0, (earliest - start) // self.period) * self.period
        due = range(start, until, self.period)
        if due:
            self._counted_to = due[-1]
        return due

    def _learn(self, gap: int) -> None:
        self._gaps.append(gap)
        insort(self._sorted_gaps, gap)
        if len(self._gaps) > _GAPS_KEPT:
            del self._sorted_gaps[bisect_left(self._sorted_gaps, self._gaps.popleft())]
        if len(self._gaps) >= _GAPS_NEEDED:
            self.period = max(self._sorted_gaps[(len(self._gaps) - 1) // 2], _SHORTEST_PERIOD)
