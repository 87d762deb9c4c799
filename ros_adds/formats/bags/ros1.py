"""The ROS 1 bag container, version 2.0, read front to back so that it needs no index."""

from collections.abc import Collection, Iterator
from pathlib import Path
from struct import Struct, iter_unpack

from ros_adds.formats.bags.storage import (
    Bytes,
    Channel,
    DamageError,
    MappedFile,
    Record,
    Records,
    absolute,
    decompress,
    gathered,
)
from ros_adds.timing import SECOND

MAGIC = b"#ROSBAG V2.0\n"
_MESSAGE, _CHUNK, _CHUNK_INFO, _CONNECTION = b"\2", b"\5", b"\6", b"\7"
_MOST_PADDING = 1 << 26
_LENGTH = Struct("<I").unpack_from
_TIME = Struct("<II").unpack


class Ros1File(MappedFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._index_entries = 0

    def _read_index(self) -> None:
        try:
            index, _ = self._index()
            list(self._walk(self.data, index, ()) if 0 < index < len(self.data) else ())
        except DamageError:
            self.by_number.clear()

    def records(self, topics: Collection[str]) -> Iterator[Records]:
        return gathered(self._all(topics))

    def _all(self, topics: Collection[str]) -> Iterator[Record]:
        self._index_entries = 0
        self.promised.clear()
        yield from self._walk(self.data, len(MAGIC), topics)
        index, chunks = self._index()
        if not index or self._index_entries < chunks:
            raise DamageError("it was never closed, or is cut off")

    def _index(self) -> tuple[int, int]:
        """Where the index starts, and how many chunks it should list."""
        header, _ = _fields(self.data, len(MAGIC))
        if header.get(b"encryptor", b"rosbag/NoEncryptor") not in (b"", b"rosbag/NoEncryptor"):
            raise ValueError("it is encrypted")
        position, chunks = (
            int.from_bytes(header[k], "little") for k in (b"index_pos", b"chunk_count")
        )
        return position, chunks

    def _past_padding(self, at: int) -> int:
        """Some writers leave zeros between the last chunk and the index."""
        index, _ = self._index()
        is_padding = at < index < min(len(self.data), at + _MOST_PADDING)
        return index if is_padding and not self.data[at:index].strip(b"\0") else at

    def _walk(self, data: Bytes, at: int, topics: Collection[str]) -> Iterator[Record]:
        while at < len(data):
            if data is self.data and data[at : at + 4] == bytes(4):
                at = self._past_padding(at)
            header, at = _fields(data, at)
            if at + 4 > len(data):
                raise DamageError("it is cut off")
            body, at = at + 4, at + 4 + _LENGTH(data, at)[0]
            opcode = header[b"op"]
            if opcode == _CHUNK and data is self.data:
                self.passed(body)
                if (method := header[b"compression"].decode()) == "none":
                    at = body  # its records follow, even if a crash left its length at zero
                    continue
                size = _LENGTH(header[b"size"])[0]
                yield from self._walk(decompress(method, data[body:at], size), 0, topics)
            if at > len(data):
                raise DamageError("it is cut off")
            if opcode == _MESSAGE:
                seconds, nanoseconds = _TIME(header[b"time"])
                time, (number,) = seconds * SECOND + nanoseconds, _LENGTH(header[b"conn"])
                channel = self.by_number[number]
                if self.start is None:
                    self.start = time
                self.end = time
                if channel.topic in topics:
                    yield number, time, data[body:at]
            elif opcode == _CONNECTION:
                about, _ = _fields(data, body - 4)
                self.by_number[_LENGTH(header[b"conn"])[0]] = Channel(
                    absolute(header[b"topic"].decode()),
                    about[b"type"].decode().replace("/", "/msg/"),
                    "ros1",
                    about[b"message_definition"].decode(errors="replace"),
                )
            elif opcode == _CHUNK_INFO:
                self._index_entries += 1
                for connection, count in iter_unpack("<II", data[body:at]):
                    if connection in self.by_number:
                        self.promised[self.by_number[connection].topic] += count


def _fields(data: Bytes, at: int) -> tuple[dict[bytes, bytes], int]:
    """The name=value fields of the header at `at`, and where it ends."""
    if at + 4 > len(data) or (end := at + 4 + _LENGTH(data, at)[0]) > len(data):
        raise DamageError("it is cut off")
    fields, at = {}, at + 4
    while at < end:
        start, at = at + 4, at + 4 + _LENGTH(data, at)[0]
        name, _, value = data[start:at].partition(b"=")
        fields[name] = value
    return fields, end
