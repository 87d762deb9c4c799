"""Picks a source's poses out of a message, and notes what else was there."""

from ros_adds.streams.messages import Detection, Source
from ros_adds.streams.status import NameStatus

_NAMES_KEPT = 50


class Selector:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.names_seen: set[str] = set()
        self.ever_found = False
        self.ambiguous = False
        self._name = source.name

    def pick(self, detections: list[Detection]) -> list[Detection]:
        name = self._name
        if name is None:
            if len(detections) != 1 or detections[0].name:
                self._note_names(detections, with_indices=False)
                self.ambiguous |= len(self.names_seen) > 1
            found = detections
        else:
            found = [each for each in detections if each.name == name]
            if not found and name.isdecimal():
                found = [each for each in detections[int(name[:9]) :][:1] if not each.name]
            if not self.ever_found:
                self._note_names(detections, with_indices=True)
        if found:
            self.ever_found = True
        return found

    def status(self) -> NameStatus:
        return NameStatus(frozenset(self.names_seen), self.ever_found, self.ambiguous)

    def refuse(self, detections: list[Detection]) -> None:
        """Several poses came where only one can be meant."""
        self.ambiguous = True
        self._note_names(detections, with_indices=True)

    def _note_names(self, detections: list[Detection], *, with_indices: bool) -> None:
        for index, each in enumerate(detections):
            if (each.name or with_indices) and len(self.names_seen) < _NAMES_KEPT:
                self.names_seen.add(each.name or str(index))
