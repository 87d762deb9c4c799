"""Parks what the streams have placed in time in a temporary file, in blocks of about a second.

A recording can then be replayed in the order of time, however it was written, after one pass over
it and in little memory.
"""

import marshal
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import starmap
from operator import attrgetter
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from ros_adds.geometry.pose import SECOND
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.messages import Detection, Source

_IN_MEMORY = 64 << 20
_BLOCK_ITEMS = 5000
_detection_fields = attrgetter(*Detection.__slots__)
_estimate_fields = attrgetter(*Estimate.__slots__[1:])

Item = tuple[Any, ...]  # the arguments of one call to a sink, of which the first is a time


@dataclass(slots=True)
class Block:
    lane: "Lane"
    first: int  # the times of its first and last item
    last: int
    position: int  # in the file
    size: int


class Lane:
    """What one stream handed over while one input was read."""

    def __init__(self, file: IO[bytes], sink: Callable[..., Any], source: Source | None) -> None:
        self.sink, self.source = sink, source
        self.blocks: list[Block] = []
        self.copies: tuple[int, int] | None = None  # times whose items another input has too
        self.holds_estimates = False
        self._file = file
        self._unwritten: list[Item] = []
        self._low, self._high = 0, -1  # the times that still belong to the open block

    def add(self, *item: Any) -> None:
        if not self._low <= item[0] <= self._high or len(self._unwritten) >= _BLOCK_ITEMS:
            self.flush()
            self._low, self._high = item[0] - SECOND, item[0] + SECOND
        self._unwritten.append(item)

    def flush(self) -> None:
        if not (items := self._unwritten):
            return
        self._unwritten, self.holds_estimates = [], isinstance(items[0][1], Estimate)
        # marshal takes only built-in types, and is many times faster than pickle.
        data = marshal.dumps(list(starmap(_packed, items)) if self.holds_estimates else items)
        position = self._file.seek(0, 2)
        self.blocks.append(Block(self, items[0][0], items[-1][0], position, self._file.write(data)))

    def read(self, block: Block) -> list[Item]:
        self._file.seek(block.position)
        items: list[Item] = marshal.loads(self._file.read(block.size))
        if self.copies:
            items = [item for item in items if not self.copies[0] <= item[0] <= self.copies[1]]
        return list(starmap(_unpacked, items)) if self.holds_estimates else items

    def items(self) -> Iterator[Item]:
        return (item for block in self.blocks for item in self.read(block))


class Spool:
    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 (closed by `close`)

    def lane(self, sink: Callable[..., Any], source: Source | None) -> Lane:
        return Lane(self._file, sink, source)

    def close(self) -> None:
        self._file.close()


def _packed(time: int, estimate: Estimate) -> Item:
    return time, list(map(_detection_fields, estimate.detections)), _estimate_fields(estimate)


def _unpacked(time: int, detections: list[Item], fields: Item) -> Item:
    return time, Estimate(list(starmap(Detection, detections)), *fields)
