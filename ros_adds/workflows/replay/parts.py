"""The inputs that a recording is made of: bags and trajectory files."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import repeat
from pathlib import Path

from ros_adds.formats.bags.bag import Bag, ReaderOf
from ros_adds.formats.bags.storage import absolute
from ros_adds.formats.trajectories.paths import file_source
from ros_adds.formats.trajectories.sources import read_samples, read_trajectory
from ros_adds.settings.config import Config
from ros_adds.streams.inputs import Resolver
from ros_adds.streams.messages import Message, Poses, Sample, Source
from ros_adds.timing.timeline import Timeline
from ros_adds.workflows.replay.bag_clock import BagClock
from ros_adds.workflows.replay.spool import Lane

_TF = ("/tf", "/tf_static")
FILE = "file:"  # makes a topic of a trajectory file's path

Arrived = tuple[str, Message | Sample, int | None]  # with its topic and its time of arrival


def resolve(text: str) -> Source:
    """A source as typed, to a trajectory file or to a topic with its leading slash."""
    if file := file_source(text):
        return Source(FILE + file.topic, file.name)
    source = Source.parse(text)
    return Source(absolute(source.topic), source.name)


@contextmanager
def open_bags(paths: Sequence[Path]) -> Iterator[list[Bag]]:
    with ExitStack() as opened:
        distinct = {path.resolve(): path for path in paths}.values()
        yield [opened.enter_context(Bag(path)) for path in distinct]


def resolver(bags: Sequence[Bag], config: Config) -> Resolver:
    """As `resolve`. Where the bags have no /tf, that stands for the namespaced one that is meant.

    That is the only one, or else the one in whose namespace the estimates are.
    """
    channels = [each for bag in bags for each in bag.channels.items()]
    topics = {topic for topic, each in channels if each.type_name.lower().endswith("/tfmessage")}
    spaces = {topic.rpartition("/")[0] for topic in topics if topic.endswith(_TF)}
    if len(spaces) > 1 and "" not in spaces:
        estimates = [resolve(each.estimate).topic for each in config.objects.values()]
        spaces = {space for space in spaces if all(t.startswith(f"{space}/") for t in estimates)}
    space = spaces.pop() if len(spaces) == 1 else ""

    def resolve_in_bags(text: str) -> Source:
        source = resolve(text)
        return source._replace(topic=space + source.topic) if source.topic in _TF else source

    return resolve_in_bags


class Part:
    """One bag or file, and what the streams made of it."""

    def __init__(self, origin: Bag | str, columns: Sequence[str] | None = None) -> None:
        self.bag = origin if isinstance(origin, Bag) else None
        self.name = str(origin.path if isinstance(origin, Bag) else origin)
        self.clock: BagClock | None = None  # if it stands in for the record times
        self.timeline = Timeline()
        self.lanes: list[Lane] = []
        self.paired: list[Poses] | None = None  # in place of a file's frames that have no stamps
        self._columns = columns
        self._file_damage: list[str] = []

    @property
    def damage(self) -> list[str]:
        return list(self.bag.damage.values()) if self.bag else self._file_damage

    @property
    def span(self) -> tuple[int | None, int | None]:
        """When its first and its last message of any topic came, on the clock of arrivals."""
        start, end = (self.bag.start, self.bag.end) if self.bag else (None, None)
        if self.clock and start is not None and end is not None:
            return self.clock.at(start), self.clock.at(end)
        return start, end

    def bag_messages(self, topics: Collection[str], reader: ReaderOf) -> Iterator[Arrived]:
        assert self.bag is not None
        messages = self.bag.messages(topics, reader)
        if clock := self.clock:
            return ((topic, message, clock.at(time)) for topic, message, time in messages)
        return messages

    def file_messages(self, *, as_samples: bool) -> Iterator[Arrived]:
        rows: Iterable[Poses | Sample] | None = self.paired
        if rows is None:
            self._file_damage = []
            read = read_samples if as_samples else read_trajectory
            rows = read(Path(self.name), self._file_damage, self._columns)
        return zip(repeat(FILE + self.name), rows, repeat(None))

    def rows(self) -> Iterator[Poses]:
        """Of a file."""
        self._file_damage = []
        return read_trajectory(Path(self.name), self._file_damage, self._columns)
