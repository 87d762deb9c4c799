"""Parks decoded messages in a temporary file, in blocks of about a second of one topic.

A recording can then be replayed by header stamp, however its record times lie, after one pass over
it and in little memory.
"""

import marshal
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import starmap
from tempfile import SpooledTemporaryFile
from typing import Any

from ros_adds.geometry.pose import SECOND
from ros_adds.streams.messages import CameraInfo, Detection, Message, Poses

Arrival = tuple[Message, int | None]

_IN_MEMORY = 64 << 20
_BLOCK_MESSAGES = 5000


@dataclass(slots=True)
class Block:
    key: int  # its first stamp, on the ground truth's clock
    serial: int  # the order in which blocks began
    arrival: int | None
    topic: str
    epoch: int = 0  # how often time had started anew
    count: int = 0
    last_key: int = 0
    position: int = 0  # in the file
    size: int = 0


@dataclass(slots=True)
class Lane:
    """The messages of one topic in one input that share a clock."""

    origin: int  # which input
    topic: str
    offset: int
    blocks: list[Block] = field(default_factory=list)
    unwritten: list[Arrival] = field(default_factory=list)
    low: int = 0  # the stamps that still belong to the open block
    high: int = -1


class Spool:
    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 (closed by `close`)
        self._serial = 0

    def add(self, lane: Lane, message: Message, arrival: int | None) -> None:
        stamp = message.stamp or arrival or 0
        if not lane.low <= stamp <= lane.high or len(lane.unwritten) >= _BLOCK_MESSAGES:
            self.flush(lane)
            lane.low, lane.high = stamp - SECOND, stamp + SECOND
            lane.blocks.append(Block(stamp + lane.offset, self._serial, arrival, lane.topic))
            self._serial += 1
        lane.unwritten.append((message, arrival))

    def flush(self, lane: Lane) -> None:
        if lane.unwritten:
            block, (message, arrival) = lane.blocks[-1], lane.unwritten[-1]
            block.count = len(lane.unwritten)
            block.last_key = (message.stamp or arrival or 0) + lane.offset
            block.position = self._file.tell()
            block.size = self._file.write(
                marshal.dumps([(_packed(m), at) for m, at in lane.unwritten])
            )
            lane.unwritten = []

    def read(self, block: Block) -> Iterator[Arrival]:
        self._file.seek(block.position)
        packed = marshal.loads(self._file.read(block.size))
        return iter([(_unpacked(*fields), arrival) for fields, arrival in packed])

    def close(self) -> None:
        self._file.close()


def _packed(message: Message) -> tuple[Any, ...]:
    """marshal takes only built-in types, and is many times faster than pickle."""
    if isinstance(message, Poses):
        found = [(d.name, d.frame, d.stamp, d.pose, d.score) for d in message.detections]
        return message.stamp, found, message.are_transforms
    assert isinstance(message, CameraInfo)
    return message.stamp, (message.frame, message.width, message.height, message.K), None


def _unpacked(stamp: int, content: Any, are_transforms: bool | None) -> Message:
    if are_transforms is None:
        return CameraInfo(stamp, *content)
    return Poses(stamp, list(starmap(Detection, content)), are_transforms)
