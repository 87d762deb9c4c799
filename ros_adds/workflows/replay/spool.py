"""Parks what the streams have placed in time, in blocks of about a second.

A recording can then be replayed in the order of time, however it was written, after one pass over
it. A short one stays in memory, and the rest of a long one goes to a temporary file.
"""

import pickle
from collections.abc import Iterator, Sequence
from itertools import groupby
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from ros_adds.streams.estimates import Estimate
from ros_adds.streams.inputs import Address

POSES_IN_MEMORY = 180_000  # about 70 MB
_SPAN_BITS = 30  # of the nanoseconds in a block


class Block(NamedTuple):
    address: Address
    first: int  # the times of its first and last item
    last: int
    content: list[Any] | int  # the items, or their place in the file


class Spool:
    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._room = POSES_IN_MEMORY

    def park(self, address: Address, items: Sequence[Any]) -> Iterator[Block]:
        for _, group in groupby(items, lambda item: item[0] >> _SPAN_BITS):
            own = list(group)
            content: list[Any] | int = own
            self._room -= len(own)
            if isinstance(own[0], Estimate):
                self._room -= sum(len(each.detections) for each in own)
            if self._room < 0:
                content = self._file.seek(0, 2)
                pickle.dump(own, self._file)
            yield Block(address, own[0][0], own[-1][0], content)

    def items(self, block: Block) -> list[Any]:
        if isinstance(block.content, list):
            return block.content
        self._file.seek(block.content)
        return list(pickle.load(self._file))

    def clear(self) -> None:
        self._file.truncate(0)
        self._room = POSES_IN_MEMORY

    def close(self) -> None:
        self._file.close()
