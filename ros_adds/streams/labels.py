"""Labels of the task, each of which holds until the next. Stamps are on the estimates' clock."""

from bisect import bisect_right, insort
from collections.abc import Iterable
from operator import itemgetter

from ros_adds.timing import SEGMENT

_MOST = 200_000  # changes that are kept of a topic
_when = itemgetter(0)


class Labels:
    def __init__(self, table: Iterable[tuple[int, str]] = ()) -> None:
        """A table holds in every segment."""
        self._changes = sorted(table, key=_when)
        self._segment = 0 if self._changes else SEGMENT

    def add(self, segment: int, stamp: int, text: str) -> None:
        insort(self._changes, (segment * SEGMENT + stamp, text), key=_when)
        if len(self._changes) > _MOST:
            del self._changes[: _MOST // 10]

    def at(self, segment: int, stamp: int) -> str:
        """Empty before the first."""
        index = bisect_right(self._changes, segment * self._segment + stamp, key=_when)
        return self._changes[index - 1][1] if index else ""
