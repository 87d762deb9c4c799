"""Tells an object that was taken away from one that was hidden for a moment."""

from bisect import bisect_right
from dataclasses import dataclass
from operator import attrgetter

from ros_adds.evaluation.missed.schedule import Schedule, Span
from ros_adds.evaluation.rows import Frame, Status
from ros_adds.evaluation.target import Target
from ros_adds.timing import FOREVER, NEVER, nanoseconds

_KEPT = 1000  # gaps; the frames of older ones are long counted


@dataclass(slots=True)
class _Gap:
    start: int
    end: int
    reported: int = 0  # the time for which the estimator saw the object all the same


class Absences:
    """The gaps in one object's ground truth that are over `max_latency`, or at either end."""

    def __init__(self, target: Target, schedule: Schedule) -> None:
        self._schedule = schedule
        self._body, settings = target.truth.body, target.settings
        self._longest_hiding = nanoseconds(settings.max_latency)
        self._shortest = nanoseconds(settings.miss_after)  # streams never start at one moment
        self._gaps: list[_Gap] = []
        self._seen = NEVER  # the last time up to which the gaps are known
        self._earlier = 0

    @property
    def duration(self) -> int:
        return self._earlier + sum(map(self._duration, self._gaps))

    def follow(self, until: int, *, has_ended: bool) -> None:
        """Look at the ground truth up to that time, before its buffer forgets it."""
        spans = self._schedule.spans()
        for span in (each for each in spans if each.end > self._seen and not self._body.fixed):
            is_over = has_ended or (span is not spans[-1] and span.end <= until)
            seen = self._walk(span.start, min(span.end, until), is_over=is_over)
            if seen > span.start:
                self._seen = max(self._seen, seen)
            if not is_over:
                return

    def excuses(self, frame: Frame) -> bool:
        """Take each frame once it is final."""
        if frame.status != Status.NO_GROUND_TRUTH:
            return False
        index = bisect_right(self._gaps, frame.time, key=attrgetter("start")) - 1
        gap = self._gaps[index] if index >= 0 else None
        if not gap or (frame.time > gap.end and gap.start < self._seen):
            # The frame has waited for `max_latency`, so a gap that is still open is a long one.
            last = self._body.buffer.last_time(FOREVER)
            if not 0 < frame.time - last <= 2 * self._longest_hiding:  # or its stamp is wild
                return frame.lacks_pose and frame.time > last and not self._body.fixed
            gap = self._note(last, frame.time)
        gap.reported += 0 if frame.lacks_pose else self._schedule.step
        return frame.lacks_pose

    def reset(self) -> None:
        self._earlier = -sum(map(self._duration, self._gaps))

    def _walk(self, start: int, limit: int, *, is_over: bool) -> int:
        """Note a span's gaps up to `limit`, and give the time up to which they are known."""
        buffer, seen = self._body.buffer, max(self._seen, start)
        while seen < limit:
            is_watched = seen > start or buffer.last_time(seen) == seen
            within_reach = buffer.last_time(min(seen + self._longest_hiding, limit))
            if is_watched and within_reach > seen:
                seen = within_reach
            elif buffer.last_time(limit) > seen:  # the object comes back
                self._note(seen, back := buffer.next_time(seen))
                seen = back
            else:
                if is_over or not is_watched or limit - seen > self._longest_hiding:
                    self._note(seen, limit)
                return limit if is_over else seen
        return seen

    def _note(self, start: int, end: int) -> _Gap:
        if self._gaps and self._gaps[-1].start == start:
            self._gaps[-1].end = max(self._gaps[-1].end, end)
        else:
            self._gaps.append(_Gap(start, end))
        if len(self._gaps) > _KEPT:
            self._earlier += self._duration(self._gaps.pop(0))
        return self._gaps[-1]

    def _duration(self, gap: _Gap) -> int:
        length = self._schedule.wanted(Span(gap.start, gap.end)) - gap.reported
        return length if length > self._shortest else 0
