"""Samples that are stamped on arrival, and arrive in bunches, as over WiFi."""

from collections import deque
from statistics import median_low

from ros_adds.geometry.pose import Pose
from ros_adds.streams.pose_buffer import SampleSink
from ros_adds.timing import NEVER, SECOND

_BLOCK = 48  # samples over which one period is measured
_LARGEST_BUNCH = 2000
_CLOSE = SECOND // 4000  # a gap within a bunch, until the period is known
_ROUND = SECOND // 100  # equal stamps on multiples of this were rounded, and not delayed
_STOP = 2 * SECOND  # a longer gap says nothing about the period
_NOTICEABLE = SECOND // 500


class BunchSpreader:
    """Spreads each bunch backwards from its last stamp, at the stream's period.

    Only a sample that comes late can open a bunch, so only that one is held back.
    """

    def __init__(self, sink: SampleSink) -> None:
        self.period = 0  # nanoseconds; 0 until it is known
        self.moved = self.largest_move = 0
        self.whole_seconds = 0  # samples that shared such a stamp with another pose
        self.bunch: list[tuple[int, Pose | None, str]] = []
        self._sink = sink
        self._newest = self._before_bunch = NEVER
        self._close, self._late = _CLOSE, 0
        self._count = self._span = 0
        self._has_begun = False
        self._periods: deque[int] = deque(maxlen=9)

    def restart(self) -> None:
        """Another input begins, at whatever time."""
        self._newest = NEVER

    def is_settled(self, time: int) -> bool:
        """Whether it knows the period, holds nothing back, and has seen no later sample."""
        return bool(self._periods) and not self.bunch and time > self._newest

    def add(self, time: int, pose: Pose | None, frame: str) -> None:
        gap = time - self._newest
        if gap <= 0 and (gap < 0 or not self.bunch or pose == self.bunch[-1][1]):
            self._sink(time, pose, frame)  # out of order, or a copy
            return
        if gap >= self._close or len(self.bunch) >= _LARGEST_BUNCH:
            # Only the last sample of a bunch is on time, so the period is measured between those.
            if self._count >= _BLOCK or not self._periods:
                self._measure()
            if self.bunch:
                self.flush()
        if self.bunch or gap > self._late:
            if not self.bunch:
                self._before_bunch = self._newest
            self.bunch.append((time, pose, frame))
        else:
            self._sink(time, pose, frame)
        self._newest = time
        if gap < _STOP:
            self._count += 1
            self._span += gap

    def flush(self) -> None:
        bunch, self.bunch = self.bunch, []
        if not bunch:
            return
        first, last = bunch[0][0], bunch[-1][0]
        if first == last and (len(bunch) == 1 or not last % _ROUND):
            self.whole_seconds += 0 if last % SECOND else len(bunch) - 1
            self._sink(*bunch[0])
            return
        spacing = (last - self._before_bunch) // len(bunch)
        if self._periods:
            spacing = min(spacing, self.period)  # where samples were lost too, the gap stays
        elif spacing > _STOP:  # the stream opens with a bunch, and nothing tells its period
            self._sink(*bunch[-1])
            return
        for behind, (time, pose, frame) in enumerate(bunch, 1 - len(bunch)):
            move = time - (last + behind * spacing)
            self.moved += move > _NOTICEABLE
            self.largest_move = max(self.largest_move, move)
            self._sink(time - move, pose, frame)

    def _measure(self) -> None:
        if not self._has_begun:  # it may have opened in the middle of a bunch
            self._has_begun = self._newest != NEVER
            if len(self.bunch) < _LARGEST_BUNCH:
                self._count = self._span = 0
        if not self._count:
            return
        self.period = self._span // self._count
        self._close = max(self.period // 4, _CLOSE)
        if self._count >= _BLOCK and (
            self._span > SECOND // 5 or self._count >= _LARGEST_BUNCH - 1
        ):
            self._periods.append(self.period)
            self._count = self._span = 0
        if self._periods:
            self.period = median_low(self._periods)
            self._close = self.period // 4
        self._late = self.period * 5 // 4
