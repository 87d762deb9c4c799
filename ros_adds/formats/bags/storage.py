"""What the three container formats have in common."""

import bz2
import mmap
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import lz4.frame
import numpy as np
from numpy.typing import NDArray

from ros_adds import limits
from ros_adds.formats.messages.readers import MessageType

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_RESIDENT_BYTES, _BYTES_GATHERED = 32 << 20, 1 << 17

Bytes = bytes | mmap.mmap  # a decompressed chunk, or the file itself
Record = tuple[int, int, bytes]  # its channel's number, its time and its message


class DamageError(Exception):
    """The file cannot be read past this point."""


class Channel(NamedTuple):
    topic: str  # always with a leading slash
    type_name: str
    encoding: str  # cdr or ros1
    definition: str  # empty where the bag has none

    @property
    def type(self) -> MessageType:
        return MessageType(self.type_name, self.definition, self.encoding)


class Records(NamedTuple):
    """Serialised messages in the order written, by column."""

    numbers: NDArray[np.intp]  # of their channels
    times: NDArray[Any]  # at which they were recorded
    starts: NDArray[np.intp]  # in `data`
    lengths: NDArray[np.intp]
    data: bytes

    @classmethod
    def of(cls, records: Sequence[Record]) -> "Records":
        numbers, times, contents = zip(*records, strict=True)
        lengths = np.array(list(map(len, contents)))
        return cls(
            np.array(numbers),
            np.array(times),
            lengths.cumsum() - lengths,
            lengths,
            b"".join(contents),
        )

    @classmethod
    def joined(cls, parts: Sequence["Records"]) -> "Records":
        numbers, times, starts, lengths, data = zip(*parts, strict=True)
        before = accumulate(map(len, data), initial=0)
        starts = tuple(own + offset for own, offset in zip(starts, before, strict=False))
        columns = [np.concatenate(each) for each in (numbers, times, starts, lengths)]
        return cls(columns[0], columns[1], columns[2], columns[3], b"".join(data))

    def each(self, chosen: NDArray[np.intp] | slice = slice(None)) -> Iterator[Record]:
        columns = (
            own[chosen].tolist() for own in (self.numbers, self.times, self.starts, self.lengths)
        )
        for number, time, start, length in zip(*columns, strict=True):
            yield number, time, self.data[start : start + length]


def gathered(records: Iterator[Record]) -> Iterator[Records]:
    """Damage raises after all that lies before it."""
    found, size = [], 0
    try:
        for record in records:
            found.append(record)
            if (size := size + len(record[2])) > _BYTES_GATHERED:
                whole, found, size = Records.of(found), [], 0
                yield whole
    except Exception:
        yield from [Records.of(found)] if found else []
        raise
    if found:
        yield Records.of(found)


class Storage(Protocol):
    start: int | None  # the record times of the first and the last message, once they are read
    end: int | None
    promised: Counter[str]  # messages by topic, as the file's index says
    by_number: dict[int, Channel]

    def channels(self) -> Iterator[Channel]: ...

    def records(self, topics: Collection[str]) -> Iterator[Records]:
        """In the order written; damage raises after all that lies before it."""

    def close(self) -> None: ...


def absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def decompress(method: str, data: bytes, size: int = limits.BAG_RECORD_BYTES) -> bytes:
    """As much as `data` holds, even if it is cut short."""
    if method not in _DECOMPRESSORS or size > limits.BAG_RECORD_BYTES:
        raise DamageError(f"a chunk has {size:,} bytes in {method!r:.20}, which is not supported")
    return bytes(_DECOMPRESSORS[method]().decompress(data, max_length=size))


class MappedFile(ABC):
    """A file in memory, of which only what is looked at is read: images are stepped over."""

    def __init__(self, path: Path) -> None:
        self.start: int | None = None
        self.end: int | None = None
        self.promised: Counter[str] = Counter()
        with path.open("rb") as file:
            self.data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._released = 0
        self.by_number: dict[int, Channel] = {}

    def channels(self) -> Iterator[Channel]:
        self._read_index()
        try:
            if not self.by_number:  # then the messages themselves have to tell
                list(self.records(()))
        finally:
            yield from self.by_number.values()

    @abstractmethod
    def records(self, topics: Collection[str]) -> Iterator[Records]: ...

    @abstractmethod
    def _read_index(self) -> None:
        """Fill `by_number` from the file's end, if that is whole."""

    def passed(self, position: int) -> None:
        """Give back the pages that have been read, so that memory does not grow with the file."""
        if abs(position - self._released) > _RESIDENT_BYTES and hasattr(mmap, "MADV_DONTNEED"):
            self.data.madvise(mmap.MADV_DONTNEED)
            self._released = position

    def close(self) -> None:
        self.data.close()
