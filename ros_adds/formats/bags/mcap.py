"""The MCAP container (mcap.dev/spec), read front to back so that it needs no intact end."""

import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from struct import Struct, iter_unpack, unpack_from

import numpy as np

from ros_adds.formats.bags.storage import (
    Bytes,
    Channel,
    DamageError,
    MappedFile,
    Records,
    absolute,
    decompress,
)

MAGIC = b"\x89MCAP0\r\n"
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _CHUNK_INDEX, _STATISTICS = 3, 4, 5, 6, 8, 11
_FOOTER_BYTES = 29
_BYTES_AT_ONCE = 1 << 20
_RECORD = Struct("<BQ").unpack_from
_MESSAGE_HEAD = np.dtype(
    {"names": ["number", "time"], "formats": ["<u2", "<u8"], "offsets": [9, 15], "itemsize": 31}
)
_CUT = "it is cut off"


class McapFile(MappedFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._schemas: dict[int, tuple[str, str]] = {}
        self._chunk_channels: dict[int, set[int]] = {}  # by the chunk's position
        self._counts: dict[int, int] = {}  # of messages, by channel
        self._topics: Collection[str] = ()
        self._footer = len(self.data) - len(MAGIC) - _FOOTER_BYTES
        self._whole = self._footer > 0 and self.data[-len(MAGIC) :] == MAGIC

    def _read_index(self) -> None:
        try:
            summary = unpack_from("<Q", self.data, self._footer + 9)[0] if self._whole else 0
            if summary:
                list(self._walk(self.data, summary, self._footer))
        except (DamageError, KeyError):
            self.by_number.clear()
            self._chunk_channels.clear()

    def records(self, topics: Collection[str]) -> Iterator[Records]:
        self._topics = topics
        yield from self._walk(
            self.data, len(MAGIC), self._footer if self._whole else len(self.data)
        )
        if not self._whole:
            raise DamageError(_CUT)
        self.promised.clear()
        for number in self._counts.keys() & self.by_number.keys():
            self.promised[self.by_number[number].topic] += self._counts[number]

    def _walk(self, data: Bytes, at: int, end: int) -> Iterator[Records]:
        size = min(end, len(data))
        while at + 9 <= size:
            opcode, length = _RECORD(data, at)
            body, at = at + 9, at + 9 + length
            if opcode == _MESSAGE and at <= size and length >= 22:
                found, at = self._messages(data, body - 9, min(size, at + _BYTES_AT_ONCE))
                if found:
                    yield found
                if data is self.data:
                    self.passed(at)
            elif opcode == _CHUNK and data is self.data:
                yield from self._chunk(body, at)
                self.passed(at)
            elif at > size or opcode in (0, _MESSAGE):
                break
            elif opcode in (_SCHEMA, _CHANNEL, _CHUNK_INDEX, _STATISTICS):
                self._note(opcode, data[body:at])
        if at != end or end > size:
            raise DamageError(_CUT)

    def _messages(self, data: Bytes, at: int, end: int) -> tuple[Records | None, int]:
        """The wanted ones of the messages that follow each other from `at`, and where they end."""
        edges, last = [at], end - _MESSAGE_HEAD.itemsize
        while at <= last:
            opcode, length = _RECORD(data, at)
            if opcode != _MESSAGE or length < 22 or (at := at + 9 + length) > end:
                break
            edges.append(at)
        starts, size = np.array(edges), _MESSAGE_HEAD.itemsize
        heads = np.ndarray(last + 1, f"V{size}", data, strides=1)[starts[:-1]].view(_MESSAGE_HEAD)
        numbers = heads["number"].astype(np.intp)
        present = np.flatnonzero(np.bincount(numbers)).tolist()
        if unknown := [each for each in present if each not in self.by_number]:
            if not (count := int(np.isin(numbers, unknown).argmax())):
                raise KeyError(numbers[0])
            return self._messages(data, edges[0], edges[count])
        self.start = heads["time"].item(0) if self.start is None else self.start
        self.end = heads["time"].item(-1)
        is_wanted = np.zeros(present[-1] + 1, bool)
        is_wanted[present] = [self.by_number[each].topic in self._topics for each in present]
        if not (chosen := is_wanted[numbers]).any():
            return None, edges[-1]
        runs = starts[np.flatnonzero(np.diff(chosen, prepend=False, append=False))].reshape(-1, 2)
        content = b"".join([data[first:after] for first, after in runs.tolist()])
        sizes = np.diff(starts)[chosen]
        bodies = sizes.cumsum() - sizes + size
        return Records(
            numbers[chosen], heads["time"][chosen], bodies, sizes - size, content
        ), edges[-1]

    def _chunk(self, body: int, end: int) -> Iterator[Records]:
        start, self.end, size, checksum = unpack_from("<QQQI", self.data, body)
        if start and (self.start is None or start < self.start):
            self.start = start
        inside = self._chunk_channels.get(body - 9)
        if inside and not any(self.by_number[number].topic in self._topics for number in inside):
            return
        method, at = _text(self.data, body + 28)
        if not method and not checksum:
            yield from self._walk(self.data, at + 8, end)
            return
        content = self.data[at + 8 : end]
        if method:
            content = decompress(method, content, size)
        if checksum and end <= len(self.data) and zlib.crc32(content) != checksum:
            raise DamageError("a chunk fails its checksum")
        yield from self._walk(content, 0, size)

    def _note(self, opcode: int, record: bytes) -> None:
        if opcode == _CHUNK_INDEX:
            position, _, length = unpack_from("<QQI", record, 16)
            offsets = iter_unpack("<HQ", record[36 : 36 + length])
            self._chunk_channels[position] = {number for number, _ in offsets}
        elif opcode == _STATISTICS:
            (length,) = unpack_from("<I", record, 42)
            self._counts = dict(iter_unpack("<HQ", record[46 : 46 + length]))
        elif opcode == _SCHEMA:
            name, at = _text(record, 2)
            definition, _ = _text(record, _text(record, at)[1])
            self._schemas[unpack_from("<H", record)[0]] = name, definition
        else:
            number, schema = unpack_from("<HH", record)
            topic, at = _text(record, 4)
            name, definition = self._schemas[schema] if schema else ("", "")
            self.by_number[number] = Channel(
                absolute(topic), name, _text(record, at)[0], definition
            )


def _text(data: Bytes, at: int) -> tuple[str, int]:
    end = at + 4 + unpack_from("<I", data, at)[0]
    return data[at + 4 : end].decode(errors="replace"), end
