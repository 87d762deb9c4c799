"""The frames that wait to be scored. It cannot grow without end, whatever the work."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ros_adds.evaluation.aligner import Settled
from ros_adds.evaluation.pairing import Pairing, left_out
from ros_adds.evaluation.rows import Outcome, Row, Status
from ros_adds.timing import SECOND

_LONGEST_WAIT = SECOND // 2


@dataclass(slots=True)
class _Entry:
    settled: Settled
    queued: int  # nanoseconds on the steady clock
    is_spared: bool = False  # by one shedding, and so by all: else the last objects would starve
    steps: Iterator[list[Row] | None] | None = None  # of a matching that has begun


class Backlog:
    def __init__(self) -> None:
        self._entries: deque[_Entry] = deque()

    def __len__(self) -> int:
        return len(self._entries)

    def extend(self, settled: Iterable[Settled], steady: int) -> None:
        self._entries.extend([_Entry(each, steady) for each in settled])

    def shed(self, steady: int) -> None:
        """If scoring has fallen behind, give up all but each object's newest frame."""
        entries = self._entries
        if not entries or steady - entries[0].queued <= _LONGEST_WAIT or entries[0].is_spared:
            return
        newest = {_owner(entry.settled): entry for entry in entries}
        for entry in entries:
            owner = _owner(entry.settled)
            entry.is_spared |= owner is None or entry.steps is not None or newest[owner] is entry
        self.give_up(all_of_it=False)

    def give_up(self, *, all_of_it: bool) -> None:
        """Turn frames into `overload`, which takes no time to count."""
        kept: deque[_Entry] = deque()
        for entry in self._entries:
            settled = entry.settled
            if entry.is_spared and not all_of_it:
                kept.append(entry)
            elif isinstance(settled, Pairing):
                rows = left_out(settled.estimate, settled.targets, Status.OVERLOAD)
                kept.extend(_Entry(row, entry.queued, is_spared=True) for row in rows)
            else:
                if isinstance(settled, Row) and settled.status == Status.SCORED:
                    settled.status, settled.view, settled.errors = Status.OVERLOAD, None, {}
                kept.append(_Entry(settled, entry.queued, is_spared=True))
        self._entries = kept

    def pop(self) -> Outcome | None:
        """The oldest row; None after one step of the matching that is to make it."""
        entry = self._entries[0]
        if not isinstance(entry.settled, Pairing):
            self._entries.popleft()
            return entry.settled
        entry.steps = entry.steps or entry.settled.steps()
        if rows := next(entry.steps):
            self._entries.popleft()
            self._entries.extendleft(
                _Entry(row, entry.queued, is_spared=True) for row in rows[::-1]
            )
        return None


def _owner(settled: Settled) -> str | None:
    """The object whose frame it is, if that is costly."""
    if isinstance(settled, Pairing):
        return settled.targets[0].name
    return settled.name if isinstance(settled, Row) and settled.status == Status.SCORED else None
