"""Picks a source's poses out of a message, and notes what else was there."""

from ros_adds.streams.messages import Sighting, Source

_NAMES_KEPT = 50


class Selector:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.names_seen: set[str] = set()
        self.messages = 0
        self.ever_found = False
        self.ambiguous = False
        self._name = source.name

    def pick(self, sightings: list[Sighting]) -> list[Sighting]:
        self.messages += 1
        name = self._name
        if name is None:
            if len(sightings) != 1 or sightings[0][0]:
                self._note_names(sightings, with_indices=False)
                self.ambiguous |= len(self.names_seen) > 1
            found = sightings
        else:
            found = [each for each in sightings if each[0] == name]
            if not found and name.isdecimal():
                found = [each for each in sightings[int(name[:9]) :][:1] if not each[0]]
            if not self.ever_found:
                self._note_names(sightings, with_indices=True)
        if found:
            self.ever_found = True
        return found

    def refuse(self, sightings: list[Sighting]) -> None:
        """Several poses came where only one can be meant."""
        self.ambiguous = True
        self._note_names(sightings, with_indices=True)

    def _note_names(self, sightings: list[Sighting], *, with_indices: bool) -> None:
        for index, (name, *_) in enumerate(sightings):
            if (name or with_indices) and len(self.names_seen) < _NAMES_KEPT:
                self.names_seen.add(name or str(index))
