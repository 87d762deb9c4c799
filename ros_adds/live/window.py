"""Recall and AUC over a rolling window, in constant time a frame."""

import math
from collections import deque

from ros_adds.geometry.pose import nanoseconds

AUC_RANGE = 0.1
_UNITS = 1 << 40  # the running sum is an integer, so that it cannot drift
_MOST_FRAMES = 1_000_000


class RollingWindow:
    """The frames of the last `seconds` of stamp time, or the last `frames` if that is given."""

    def __init__(self, threshold: float, seconds: float, frames: int | None = None) -> None:
        self._entries: deque[tuple[int, float, int]] = deque()
        self.clear()
        self.configure(threshold, seconds, frames)

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def recall(self) -> float:
        return self.correct / len(self._entries) if self._entries else math.nan

    @property
    def auc(self) -> float:
        return self.area / len(self._entries) if self._entries else math.nan

    @property
    def area(self) -> float:
        return self._area / _UNITS

    def clear(self) -> None:
        self._entries.clear()
        self.correct = self._area = 0
        self._newest = -(1 << 80)

    def configure(self, threshold: float, seconds: float, frames: int | None) -> None:
        """The frames that are in the window are judged again."""
        self._threshold = threshold
        self._span = math.inf if frames else max(nanoseconds(seconds), 1)
        self._most = frames or _MOST_FRAMES
        self.correct = sum(error < threshold for _, error, _ in self._entries)
        self._evict()

    def add(self, stamp: int, error: float = math.inf, adds: float = math.inf) -> None:
        """`error` is the deciding metric's. A missed frame leaves both at infinity."""
        self._newest = max(self._newest, stamp)
        if self._newest - stamp >= self._span:
            return
        area = round((1 - adds / AUC_RANGE) * _UNITS) if adds < AUC_RANGE else 0
        self._entries.append((stamp, error, area))
        self.correct += error < self._threshold
        self._area += area
        self._evict()

    def _evict(self) -> None:
        entries = self._entries
        while entries and (len(entries) > self._most or self._newest - entries[0][0] >= self._span):
            _, error, area = entries.popleft()
            self.correct -= error < self._threshold
            self._area -= area
