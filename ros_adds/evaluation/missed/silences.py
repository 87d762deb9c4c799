"""Makes the frames that were due and did not come, where they had ground truth."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.rows import Frame, Sight, Status, Withdrawal
from ros_adds.evaluation.target import Target
from ros_adds.streams.lookup import LookupFailure
from ros_adds.timing import NEVER, stamp_of
from ros_adds.timing.clock_offset import ClockOffset

_time = attrgetter("time")


@dataclass(slots=True)
class _Silence:
    due: range
    is_excused: bool  # the node dropped its messages
    settled_to: int = NEVER  # frames before this time are made
    frames: list[Frame] = field(default_factory=list)  # that may yet be withdrawn


class Silences:
    """Those of one object, by the time at which each began. Times are the timeline's."""

    def __init__(self, target: Target, offset: ClockOffset, view: FieldOfView) -> None:
        self._target, self._offset, self._view = target, offset, view
        self._silences: dict[int, _Silence] = {}
        self._unsettled: set[int] = set()
        self._final_before = NEVER

    def update(self, start: int, due: range, *, is_excused: bool) -> list[Withdrawal]:
        """Take a new count for one silence, and withdraw the frames that no longer stand."""
        silence = self._silences.get(start)
        if silence is None:
            if due:
                self._silences[start] = _Silence(due, is_excused)
                self._unsettled.add(start)
            return []
        if len(due) == len(silence.due):
            return []
        valid_to = due.stop if due.step == silence.due.step else NEVER
        kept = bisect_left(silence.frames, valid_to, key=_time)
        withdrawn = silence.frames[kept:]
        del silence.frames[kept:]
        silence.due = due
        silence.settled_to = min(silence.settled_to, max(valid_to, self._final_before))
        self._unsettled.add(start)
        return [Withdrawal(each) for each in withdrawn]

    def settle(self, until: int, frame_id: str | None, *, final: bool) -> list[Frame]:
        """The frames before `until`, but for those whose truth may still come."""
        frames: list[Frame] = []
        for start in sorted(self._unsettled):
            if start >= until:
                break
            silence = self._silences[start]
            frames += self._frames(silence, until, frame_id, final)
            if not silence.due or silence.settled_to > silence.due[-1]:
                self._unsettled.remove(start)
        return frames

    def forget(self, frames_before: int, silences_before: int) -> None:
        """Earlier frames are final, and silences that began earlier change no more."""
        self._final_before = max(self._final_before, frames_before)
        for start, silence in list(self._silences.items()):
            if start < silences_before:
                del self._silences[start]
                self._unsettled.discard(start)
            elif count := bisect_left(silence.frames, frames_before, key=_time):
                del silence.frames[:count]

    def _frames(
        self, silence: _Silence, until: int, frame_id: str | None, final: bool
    ) -> Iterator[Frame]:
        due, truth, name = silence.due, self._target.truth, self._target.name
        while True:
            time = due.start + max(-((due.start - silence.settled_to) // due.step), 0) * due.step
            if time >= min(due.stop, until):
                return
            pose = truth.at(time, frame_id)
            silence.settled_to = time + 1
            is_overdue = pose is LookupFailure.TRANSFORM_YET and time < self._final_before
            if isinstance(pose, LookupFailure) and pose.awaits_sample and not (final or is_overdue):
                silence.settled_to = time
                return
            if pose is LookupFailure.TRUTH:
                silence.settled_to = max(truth.body.buffer.next_time(time), time + 1)
            elif pose is LookupFailure.TRUTH_YET:
                silence.settled_to = due.stop
            else:
                status, sight = Status.NO_TRANSFORM, Sight()
                if not isinstance(pose, LookupFailure):
                    sight = self._target.sight(time, frame_id, pose)
                    absence = self._view.status_of_absence(time, frame_id, pose)
                    status = Status.OVERLOAD if silence.is_excused else absence
                stamp = self._offset.from_truth(stamp_of(time))
                silence.frames.append(Frame(name, time, stamp, status, sight=sight))
                yield silence.frames[-1]
