"""Parks what the streams have placed in time, in blocks of some seconds.

A recording can then be replayed in the order of time, however it was written, after one pass over
it. An hour of one object stays in memory, and the rest goes to a temporary file.
"""

import pickle
from collections.abc import Iterator
from itertools import groupby, pairwise
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np

from ros_adds.streams.deliveries import Address
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.samples import Samples

BYTES_IN_MEMORY = 160_000_000
_SAMPLE_BYTES, _ESTIMATE_BYTES, _DETECTION_BYTES = 72, 400, 350
_SPAN_BITS = 33
BLOCK_SPAN = 1 << _SPAN_BITS  # nanoseconds


class Block(NamedTuple):
    address: Address
    first: int  # the earliest and the latest time of its items, which may be out of order
    last: int
    content: Samples | list[Estimate] | int  # the items, or their place in the file


class Spool:
    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._room = BYTES_IN_MEMORY

    def park(self, address: Address, items: Samples | list[Estimate]) -> Iterator[Block]:
        if isinstance(items, Samples):
            cuts = np.flatnonzero(np.diff(items.stamps >> _SPAN_BITS)) + 1
            for start, end in pairwise([0, *cuts.tolist(), len(items)]):
                piece = items[start:end]
                first, last = (
                    piece.time(int(k)) for k in (piece.stamps.argmin(), piece.stamps.argmax())
                )
                yield Block(address, first, last, self._kept(piece, _SAMPLE_BYTES * len(piece)))
            return
        for _, group in groupby(items, lambda each: each.time >> _SPAN_BITS):
            own = list(group)
            times = [each.time for each in own]
            poses = sum([len(each.detections) for each in own])
            content = self._kept(own, _ESTIMATE_BYTES * len(own) + _DETECTION_BYTES * poses)
            yield Block(address, min(times), max(times), content)

    def items(self, block: Block) -> Any:
        if not isinstance(block.content, int):
            return block.content
        self._file.seek(block.content)
        return pickle.load(self._file)

    def clear(self) -> None:
        self._file.truncate(0)
        self._room = BYTES_IN_MEMORY

    def close(self) -> None:
        self._file.close()

    def _kept(self, items: Samples | list[Estimate], size: int) -> Samples | list[Estimate] | int:
        self._room -= size
        if self._room >= 0:
            return items
        place = self._file.seek(0, 2)
        pickle.dump(items, self._file)
        return place
