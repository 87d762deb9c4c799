"""The recent poses of one moving frame, to look up at any stamp."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from ros_adds import limits
from ros_adds.geometry.pose import SECOND, Pose, interpolate, normalised, same


class Absent(Enum):
    YET = auto()  # a sample that is still to come may cover the stamp
    FOR_GOOD = auto()


@dataclass
class Spans:
    """Nanoseconds. Histories share one, so that a change reaches them all."""

    max_gap: int
    rewind: int  # a stamp that falls back further starts time anew
    keep: int


class PoseBuffer:
    """Stamps may repeat, come unordered, or be wild.

    A leap ahead of more than `max_gap` only counts as progress once the next stamp follows it, and
    a fall of more than `rewind` only restarts the history once the next stamp does the same.
    """

    def __init__(self, spans: Spans, *, is_link: bool = False) -> None:
        self.spans = spans
        self.before_restart: Callable[[], None] = lambda: None
        self.too_fast = False
        self._is_link = is_link
        self.clear()

    def clear(self) -> None:
        self.first: int | None = None
        self.newest: int | None = None
        self._latest = 0  # ahead of `newest` while a leap is unconfirmed
        self._steady = False
        self._rewound: tuple[int, Pose | None, str] | None = None
        self.stamps: list[int] = []
        self._samples: list[tuple[Pose, str]] = []

    def restart(self) -> None:
        """Forget all but a stamp that has just rewound back, which belongs to the new time."""
        rewound = self._rewound
        self.clear()
        if rewound is not None:
            self.add(*rewound)

    @property
    def just_begun(self) -> bool:
        return self.first is None or self._latest - self.first < SECOND

    def add(self, stamp: int, pose: Pose | None, frame: str) -> None:
        """`pose` is None for a hidden body: time has passed, but there is no sample."""
        if self._steady and 0 < stamp - self._latest <= self.spans.max_gap:
            self.newest = self._latest = stamp
            if pose is not None:
                self.stamps.append(stamp)
                self._samples.append((pose, frame))
        elif self.newest is not None and stamp < self.newest - self.spans.rewind:
            self._fall(stamp, pose, frame)
        else:
            self._advance(stamp)
            index = bisect_left(self.stamps, stamp)
            if pose is not None and self.stamps[index : index + 1] != [stamp]:
                self.stamps.insert(index, stamp)
                self._samples.insert(index, (pose, frame))

    def at(self, stamp: int) -> tuple[Pose, str] | Absent:
        """The pose and its frame; never extrapolated, and never across more than `max_gap`."""
        stamps, newest = self.stamps, self.newest
        index = bisect_left(stamps, stamp)
        if index < len(stamps):
            after, frame = self._samples[index]
            if stamps[index] == stamp:
                return normalised(after), frame
            if index and self._samples[index - 1][1] == frame:
                before, gap = self._samples[index - 1][0], stamps[index] - stamps[index - 1]
                if gap <= self.spans.max_gap or (self._is_link and same(before, after)):
                    return interpolate(before, after, (stamp - stamps[index - 1]) / gap), frame
        elif stamps and newest is not None and newest - stamps[-1] < self.spans.max_gap:
            return Absent.YET
        return Absent.YET if newest is None or stamp > newest else Absent.FOR_GOOD

    def frame_at(self, stamp: int) -> str | None:
        if not self.stamps:
            return None
        return self._samples[max(bisect_right(self.stamps, stamp) - 1, 0)][1]

    def prune(self, keep: int | None = None) -> None:
        """Forget old samples, but for the one that opens the kept span."""
        if self.newest is None:
            return
        keep = self.spans.keep if keep is None else keep
        stale = bisect_right(self.stamps, self.newest - keep) - 1
        excess = len(self.stamps) - limits.MESSAGE_RATE * (self.spans.keep // SECOND + 1)
        self.too_fast |= excess > max(stale, 0)
        if (count := max(stale, excess)) > 0:
            del self.stamps[:count], self._samples[:count]

    def _fall(self, stamp: int, pose: Pose | None, frame: str) -> None:
        rewound = self._rewound
        if rewound is None or rewound[0] == stamp:
            self._rewound, self._steady = (stamp, pose, frame), False
            return
        self.before_restart()
        self._rewound = rewound
        self.restart()
        self.add(stamp, pose, frame)

    def _advance(self, stamp: int) -> None:
        self._rewound = None
        if self.newest is None:
            self.first = self.newest = self._latest = stamp
        if self._latest > self.newest and stamp != self._latest:
            if stamp < self._latest - self.spans.max_gap:  # the leap was one wild stamp
                if self.stamps[-1:] == [self._latest]:
                    del self.stamps[-1], self._samples[-1]
                self._latest = self.newest
            elif self.first == self.newest and self._latest - self.newest > self.spans.rewind:
                self.first = self._latest  # the very first stamp was the wild one
            self.newest = self._latest
        if stamp > self._latest:
            if stamp - self._latest <= self.spans.max_gap:
                self.newest = stamp
            self._latest = stamp
        self._steady = self.newest == self._latest
