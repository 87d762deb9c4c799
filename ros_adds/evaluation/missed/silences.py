"""Makes the frames that were due and did not come."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.missed.due import Due
from ros_adds.evaluation.rows import Frame, Sight, Status, Withdrawal
from ros_adds.evaluation.target import Target
from ros_adds.streams.lookup import LookupFailure
from ros_adds.timing import NEVER, nanoseconds, stamp_of
from ros_adds.timing.clock_offset import ClockOffset

_NO_TRUTH = (LookupFailure.TRUTH, LookupFailure.TRUTH_YET)


@dataclass(slots=True)
class _Silence:
    due: Sequence[int]
    settled_to: int = NEVER  # frames before this time are made
    frames: deque[Frame] = field(default_factory=deque)  # that may yet be withdrawn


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
        for start in sorted(self._unsettled):
            if start >= until:
                break
            silence = self._silences[start]
            for time, status, sight in self._outcomes(silence, until, frame_id, may_wait):
                is_excused = start in self._excused and status != Status.NO_GROUND_TRUTH
                stamp = self._offset.from_truth(stamp_of(time))
                status = Status.OVERLOAD if is_excused else status
                frames.append(
                    Frame(self._target.name, time, stamp, status, sight=sight, lacks_pose=True)
                )
                silence.frames.append(frames[-1])
            if not silence.due or silence.settled_to > silence.due[-1]:
                self._unsettled.remove(start)
        return frames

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

    def _outcomes(
        self, silence: _Silence, until: int, frame_id: str | None, may_wait: bool
    ) -> Iterator[tuple[int, Status, Sight]]:
        due, target, buffer = silence.due, self._target, self._target.truth.body.buffer
        while (index := bisect_left(due, silence.settled_to)) < len(due) and due[index] < until:
            pose = target.truth.at(time := due[index], frame_id)
            is_overdue = pose is LookupFailure.TRANSFORM_YET and time < self._final_before
            if (
                isinstance(pose, LookupFailure)
                and pose.awaits_sample
                and may_wait
                and not is_overdue
            ):
                return
            silence.settled_to = time + 1
            if not isinstance(pose, LookupFailure):
                status = self._view.status_of_absence(time, frame_id, pose)
                yield time, status, target.sight(time, frame_id, pose)
            elif pose not in _NO_TRUTH:
                yield time, Status.NO_TRANSFORM, Sight()
            elif time - buffer.last_time(time) <= self._max_latency:
                yield time, Status.NO_GROUND_TRUTH, Sight()
            elif pose is LookupFailure.TRUTH:  # the object is away
                silence.settled_to = max(buffer.next_time(time), time + 1)
            else:
                silence.settled_to = due[-1] + 1
