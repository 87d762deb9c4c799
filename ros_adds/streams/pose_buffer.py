"""The recent poses of one moving frame, to look up at any time."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from ros_adds import limits
from ros_adds.geometry import stacks
from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import row, same
from ros_adds.geometry.stacks import Stack
from ros_adds.streams.runs import common, holding
from ros_adds.streams.samples import Samples
from ros_adds.timing import BREAK, NEVER, SECOND, segment_of


class Absent(Enum):
    YET = auto()  # a sample that is still to come may cover the time
    FOR_GOOD = auto()


class PoseBuffer:
    """Times are the timeline's, and may repeat or come out of order. Durations are nanoseconds."""

    def __init__(self, max_gap: int, keep: int, *, is_link: bool = False) -> None:
        self.max_gap, self.keep = max_gap, keep
        self.times: list[int] = []
        self.newest = NEVER  # also of a hidden body
        self.first: int | None = None  # in the newest segment
        self.valid_count = 0
        self.is_too_fast = False
        self._is_link = is_link
        self.revoked: list[tuple[int, int]] = []  # spans in which samples count as hidden
        self._numbers = array("d")  # seven for each pose
        self._frames: list[str] = []
        self._firsts: dict[int, int] = {}  # by segment
        self._lasts: dict[int, int] = {}

    def add(self, samples: Samples) -> None:
        times = samples.times()
        if (newest := max(times)) > self.newest:
            if newest - self.newest > BREAK:
                self._lasts[segment_of(self.newest)] = self.newest
                self._firsts[segment_of(newest)] = self.first = times[0]
            self.newest = newest
        oldest = min(times)
        for start, end in self.revoked:
            if start <= newest and oldest < end:
                samples = samples.hiding([k for k, t in enumerate(times) if start <= t < end])
        span = slice(bisect_left(self.times, oldest), bisect_right(self.times, newest))
        if span.start < span.stop or samples.hidden_or_out_of_order():
            samples = self._samples(span, samples.base) + samples.without(samples.hidden())
            samples = samples.only(np.unique(samples.stamps, return_index=True)[1])
            times = samples.times()
        self.valid_count += len(times) - (span.stop - span.start)
        self.times[span], self._frames[span] = times, samples.frames
        self._numbers[7 * span.start : 7 * span.stop] = array("d", samples.poses.tobytes())

    def revoke(self, start: int, end: int) -> None:
        """Samples in this span count as hidden, also those that a recording has yet to replay."""
        self.revoked.append((start, end))
        self._forget(bisect_left(self.times, start), bisect_left(self.times, end))

    def extent(self, segment: int) -> tuple[int, int] | None:
        """The first and the newest time in that segment."""
        first = self._firsts.get(segment)
        return None if first is None else (first, self._lasts.get(segment, self.newest))

    def at(self, wanted: Sequence[int]) -> tuple[Stack, str] | Absent:
        """For one run: the poses and their frame. Never extrapolated, nor across over `max_gap`."""
        times, frames, count = self.times, self._frames, len(self.times)
        places, outcomes = list[float](), list[str | Absent]()
        for time in wanted:
            index = bisect_left(times, time)
            if index < count and times[index] == time:
                places.append(index)
                outcomes.append(frames[index])
            elif (
                0 < index < count
                and frames[index - 1] == frames[index]
                and ((gap := times[index] - times[index - 1]) <= self.max_gap or self._rests(index))
            ):
                places.append(index - (times[index] - time) / gap)
                outcomes.append(frames[index])
            else:
                may_come = index == count > 0 and self.newest - times[-1] < self.max_gap
                outcomes.append(Absent.YET if may_come or time > self.newest else Absent.FOR_GOOD)
        if isinstance(frame := common(outcomes), Absent):
            return frame
        return stacks.interpolated(self._poses(), places), frame

    def last_time(self, until: int) -> int:
        """Of the newest valid sample that is no later; `NEVER` if there is none."""
        index = bisect_right(self.times, until)
        return self.times[index - 1] if index else NEVER

    def next_time(self, time: int) -> int:
        """After a look-up that failed for good, the next time at which one may not."""
        index = bisect_right(self.times, time)
        return self.times[index] if index < len(self.times) else self.newest + 1

    def frame_over(self, times: Sequence[int]) -> str | None:
        """For one run of a look-up."""
        if not self.times:
            return None
        return holding(self._frames, lambda time: max(bisect_right(self.times, time) - 1, 0), times)

    def prune(self, keep: int | None = None) -> None:
        """Forget old samples, but for the one that opens the kept span."""
        oldest = self.newest - (self.keep if keep is None else keep)
        segment = segment_of(self.newest)
        for ended in sorted(self._firsts, reverse=True):
            if ended < segment and oldest < self._firsts[segment]:
                # The kept span reaches back across the restart, for estimates on their way.
                oldest, segment = oldest - self._firsts[segment] + self._lasts[ended], ended
            elif ended < segment:
                del self._firsts[ended], self._lasts[ended]
        self.revoked = [span for span in self.revoked if span[1] > oldest]
        stale = bisect_right(self.times, oldest) - 1
        excess = len(self.times) - limits.MESSAGE_RATE * (self.keep // SECOND + 1)
        self.is_too_fast |= excess > max(stale, 0)
        if (count := max(stale, excess)) > 0:
            self._forget(0, count)

    def _rests(self, index: int) -> bool:
        """A robot's link need not be sent while it stands still."""
        before, after = (row(self._poses(), each) for each in (index - 1, index))
        gap = self.times[index] - self.times[index - 1]
        return self._is_link and gap < BREAK and same(before, after)

    def _poses(self) -> Floats:
        """A view, which the next change spoils."""
        return np.ndarray((len(self.times), 7), float, self._numbers)

    def _samples(self, span: slice, base: int) -> Samples:
        stamps = np.array([time - base for time in self.times[span]], np.int64)
        return Samples(base, stamps, self._poses()[span].copy(), self._frames[span])

    def _forget(self, start: int, end: int) -> None:
        del self.times[start:end], self._frames[start:end], self._numbers[7 * start : 7 * end]
