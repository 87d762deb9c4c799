"""Recall and AUC over a rolling window, in constant time a frame."""

import math
from bisect import bisect_left, insort
from collections import deque
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from ros_adds.metrics.table import AUC_RANGE
from ros_adds.timing import nanoseconds

_UNITS = 1 << 40  # the running sum is an integer, so that it cannot drift
_MOST_FRAMES = 1_000_000
_stamp = itemgetter(0)


class Rolling(NamedTuple):
    recall: float
    auc: float


_Entry = tuple[int, float, int]  # a stamp, its error and its area


class RollingWindow:
    """The frames of the last `seconds` of stamp time, or the last `frames` if that is given."""

    def __init__(self, threshold: float, seconds: float, frames: int | None = None) -> None:
        self._entries: deque[_Entry] = deque()
        self._segment = 0
        self.clear()
        self.configure(threshold, seconds, frames)

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def recall(self) -> float:
        return self.correct / (len(self._entries) or math.nan)

    @property
    def auc(self) -> float:
        return pooled([self]).auc

    def clear(self) -> None:
        self._entries.clear()
        self.correct = self.area = 0
        self._newest = -(1 << 80)

    def configure(self, threshold: float, seconds: float, frames: int | None) -> None:
        """The frames that are in the window are judged again."""
        self._threshold = threshold
        self._span = math.inf if frames else max(nanoseconds(seconds), 1)
        self._most = frames or _MOST_FRAMES
        self.correct = sum(error < threshold for _, error, _ in self._entries)
        self._evict()

    def scale(self, factor: float) -> None:
        """Multiply the errors, whose unit has changed. Call `configure` next."""
        self._entries = deque((stamp, error * factor, area) for stamp, error, area in self._entries)

    def add(
        self, segment: int, stamp: int, error: float = math.inf, adds: float = math.inf
    ) -> None:
        """`error` is the deciding metric's, and `adds` is metres; a missed frame has neither.

        `stamp` is nanoseconds on the estimator's clock. A new segment empties the window.
        """
        if segment > self._segment:
            self.clear()
            self._segment = segment
        if stamp > self._newest:
            self._newest = stamp
        if segment < self._segment or self._newest - stamp >= self._span:
            return
        area = round((1 - adds / AUC_RANGE) * _UNITS) if adds < AUC_RANGE else 0
        if stamp == self._newest:
            self._entries.append((stamp, error, area))
        else:
            insort(self._entries, (stamp, error, area), key=_stamp)
        self.correct += error < self._threshold
        self.area += area
        self._evict()

    def withdraw(self, segment: int, stamp: int) -> None:
        """Take a missed frame out again, if it is still in the window."""
        entries = self._entries
        index = (
            bisect_left(entries, stamp, key=_stamp) if segment == self._segment else len(entries)
        )
        while index < len(entries) and entries[index][0] == stamp:
            if entries[index][1] == math.inf:
                del entries[index]
                return
            index += 1

    def _evict(self) -> None:
        entries, oldest = self._entries, self._newest - self._span
        while entries and (len(entries) > self._most or entries[0][0] <= oldest):
            _, error, area = entries.popleft()
            self.correct -= error < self._threshold
            self.area -= area


def pooled(windows: Sequence[RollingWindow]) -> Rolling:
    """Over the frames of all the windows; NaN if there are none."""
    frames = correct = area = 0
    for window in windows:
        frames, correct, area = frames + len(window), correct + window.correct, area + window.area
    return Rolling(correct / (frames or math.nan), area / _UNITS / (frames or math.nan))
