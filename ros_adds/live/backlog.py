"""The frames that wait to be scored, and what is left out when they wait too long."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ros_adds.evaluation.aligner import Settled
from ros_adds.evaluation.pairing import Pairing, left_out
from ros_adds.evaluation.rows import Frame, Row, Status, Withdrawal
from ros_adds.timing import SECOND

_LONGEST_WAIT = SECOND // 2
_RECOVERY = 2 * SECOND  # of estimates that were all scored, after which an overload is over
_LONGEST_STEP = SECOND // 5  # a silence says nothing about the load


@dataclass(slots=True)
class _Entry:
    settled: Settled
    queued: int  # nanoseconds on the steady clock
    is_spared: bool = False  # by one shedding, and so by all: else the last objects would starve
    steps: Iterator[list[Frame] | None] | None = None  # of a matching that has begun


class Backlog:
    """It cannot grow without end, whatever the work."""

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
        self._entries = deque()
        for entry in entries:
            owner = _owner(entry.settled)
            if entry.is_spared or owner is None or entry.steps or newest[owner] is entry:
                entry.is_spared = True
                self._entries.append(entry)
            else:
                self._entries += _given_up(entry)

    def give_up(self) -> None:
        """On the oldest frame, if it is costly."""
        if _owner(self._entries[0].settled) is not None:
            self._entries.extendleft(_given_up(self._entries.popleft())[::-1])

    def pop(self) -> Frame | Withdrawal | None:
        """The oldest; None after one search of the matching that is to make it."""
        entry = self._entries[0]
        if not isinstance(entry.settled, Pairing):
            self._entries.popleft()
            return entry.settled
        entry.steps = entry.steps or entry.settled.steps()
        if frames := next(entry.steps):
            self._entries.popleft()
            self._entries.extendleft(_Entry(each, entry.queued, True) for each in frames[::-1])
        return None


class Shedding:
    """A missed frame costs nothing to judge, but keeping them all would pull recall down.

    So they are left out in the same proportion as the estimates of the same overload.
    """

    def __init__(self) -> None:
        self._scored = self._shed = self._missed = self._kept = 0  # in this overload
        self._recovered_for = self._time = 0  # nanoseconds

    def apply(self, row: Row) -> Row:
        """Take each row of one object in turn; a missed one may come back as `overload`."""
        frame, step, self._time = row.frame, row.frame.time - self._time, row.frame.time
        if frame.status == Status.OVERLOAD and not frame.is_silent:
            self._shed, self._recovered_for = self._shed + 1, 0
        elif self._shed and frame.status == Status.SCORED:
            self._scored += 1
            self._recovered_for += min(max(step, 0), _LONGEST_STEP)
            if self._recovered_for > _RECOVERY:
                self._scored = self._shed = self._missed = self._kept = 0
        elif self._shed and frame.status == Status.MISSED:
            self._missed += 1
            if self._kept + 0.5 > self._missed * self._scored / (self._scored + self._shed):
                return Row(frame._replace(status=Status.OVERLOAD), label=row.label)
            self._kept += 1
        return row


def _owner(settled: Settled) -> str | None:
    """The object whose frame it is, if that is costly."""
    if isinstance(settled, Pairing):
        return settled.targets[0].name
    return settled.name if isinstance(settled, Frame) and settled.status == Status.SCORED else None


def _given_up(entry: _Entry) -> list[_Entry]:
    """As `overload`, which takes no time to judge."""
    settled = entry.settled
    if isinstance(settled, Pairing):
        frames = left_out(settled.waiting, settled.targets, Status.OVERLOAD)
    else:
        assert isinstance(settled, Frame)
        frames = [settled._replace(status=Status.OVERLOAD, depth=None)]
    return [_Entry(each, entry.queued, is_spared=True) for each in frames]
