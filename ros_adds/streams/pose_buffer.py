"""The recent poses of one moving frame, to look up at any time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from enum import Enum, auto

from ros_adds import limits
from ros_adds.geometry.pose import Pose, interpolate, normalised, same
from ros_adds.timing import BREAK, NEVER, SECOND, segment_of

# A time, a pose or None for a hidden body, and the frame that the pose is in.
Sample = tuple[int, Pose | None, str]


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
        self._poses: list[Pose] = []
        self._frames: list[str] = []
        self._firsts: dict[int, int] = {}  # by segment
        self._lasts: dict[int, int] = {}

    def add(self, samples: Iterable[Sample]) -> None:
        times, revoked = self.times, self.revoked
        for time, pose, frame in samples:
            is_newest = time > self.newest
            if is_newest:
                if time - self.newest > BREAK:
                    self._lasts[segment_of(self.newest)] = self.newest
                    self._firsts[segment_of(time)] = self.first = time
                self.newest = time
            if pose is None or (revoked and any(start <= time < end for start, end in revoked)):
                continue
            index = len(times) if is_newest else bisect_left(times, time)
            if is_newest or times[index : index + 1] != [time]:
                times.insert(index, time)
                self._poses.insert(index, pose)
                self._frames.insert(index, frame)
                self.valid_count += 1

    def revoke(self, start: int, end: int) -> None:
        """Samples in this span count as hidden, also those that a recording has yet to replay."""
        self.revoked.append((start, end))
        self._forget(slice(bisect_left(self.times, start), bisect_left(self.times, end)))

    def extent(self, segment: int) -> tuple[int, int] | None:
        """The first and the newest time in that segment."""
        first = self._firsts.get(segment)
        return None if first is None else (first, self._lasts.get(segment, self.newest))

    def at(self, time: int) -> tuple[Pose, str] | Absent:
        """The pose and its frame; never extrapolated, and never across more than `max_gap`."""
        times = self.times
        index = bisect_left(times, time)
        if index < len(times):
            after, frame = self._poses[index], self._frames[index]
            if times[index] == time:
                return normalised(after), frame
            if index and self._frames[index - 1] == frame:
                before, gap = self._poses[index - 1], times[index] - times[index - 1]
                is_resting = self._is_link and gap < BREAK and same(before, after)
                if gap <= self.max_gap or is_resting:
                    return interpolate(before, after, (time - times[index - 1]) / gap), frame
        elif times and self.newest - times[-1] < self.max_gap:
            return Absent.YET
        return Absent.YET if time > self.newest else Absent.FOR_GOOD

    def last_time(self, until: int) -> int:
        """Of the newest valid sample that is no later; `NEVER` if there is none."""
        index = bisect_right(self.times, until)
        return self.times[index - 1] if index else NEVER

    def next_time(self, time: int) -> int:
        """After a look-up that failed for good, the next time at which one may not."""
        index = bisect_right(self.times, time)
        return self.times[index] if index < len(self.times) else self.newest + 1

    def frame_at(self, time: int) -> str | None:
        if not self.times:
            return None
        return self._frames[max(bisect_right(self.times, time) - 1, 0)]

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
            self._forget(slice(count))

    def _forget(self, span: slice) -> None:
        del self.times[span], self._poses[span], self._frames[span]
