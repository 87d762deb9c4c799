"""Picks a source's poses out of a message, and notes what else was there."""

from collections import Counter

import numpy as np

from ros_adds.streams.messages import Detection, Poses, Source
from ros_adds.streams.status import NameStatus

_NAMES_KEPT = 50
_CLEAR_MAJORITY = 0.9
_RECENT = 100  # messages


class Selector:
    """A source without a name means the one name that nearly all its poses have."""

    def __init__(self, source: Source) -> None:
        self.is_unclear = False  # whether the latest message left open which pose is meant
        self._name = source.name
        self._seen: Counter[str] = Counter()
        self._named = 0  # poses
        self._found = self._has_position = self._has_orientation = False
        self._messages = 0
        self._last_unclear: int | None = None

    def pick(self, message: Poses, only_one: bool = False, count: int = 1) -> list[Detection]:
        """With `only_one`, several poses of the source's name are unclear too.

        The message may be the columns of `count` messages.
        """
        name, detections, is_unclear = self._name, message.detections, False
        self._messages += count
        if name is None:
            found = detections
            if len(found) != 1 or found[0].name:
                self._note_names(found, count, with_indices=False)
                least = _CLEAR_MAJORITY * self._named
                is_unclear = any(each.name and self._seen[each.name] < least for each in found)
        else:
            found = message.named(name)
            if not found and name.isdecimal():
                found = [each for each in detections[int(name[:9]) :][:1] if not each.name]
            if not self._found:
                self._note_names(detections, count, with_indices=True)
        if only_one and len(found) > 1:
            is_unclear = True
            self._note_names(detections, count, with_indices=True)
        if is_unclear:
            self._last_unclear = self._messages
        if found and not self._has_orientation:
            self._found = True
            self._has_orientation = not all(np.isnan(each.pose[6]).all() for each in found)
            self._has_position |= any(np.isfinite(each.pose[0]).any() for each in found)
        self.is_unclear = is_unclear
        return found

    def forget(self) -> None:
        self._seen.clear()
        self._named, self._last_unclear = 0, None
        self._found = self._has_position = self._has_orientation = False

    def status(self) -> NameStatus:
        last = self._last_unclear
        is_recent = last is not None and self._messages - last < _RECENT
        names = tuple(name for name, _ in self._seen.most_common())
        is_bare = self._has_position and not self._has_orientation
        return NameStatus(names, self._found, last is not None, is_recent, is_bare)

    def _note_names(self, detections: list[Detection], count: int, *, with_indices: bool) -> None:
        for index, each in enumerate(detections):
            if each.name or with_indices:
                self._named += count
                if (name := each.name or str(index)) in self._seen or len(self._seen) < _NAMES_KEPT:
                    self._seen[name] += count
