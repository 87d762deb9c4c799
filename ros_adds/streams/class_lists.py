"""Tells a topic on which each class has a publisher of its own from one with a single detector.

A single detector's list without the object is a missed frame. Another class's publisher never
looked for the object, so its lists say nothing.
"""

from collections import deque
from itertools import pairwise

from ros_adds.streams.messages import Poses

_SHARED_STAMPS = 3  # one may be a fluke
_LISTS_KEPT = 32
_REGULAR_FRAMES = 8


class ClassLists:
    def __init__(self) -> None:
        self.are_separate = False
        self._recent: deque[tuple[int, bool]] = deque(maxlen=_LISTS_KEPT)  # stamp, has the object
        self._shared_stamps = 0
        self._has_mixed = False

    def add(self, message: Poses, own: int) -> None:
        """`own` is how many of the list's detections are of the object."""
        if self.are_separate or not message.detections or not message.stamp:
            return
        self._has_mixed |= 0 < own < len(message.detections)
        self._shared_stamps += (message.stamp, not own) in self._recent
        self._recent.append((message.stamp, bool(own)))
        if not self._has_mixed:
            self.are_separate = self._shared_stamps >= _SHARED_STAMPS or (
                not own and self._run_independently()
            )

    def _run_independently(self) -> bool:
        """The object's lists are regular by themselves, and others fall anywhere in between."""
        own = [stamp for stamp, has_it in self._recent if has_it][-_REGULAR_FRAMES:]
        if len(own) < _REGULAR_FRAMES:
            return False
        both = sorted(stamp for stamp, _ in self._recent if own[0] <= stamp <= own[-1])
        return len(both) >= len(own) + 3 and _evenness(own) > max(0.6, 1.5 * _evenness(both))


def _evenness(stamps: list[int]) -> float:
    gaps = [later - earlier for earlier, later in pairwise(stamps)]
    return min(gaps) / max(*gaps, 1)
