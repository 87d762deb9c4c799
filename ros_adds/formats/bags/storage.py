"""What the three container formats have in common."""

import bz2
import mmap
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import lz4.frame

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
_RESIDENT_BYTES = 32 << 20

Bytes = bytes | mmap.mmap  # a decompressed chunk, or the file itself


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


# A channel, the record time and the serialised message.
Record = tuple[Channel, int, bytes]


class Storage(Protocol):
    start: int | None  # the record times of the first and the last message, once they are read
    end: int | None
    promised: Counter[str]  # messages by topic, as the file's index says

    def channels(self) -> Iterator[Channel]: ...

    def records(self, topics: Collection[str]) -> Iterator[Record]:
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
        self._channels: dict[Any, Channel] = {}

    def channels(self) -> Iterator[Channel]:
        self._read_index()
        try:
            if not self._channels:  # then the messages themselves have to tell
                list(self.records(()))
        finally:
            yield from self._channels.values()

    @abstractmethod
    def records(self, topics: Collection[str]) -> Iterator[Record]: ...

    @abstractmethod
    def _read_index(self) -> None:
        """Fill `_channels` from the file's end, if that is whole."""

    def passed(self, position: int) -> None:
        """Give back the pages that have been read, so that memory does not grow with the file."""
        if abs(position - self._released) > _RESIDENT_BYTES and hasattr(mmap, "MADV_DONTNEED"):
            self.data.madvise(mmap.MADV_DONTNEED)
            self._released = position

    def close(self) -> None:
        self.data.close()
