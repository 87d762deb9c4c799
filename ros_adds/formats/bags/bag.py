"""One bag: a folder of storage files, or a single one."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ros_adds.errors import InputError
from ros_adds.formats.bags import mcap, ros1, sqlite
from ros_adds.formats.bags.decoding import Decoder, ReaderOf, usual_reader
from ros_adds.formats.bags.storage import (
    ZSTD_MAGIC,
    Channel,
    Records,
    Storage,
    absolute,
    zstd,
)
from ros_adds.formats.settings_files import parse_yaml
from ros_adds.streams.batches import Batch

_FORMATS: dict[bytes, Callable[[Path], Storage]] = {
    mcap.MAGIC: mcap.McapFile,
    sqlite.MAGIC: sqlite.SqliteFile,
    ros1.MAGIC: ros1.Ros1File,
}
_FILES_KEPT_OPEN = 8
_BYTES_AT_ONCE, _BYTES_FOR_A_RECORD = 6_000_000, 700
_REMEDY = (
    "Give an MCAP, SQLite or ROS 1 bag. A file or folder of poses goes after --estimate or "
    "--ground-truth."
)
_STORAGE_NAME = re.compile(r"(.+\.(?:mcap|db3|bag))(\.zstd|\.active)?", re.IGNORECASE)


class Bag(ExitStack):
    """Gives all that can be read. What cannot is described in `damage`."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.damage: dict[str, str] = {}  # by file or topic
        self.channels: dict[str, Channel] = {}
        self._storages: dict[Path, Storage] = {}
        self._listed: Counter[str] = Counter()  # messages by topic, as metadata.yaml says
        self._unpacked: dict[Path, Path] = {}
        self._kept_open: set[Path] = set()
        for file in self._files():
            with self._noting_damage(file), self._opened(file) as storage:
                for channel in storage.channels():
                    self.channels.setdefault(channel.topic, channel)
        if not self.channels:
            self.close()
            cause = " ".join(self.damage.values()) or f"{path} holds no topics."
            raise InputError(f"Nothing can be read: {cause} {_REMEDY}")

    @property
    def start(self) -> int | None:
        return min((s.start for s in self._storages.values() if s.start is not None), default=None)

    @property
    def end(self) -> int | None:
        return max((s.end for s in self._storages.values() if s.end is not None), default=None)

    def messages(
        self,
        topics: Collection[str],
        reader: ReaderOf = usual_reader,
    ) -> Iterator[tuple[str, Any, int]]:
        """Topic, message and record time, in the order written."""
        for decoder, records in self._records(topics, reader):
            yield from decoder.messages(records)

    def batches(self, topics: Collection[str]) -> Iterator[Batch]:
        """The same messages, with the poses that are alike as tables."""
        return starmap(Decoder.batch, self._records(topics, usual_reader))

    def _records(
        self, topics: Collection[str], reader: ReaderOf
    ) -> Iterator[tuple[Decoder, Records]]:
        found = dict.fromkeys(topics, 0)
        for file in self._storages:
            for records in self._records_in(file, topics):
                channels = self._storages[file].by_number
                for number, count in zip(
                    *np.unique(records.numbers, return_counts=True), strict=True
                ):
                    found[channels[number].topic] += int(count)
                yield Decoder(file, channels, reader, self.damage), records
        self._check_counts(found)

    def _records_in(self, file: Path, topics: Collection[str]) -> Iterator[Records]:
        parts, size = [], 0
        with self._noting_damage(file), self._opened(file) as storage:
            if file not in self._kept_open:
                list(storage.channels())
            for part in storage.records(topics):
                parts.append(part)
                if (
                    size := size + len(part.data) + _BYTES_FOR_A_RECORD * len(part.times)
                ) > _BYTES_AT_ONCE:
                    yield Records.joined(parts)
                    parts, size = [], 0
        if parts:
            yield Records.joined(parts)

    def _check_counts(self, found: dict[str, int]) -> None:
        indexed = sum((storage.promised for storage in self._storages.values()), Counter[str]())
        for topic, count in found.items():
            if count < (promised := max(indexed[topic], self._listed[topic])) and not self.damage:
                self.damage[topic] = (
                    f"{self.path} holds {count:,} messages on {topic}, and its index or metadata "
                    f"says {promised:,}. Copy it again, or run `ros2 bag reindex` if it was cut "
                    "on purpose."
                )

    def _files(self) -> list[Path]:
        folder = self.path.parent if self.path.name == "metadata.yaml" else self.path
        if not self.path.exists():
            raise InputError(f"The bag {self.path} does not exist.")
        if not folder.is_dir():
            return [self.path]
        # `ros2 bag play` leaves a plain copy, perhaps a partial one, beside a compressed file.
        files = {
            match[1]: file
            for file in sorted(folder.iterdir())
            if (match := _STORAGE_NAME.fullmatch(file.name)) and not file.name.startswith(".")
        }
        if not files:
            raise InputError(
                f"{folder} holds no .mcap, .db3 or .bag file. Give a bag's own folder. A folder of "
                "matrices goes after --estimate or --ground-truth."
            )
        metadata = folder / "metadata.yaml"
        listed = metadata.read_text(errors="replace") if metadata.is_file() else ""
        pattern = r"(?m)^\s*- (?:path: )?\"?(?:.*/)?([^\"\n]+\.(?:mcap|db3))"
        expected, self._listed = set(re.findall(pattern, listed)), _message_counts(listed)
        if len(expected) > len(files):  # files that were only renamed are no loss
            missing = ", ".join(sorted(expected - files.keys()))
            self.damage[metadata.name] = f"{folder} lacks {missing}, which its metadata lists."
        return sorted(files.values(), key=_natural_order)

    @contextmanager
    def _opened(self, file: Path) -> Iterator[Storage]:
        """A split bag may have more files than a process may hold open."""
        with ExitStack() as briefly:
            if file not in self._kept_open:
                self._storages[file] = self._open(self._unpacked.get(file, file))
                if len(self._kept_open) < _FILES_KEPT_OPEN:
                    self._kept_open.add(file)
                (self if file in self._kept_open else briefly).callback(self._storages[file].close)
            yield self._storages[file]

    def _open(self, file: Path) -> Storage:
        with file.open("rb") as stream:
            head = stream.read(16)
        if head.startswith(ZSTD_MAGIC) and file.name != "decompressed":
            plain = Path(self.enter_context(TemporaryDirectory()), "decompressed")
            with self._noting_damage(file), zstd.open(file) as source, plain.open("wb") as target:
                while block := source.read1(1 << 20):
                    target.write(block)
            self._unpacked[file] = plain
            return self._open(plain)
        for magic, storage in _FORMATS.items():
            if head.startswith(magic):
                return storage(file)
        raise ValueError("it does not start like a bag")

    @contextmanager
    def _noting_damage(self, file: Path) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # damaged bytes fail in any way that the parsers can
            said = " ".join(str(error).split())[:100]
            cause = "its structure is broken" if isinstance(error, LookupError) else said
            self.damage.setdefault(str(file), f"{file} cannot be read to its end: {cause}.")


def is_bag(path: Path) -> bool:
    """Going by its name, or for a file by its first bytes."""
    if path.is_dir():
        return any(_STORAGE_NAME.fullmatch(each.name) for each in path.iterdir())
    if path.name == "metadata.yaml" or _STORAGE_NAME.fullmatch(path.name) or not path.exists():
        return True
    with path.open("rb") as file:
        return file.read(16).startswith((*_FORMATS, ZSTD_MAGIC))


def _message_counts(metadata: str) -> Counter[str]:
    """Nothing for a file that a crash left unfinished."""
    counts: Counter[str] = Counter()
    with suppress(InputError, LookupError, TypeError, ValueError):
        about = parse_yaml(metadata, "metadata.yaml")["rosbag2_bagfile_information"]
        for each in about["topics_with_message_count"]:
            counts[absolute(str(each["topic_metadata"]["name"]))] += int(each["message_count"])
    return counts


def _natural_order(file: Path) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", file.name)]
