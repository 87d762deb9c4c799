"""Keeps rows out of the totals and the file while one of them may yet be withdrawn."""

from collections import Counter, OrderedDict, defaultdict
from itertools import count

from ros_adds.evaluation.rows import Frame, Row
from ros_adds.evaluation.totals import tallied

_Key = tuple[str, int, bool]


class Provisional:
    """A frame without an estimate may still get one.

    The rows behind it wait too. So the totals and the file always hold a whole stretch of the run,
    and never the successes of a stretch without its failures.
    """

    def __init__(self, patience: int) -> None:
        """`patience` is the nanoseconds for which an estimate may still come."""
        self._patience, self._numbers = patience, count()
        self._rows: OrderedDict[int, tuple[Row, int]] = OrderedDict()  # and from when it is final
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)  # of those, by object
        self._open: dict[_Key, int] = {}  # the numbers of those that may be withdrawn

    def add(self, row: Row, now: int) -> None:
        number, is_open = next(self._numbers), row.frame.is_provisional
        self._rows[number] = row, now + self._patience if is_open else now
        self._tally(row, 1)
        if is_open:
            self._open[_key(row.frame)] = number

    def withdraw(self, frame: Frame) -> None:
        if (number := self._open.pop(_key(frame), None)) is not None:
            self._tally(self._rows.pop(number)[0], -1)

    def release(self, now: int | None) -> list[Row]:
        """The rows that are final by now; all of them for None."""
        released = []
        while self._rows and (now is None or next(iter(self._rows.values()))[1] <= now):
            number, (row, _) = self._rows.popitem(last=False)
            if self._open.get(key := _key(row.frame)) == number:
                del self._open[key]
            self._tally(row, -1)
            released.append(row)
        return released

    def _tally(self, row: Row, change: int) -> None:
        for key in tallied(row):
            self.counts[row.frame.name][key] += change


def _key(frame: Frame) -> _Key:
    return frame.name, frame.time, frame.is_silent
