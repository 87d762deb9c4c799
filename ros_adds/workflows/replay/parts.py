"""The inputs that a recording is made of: bags and trajectory files."""

from collections.abc import Collection, Iterator
from pathlib import Path

from ros_adds.formats.bags.bag import Bag
from ros_adds.formats.bags.storage import absolute
from ros_adds.formats.settings_files import is_trajectory
from ros_adds.formats.trajectories import read_trajectory
from ros_adds.streams.messages import Message, Source
from ros_adds.streams.timeline import Timeline
from ros_adds.workflows.replay.spool import Lane

FILE = "file:"  # makes a topic of a trajectory file's path


def resolve(text: str) -> Source:
    """A source as typed, to a trajectory file or to a topic with its leading slash."""
    if is_trajectory(text):
        return Source(FILE + text)
    source = Source.parse(text)
    return Source(absolute(source.topic), source.name)


class Part:
    """One bag or file, and what the streams made of it."""

    def __init__(self, origin: Bag | str) -> None:
        self.bag = origin if isinstance(origin, Bag) else None
        self.name = str(origin.path if isinstance(origin, Bag) else origin)
        self.timeline = Timeline()
        self.lanes: list[Lane] = []
        self._file_damage: list[str] = []

    @property
    def damage(self) -> list[str]:
        return list(self.bag.damage.values()) if self.bag else self._file_damage

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Message, int | None]]:
        """Topic, message and record time, in the order written."""
        if self.bag:
            return self.bag.messages(topics)
        self._file_damage = []
        rows = read_trajectory(Path(self.name), self._file_damage)
        return ((FILE + self.name, message, None) for message in rows)
