"""How often a tracker is lost, how long it holds, and how fast it recovers.

docs/metrics.md has the definitions. Times are the timeline's, and durations nanoseconds.
"""

import heapq
from bisect import insort
from collections import deque
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from ros_adds.timing import SECOND

EPISODES = 5
_SHORTEST = SECOND // 4  # of a loss, and of the recovery that ends it
_DISORDER = 15 * SECOND  # by which the node may count a missed frame late
_RECOVERIES_KEPT = 10_000


class Moment(NamedTuple):
    """One judged frame."""

    time: int
    stamp: int
    is_correct: bool
    take: int  # its bag or segment
    step: int  # the usual time to the next frame; 0 if there is none


class Loss(NamedTuple):
    duration: int
    time: int
    stamp: int


@dataclass
class Tally:
    count: int = 0
    held: int = 0  # the time spent correct
    recoveries: deque[int] = field(default_factory=lambda: deque(maxlen=_RECOVERIES_KEPT))
    longest: Sequence[Loss] = ()
    _last: Moment | None = None
    _lost: Moment | None = None  # at which the open loss began
    _found: Moment | None = None  # since which it has been correct again

    def add(self, moment: Moment) -> None:
        if (last := self._last) and last.take != moment.take:
            self.close()
        elif last and last.is_correct:  # but not for as long as nothing was judged
            gap = moment.time - last.time
            self.held += gap if not last.step or gap <= max(3 * last.step, _SHORTEST) else last.step
        if self._found and moment.time - self._found.time >= _SHORTEST:
            self._end(self._found)
        if not moment.is_correct:
            self._lost, self._found = self._lost or moment, None
        elif self._lost:
            self._found = self._found or moment
        self._last = moment

    def close(self) -> None:
        """Nothing follows in this take."""
        if self._last:
            self._end(self._found or self._last)

    def _end(self, at: Moment) -> None:
        if self._lost and (duration := at.time - self._lost.time) >= _SHORTEST:
            self.count += 1
            self.recoveries += [duration] if at.is_correct else []
            loss = Loss(duration, self._lost.time, self._lost.stamp)
            self.longest = heapq.nlargest(EPISODES, [*self.longest, loss])
        self._lost = self._found = None


class Losses:
    """Of one object."""

    def __init__(self) -> None:
        self.first: int | None = None
        self._tally, self._recent = Tally(), deque[Moment]()

    def add(self, moment: Moment) -> None:
        recent = self._recent
        if recent and moment < recent[-1]:
            insort(recent, moment)
        else:
            recent.append(moment)
        if self.first is None:
            self.first = moment.time
        while recent[-1].time - recent[0].time > _DISORDER:
            self._tally.add(recent.popleft())

    def tally(self) -> Tally:
        """As if the run ended now."""
        tally = copy(self._tally)
        tally.recoveries = copy(tally.recoveries)
        for moment in self._recent:
            tally.add(moment)
        tally.close()
        return tally
