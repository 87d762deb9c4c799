"""Makes the frames that were due and did not come."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter

from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.missed.due import Due
from ros_adds.evaluation.rows import NO_SIGHT, Frame, Sight, Status, Withdrawal
from ros_adds.evaluation.target import Target
from ros_adds.streams.lookup import LookupFailure
from ros_adds.timing import NEVER, nanoseconds, stamp_of
from ros_adds.timing.clock_offset import ClockOffset

_NO_TRUTH = (LookupFailure.TRUTH, LookupFailure.TRUTH_YET)
_AT_ONCE = 256  # frames of a silence; the rest may lie in a time when the object is away


@dataclass(slots=True)
class _Silence:
    due: Sequence[int]
    settled_to: int = NEVER  # frames before this time are made
    frames: deque[Frame] = field(default_factory=deque)  # that may yet be withdrawn

    @property
    def is_open(self) -> bool:
        return bool(self.due) and self.settled_to <= self.due[-1]

    def upcoming(self, until: int) -> Sequence[int]:
        start = bisect_left(self.due, self.settled_to)
        return self.due[start : min(start + _AT_ONCE, bisect_left(self.due, until))]


class Silences:
    """Those of one object, by the time at which each began. Times are the timeline's."""

    def __init__(self, target: Target, view: FieldOfView) -> None:
        self._target, self._offset, self._view = target, ClockOffset.of(target.settings), view
        self._max_latency = nanoseconds(target.settings.max_latency)
        self._silences: dict[int, _Silence] = {}
        self._unsettled: set[int] = set()
        self._excused: deque[int] = deque(maxlen=100)
        self._final_before = NEVER

    def update(self, due: Due) -> list[Withdrawal]:
        """Take new counts, and withdraw the frames that no longer stand."""
        withdrawn = []
        for start, times in due.items():
            silence = self._silences.get(start)
            if silence is None and times:
                self._silences[start] = _Silence(times)
                self._unsettled.add(start)
            elif silence and len(times) != len(silence.due):
                is_alike = times and silence.due and times[0] == silence.due[0]
                valid_to = times[-1] + 1 if is_alike else NEVER
                while silence.frames and silence.frames[-1].time >= valid_to:
                    withdrawn.append(Withdrawal(silence.frames.pop()))
                silence.due = times
                silence.settled_to = min(silence.settled_to, max(valid_to, self._final_before))
                self._unsettled.add(start)
        return withdrawn

    def settle(self, until: int, frame_id: str | None, *, may_wait: bool) -> list[Frame]:
        """The frames before `until`, but for those whose truth may still come."""
        frames: list[Frame] = []
        if not self._unsettled:
            return frames
        starts = sorted(start for start in self._unsettled if start < until)
        while due := {s: times for s in starts if (times := self._silences[s].upcoming(until))}:
            times = list(chain.from_iterable(due.values()))
            sights = dict(zip(times, self._target.sights(times, frame_id), strict=True))
            starts = []
            for start, own in due.items():
                frames += self._frames(start, own, sights, frame_id, may_wait)
                starts += [start] if self._silences[start].settled_to > own[-1] else []
        self._unsettled = {start for start in self._unsettled if self._silences[start].is_open}
        return sorted(frames, key=attrgetter("time"))

    def excuse(self, start: int) -> None:
        """The node has dropped messages, so the silence from then on is not the estimator's."""
        self._excused.append(start)

    def forget(self, before: int, newest: int | None) -> None:
        """Earlier frames are final. The silence since the `newest` frame may still grow."""
        self._final_before = max(self._final_before, before)
        last = max((start for start in self._silences if start < before), default=NEVER)
        for start, silence in list(self._silences.items()):
            if start < last and start != newest and start not in self._unsettled:
                del self._silences[start]
            while silence.frames and silence.frames[0].time < before:
                silence.frames.popleft()

    def _frames(
        self,
        start: int,
        times: Sequence[int],
        sights: Mapping[int, Sight | LookupFailure],
        frame_id: str | None,
        may_wait: bool,
    ) -> Iterator[Frame]:
        """Of one silence, up to the first whose truth may still come."""
        silence, target, buffer = (
            self._silences[start],
            self._target,
            self._target.truth.body.buffer,
        )
        for time in times:
            if time < silence.settled_to:
                continue
            found, sight = sights[time], NO_SIGHT
            is_overdue = found is LookupFailure.TRANSFORM_YET and time < self._final_before
            if (
                isinstance(found, LookupFailure)
                and found.awaits_sample
                and may_wait
                and not is_overdue
            ):
                return
            silence.settled_to = time + 1
            if isinstance(found, Sight):
                status = self._view.status_of_absence(time, frame_id, found.truth)
                sight, _ = target.with_depth(time, found)
            elif found not in _NO_TRUTH:
                status = Status.NO_TRANSFORM
            elif time - buffer.last_time(time) <= self._max_latency:
                status = Status.NO_GROUND_TRUTH
            else:  # the object is away
                back = (
                    buffer.next_time(time) if found is LookupFailure.TRUTH else silence.due[-1] + 1
                )
                silence.settled_to = max(back, time + 1)
                continue
            if start in self._excused and status != Status.NO_GROUND_TRUTH:
                status = Status.OVERLOAD
            stamp = self._offset.from_truth(stamp_of(time))
            silence.frames.append(
                Frame(target.name, time, stamp, status, sight=sight, lacks_pose=True)
            )
            yield silence.frames[-1]
