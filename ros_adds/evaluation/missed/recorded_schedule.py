"""Knows all estimates beforehand, so the first frame is counted like the last.

A frame is judged once all that bears on it has been replayed, so frames come in stamp order.
"""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from ros_adds.evaluation.missed.due import Due, Pace
from ros_adds.evaluation.missed.schedule import Schedule, Span, delay_of
from ros_adds.evaluation.pending import Waiting
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.lookup import Body
from ros_adds.streams.plan import EstimatePlan
from ros_adds.timing import stamp_of

_ON_ROWS = 0.95  # of a dataset's estimates carry the stamp of a row
_NEIGHBOURS = 0.2  # of them follow each other row by row


class Take(NamedTuple):
    """One bag or one segment, or several bags that continue each other."""

    whole: Span
    tracked: Span | None  # in which there is ground truth
    wanted: Span  # which is scored


class Overview(NamedTuple):
    """What a recording holds of one source."""

    estimates: Iterable[Estimate]
    takes: Sequence[Take]
    rows: Sequence[int]  # the times of the ground truth in order, if both come from files
    is_fixed: bool  # the ground truth is given or static, and so holds for each whole take
    is_indexed: bool  # its frames have no stamps, so no rate either
    lookahead: int  # by which the replay runs ahead of the frames that are judged


class RecordedSchedule(Schedule):
    sees_whole_run = True

    def __init__(self, plan: EstimatePlan, truths: list[Body], overview: Overview) -> None:
        super().__init__(plan, truths)
        self._lookahead, self._takes = overview.lookahead, overview.takes
        self._starts = [take.whole.start for take in overview.takes]
        tracked = [take.tracked for take in overview.takes if take.tracked]
        self._delays: dict[int, float] = {}  # by the frame's time
        self._lags: dict[int, int | None] = {}
        for each in overview.estimates:
            self._note_example(each)
            is_sound = not each.is_wild or any(start <= each.time <= end for start, end in tracked)
            if is_sound and each.time not in self._delays:
                self._delays[each.time], self._lags[each.time] = delay_of(each), each.lag
        times = sorted(self._delays)
        self._clock_difference = None
        if times and tracked and (times[-1] < tracked[0].start or times[0] > tracked[-1].end):
            self._clock_difference = stamp_of(tracked[0].start) - stamp_of(times[0])
        due: Due = {}
        if overview.is_indexed or (self.given is None and _are_rows(times, overview.rows)):
            due = self._among_rows(times, overview.rows, is_indexed=overview.is_indexed)
        elif self._clock_difference is None:
            due = self._in_takes(times, is_fixed=overview.is_fixed)
        self._due = deque(sorted((start, own) for start, own in due.items() if own))
        self._delays, self._lags = {}, {}

    def admit(self, waiting: Waiting) -> None:
        self._note_example(waiting.estimate)  # again, since TF still holds the time of this one
        if not waiting.estimate.is_wild:
            self.newest_time = waiting.estimate.time

    def due(self, now: int, *, final: bool) -> Due:
        due: Due = {}
        while self._due and (final or self._due[0][0] <= now):
            due.update([self._due.popleft()])
        return due

    def forget(self, present: int) -> int:
        return present - self.max_latency

    def spans(self) -> list[Span]:
        return [take.whole for take in self._takes]

    def take_of(self, time: int) -> int:
        return bisect_right(self._starts, time)

    def wanted(self, span: Span) -> int:
        ends = ((max(span.start, t.wanted.start), min(span.end, t.wanted.end)) for t in self._takes)
        return sum(max(end - start, 0) for start, end in ends)

    def horizon(self, now: int) -> tuple[int, bool]:
        return now - self._lookahead, False

    def clock_difference(self) -> int | None:
        return self._clock_difference

    def _among_rows(self, times: list[int], rows: Sequence[int], *, is_indexed: bool) -> Due:
        self._origin, self.given = "rows", 0 if is_indexed else None
        rows = list(dict.fromkeys(rows))
        if times and rows and not is_indexed:
            step = median_low(b - a for a, b in pairwise(rows))
            self.pace, self._initial_silence = Pace(step, step), max(times[0] - rows[0], 0)
        return {rows[0]: sorted(set(rows).difference(times))} if rows else {}

    def _in_takes(self, times: list[int], *, is_fixed: bool) -> Due:
        """The longest take goes first, and lends its pace to those that show none."""
        due: Due = {}
        by_take = [
            (
                take,
                times[bisect_left(times, take.whole.start) : bisect_right(times, take.whole.end)],
            )
            for take in self._takes
        ]
        for take, own in sorted(by_take, key=lambda each: -len(each[1])):
            if not (extent := take.whole if is_fixed else take.tracked):
                continue
            if own and own[0] == times[0]:
                self._initial_silence = max(own[0] - extent.start, 0)
            if self.given == 0:
                continue
            end = extent.end - self._on_its_way(self._lags[own[-1]] if own else None)
            self._note_silence(max(b - a for a, b in pairwise([extent.start, *own, end])))
            counter = self._counter()
            counter.add_all(own, [self._delays[time] for time in own])
            counter.review()
            counter.begin(extent.start)
            counter.extend(end, self.miss_after, has_ended=True)
            due |= counter.changes()
            self.doubt = self.doubt.plus(counter.doubt(range(*take.wanted)))
            self.pace = self.pace or counter.usual_pace
        return due


def _are_rows(times: Sequence[int], rows: Sequence[int]) -> bool:
    """Whether the estimates answer the rows of a dataset, and do not only share their clock."""
    found = (
        [time for time in times if bisect_left(rows, time) < bisect_right(rows, time)]
        if rows
        else []
    )
    neighbours = sum(rows[bisect_right(rows, a)] == b for a, b in pairwise(found))
    return len(found) >= _ON_ROWS * len(times) and neighbours > _NEIGHBOURS * len(found)
