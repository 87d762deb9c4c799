"""Turns the frames that were due and did not come into rows, where they had ground truth."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field

from ros_adds.evaluation.conditions import note_truth
from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.rows import Outcome, Row, Status, Withdrawal
from ros_adds.evaluation.target import Target
from ros_adds.streams.lookup import LookupFailure
from ros_adds.timing import NEVER, segment_of, stamp_of
from ros_adds.timing.clock_offset import ClockOffset


@dataclass(slots=True)
class _Silence:
    due: range
    is_excused: bool  # the node dropped its messages
    settled_to: int = NEVER  # frames before this time have their rows
    times: list[int] = field(default_factory=list)  # of the rows that may yet be withdrawn
    rows: list[Row] = field(default_factory=list)


class Silences:
    """Those of one object, by the time at which each began. Times are the timeline's."""

    def __init__(self, target: Target, offset: ClockOffset, view: FieldOfView) -> None:
        self._target, self._offset, self._view = target, offset, view
        self._silences: dict[int, _Silence] = {}
        self._unsettled: set[int] = set()
        self._final_before = NEVER

    @property
    def has_silences(self) -> bool:
        return bool(self._silences)

    def update(self, start: int, due: range, *, is_excused: bool) -> list[Outcome]:
        """Take a new count for one silence, and withdraw the rows that no longer stand."""
        silence = self._silences.get(start)
        if silence is None:
            if due:
                self._silences[start] = _Silence(due, is_excused)
                self._unsettled.add(start)
            return []
        if len(due) == len(silence.due):
            return []
        valid_to = due.stop if due.step == silence.due.step else NEVER
        kept = bisect_left(silence.times, valid_to)
        withdrawn = silence.rows[kept:]
        del silence.times[kept:], silence.rows[kept:]
        silence.due = due
        silence.settled_to = min(silence.settled_to, max(valid_to, self._final_before))
        self._unsettled.add(start)
        return [Withdrawal(row) for row in withdrawn]

    def settle(self, until: int, frame: str | None, *, final: bool) -> list[Outcome]:
        """Rows for the frames before `until`, but for those whose truth may still come."""
        rows: list[Outcome] = []
        for start in sorted(self._unsettled):
            if start >= until:
                break
            silence = self._silences[start]
            rows += self._rows(silence, until, frame, final)
            if not silence.due or silence.settled_to > silence.due[-1]:
                self._unsettled.remove(start)
        return rows

    def forget(self, rows_before: int, silences_before: int) -> None:
        """Earlier rows are final, and silences that began earlier change no more."""
        self._final_before = max(self._final_before, rows_before)
        for start, silence in list(self._silences.items()):
            if start < silences_before:
                del self._silences[start]
                self._unsettled.discard(start)
            elif count := bisect_left(silence.times, rows_before):
                del silence.times[:count], silence.rows[:count]

    def _rows(self, silence: _Silence, until: int, frame: str | None, final: bool) -> Iterator[Row]:
        due, truth, name = silence.due, self._target.truth, self._target.name
        while True:
            time = due.start + max(-((due.start - silence.settled_to) // due.step), 0) * due.step
            if time >= min(due.stop, until):
                return
            pose = truth.at(time, frame)
            silence.settled_to = time + 1
            is_overdue = pose is LookupFailure.TRANSFORM_YET and time < self._final_before
            if isinstance(pose, LookupFailure) and pose.awaits_sample and not (final or is_overdue):
                silence.settled_to = time
                return
            if pose is LookupFailure.TRUTH:
                silence.settled_to = max(truth.next_time(time), time + 1)
            elif pose is LookupFailure.TRUTH_YET:
                silence.settled_to = due.stop
            else:
                if isinstance(pose, LookupFailure):
                    status = Status.NO_TRANSFORM
                elif silence.is_excused:
                    status = Status.OVERLOAD
                else:
                    status = self._view.status_of_absence(time, frame, pose)
                row = Row(
                    self._offset.from_truth(stamp_of(time)),
                    segment_of(time),
                    name,
                    status,
                    silent=True,
                )
                if not isinstance(pose, LookupFailure):
                    note_truth(row, self._target, time, frame, pose)
                silence.times.append(time)
                silence.rows.append(row)
                yield row
