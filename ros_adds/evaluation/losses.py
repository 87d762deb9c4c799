"""How often a tracker is lost, how long it holds, and how fast it recovers.

docs/metrics.md has the definitions. Times are the timeline's, and durations nanoseconds.
"""

import heapq
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from operator import attrgetter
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

    def add(self, moments: Iterable[Moment]) -> list[Loss]:
        """Gives the losses that they end."""
        ended = []
        for moment in moments:
            if (last := self._last) and last.take != moment.take:
                ended += self.close()
            elif last and last.is_correct:  # but not for as long as nothing was judged
                gap = moment.time - last.time
                is_steady = gap <= _SHORTEST or gap <= 3 * last.step or not last.step
                self.held += gap if is_steady else last.step
            if self._found and moment.time - self._found.time >= _SHORTEST:
                ended += self._end(self._found)
            if not moment.is_correct:
                self._lost, self._found = self._lost or moment, None
            elif self._lost:
                self._found = self._found or moment
            self._last = moment
        return ended

    def close(self) -> list[Loss]:
        """Nothing follows in this take."""
        return self._end(self._found or self._last) if self._last else []

    def _end(self, at: Moment) -> list[Loss]:
        lost, self._lost, self._found = self._lost, None, None
        if not lost or (duration := at.time - lost.time) < _SHORTEST:
            return []
        self.count += 1
        self.recoveries += [duration] if at.is_correct else []
        loss = Loss(duration, lost.time, lost.stamp)
        self.longest = heapq.nlargest(EPISODES, [*self.longest, loss])
        return [loss]


class Losses:
    """Of one object."""

    def __init__(self) -> None:
        self.first: int | None = None
        self._tally, self._recent = Tally(), list[Moment]()

    def add(self, moments: Iterable[Moment]) -> None:
        recent = self._recent
        recent += moments
        if recent:
            recent.sort()
            self.first = recent[0].time if self.first is None else self.first
            final = bisect_left(recent, recent[-1].time - _DISORDER, key=attrgetter("time"))
            self._tally.add(recent[:final])
            del recent[:final]

    def tally(self) -> Tally:
        """As if the run ended now."""
        tally = copy(self._tally)
        tally.recoveries = copy(tally.recoveries)
        tally.add(self._recent)
        tally.close()
        return tally
