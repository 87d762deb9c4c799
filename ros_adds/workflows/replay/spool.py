"""Parks what the streams have placed in time, in blocks of about a second.

A recording can then be replayed in the order of time, however it was written, after one pass over
it. A short one stays in memory, and the rest of a long one goes to a temporary file.
"""

import marshal
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap
from operator import attrgetter
from tempfile import TemporaryFile
from typing import Any

from ros_adds.geometry.pose import Pose
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.messages import Detection, Source
from ros_adds.streams.pose_buffer import PoseBuffer
from ros_adds.streams.routes import EstimateSink, Route
from ros_adds.timing import SECOND

_POSES_IN_MEMORY = 180_000  # about 70 MB
_BLOCK_ITEMS = 5000
_detection_fields = attrgetter(*Detection.__slots__)
_estimate_fields = attrgetter(*Estimate.__slots__[1:])


@dataclass(slots=True)
class Block:
    lane: "Lane"
    first: int  # the times of its first and last item
    last: int
    content: Any  # None if it is in the file
    position: int = 0
    size: int = 0


class Spool:
    def __init__(self) -> None:
        self.file = TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self.room = _POSES_IN_MEMORY

    def clear(self) -> None:
        self.file.truncate(0)
        self.room = _POSES_IN_MEMORY

    def close(self) -> None:
        self.file.close()


class Lane(ABC):
    """What one stream handed over while one input was read."""

    def __init__(self, spool: Spool, receiver: object, source: Source | None) -> None:
        self.receiver, self.source = receiver, source
        self.blocks: list[Block] = []
        self._spool = spool
        self._items: list[Any] = []  # of the open block
        self._low, self._high = 0, -1  # the times that still belong to it

    @abstractmethod
    def replay(self, block: Block) -> None:
        """Hand its items to the receiver."""

    @abstractmethod
    def poses(self, block: Block) -> list[tuple[int, Pose]]:
        """With their times."""

    @abstractmethod
    def flush(self) -> None:
        """Close the open block."""

    def _open(self, time: int) -> None:
        self.flush()
        self._low, self._high = time - SECOND, time + SECOND

    def _park(self, first: int, last: int, count: int, content: Any) -> None:
        spool = self._spool
        if count <= spool.room:
            spool.room -= count
            self.blocks.append(Block(self, first, last, content))
            return
        position = spool.file.seek(0, 2)
        # marshal takes only built-in types, and is many times faster than pickle.
        size = spool.file.write(marshal.dumps(self._packed(content)))
        self.blocks.append(Block(self, first, last, None, position, size))

    def _content(self, block: Block) -> Any:
        if block.content is not None:
            return block.content
        self._spool.file.seek(block.position)
        return self._unpacked(marshal.loads(self._spool.file.read(block.size)))

    def _packed(self, content: Any) -> Any:
        return content

    def _unpacked(self, packed: Any) -> Any:
        return packed


class SampleLane(Lane):
    """A block holds the times, the poses, the frames, and whether `extend` gave them."""

    receiver: PoseBuffer

    def add(self, time: int, pose: Pose | None, frame: str) -> None:
        if not self._low <= time <= self._high or len(self._items) >= _BLOCK_ITEMS:
            self._open(time)
        self._items.append((time, pose, frame))

    def extend(self, times: list[int], poses: list[Pose], frames: list[str]) -> None:
        self.flush()
        self._park(times[0], times[-1], len(times), (times, poses, frames, True))

    def flush(self) -> None:
        if items := self._items:
            self._items = []
            self._park(items[0][0], items[-1][0], len(items), (*zip(*items, strict=True), False))

    def replay(self, block: Block) -> None:
        times, poses, frames, is_regular = self._content(block)
        if is_regular:
            self.receiver.extend(times, poses, frames)
            return
        for time, pose, frame in zip(times, poses, frames, strict=True):
            self.receiver.add(time, pose, frame)

    def poses(self, block: Block) -> list[tuple[int, Pose]]:
        times, poses, *_ = self._content(block)
        return [(time, pose) for time, pose in zip(times, poses, strict=True) if pose]


class EstimateLane(Lane):
    receiver: EstimateSink
    copies: tuple[int, int] | None = None  # the times whose estimates another input has too

    def add(self, time: int, estimate: Estimate) -> None:
        if not self._low <= time <= self._high or len(self._items) >= _BLOCK_ITEMS:
            self._open(time)
        self._items.append(estimate)

    def flush(self) -> None:
        if items := self._items:
            self._items = []
            count = sum(1 + len(each.detections) for each in items)
            self._park(items[0].time, items[-1].time, count, items)

    def replay(self, block: Block) -> None:
        for estimate in self.read(block):
            self.receiver(estimate.time, estimate)

    def poses(self, block: Block) -> list[tuple[int, Pose]]:
        return [
            (each.time, each.detections[0].pose) for each in self.read(block) if each.detections
        ]

    def read(self, block: Block) -> list[Estimate]:
        estimates: list[Estimate] = self._content(block)
        if self.copies:
            return [each for each in estimates if not self.copies[0] <= each.time <= self.copies[1]]
        return estimates

    def estimates(self) -> Iterator[Estimate]:
        return (each for block in self.blocks for each in self.read(block))

    def _packed(self, content: list[Estimate]) -> Any:
        return [(list(map(_detection_fields, e.detections)), _estimate_fields(e)) for e in content]

    def _unpacked(self, packed: Any) -> list[Estimate]:
        return [Estimate(list(starmap(Detection, found)), *fields) for found, fields in packed]


class Parking(Route):
    """The route of one input."""

    def __init__(self, spool: Spool) -> None:
        self.lanes: list[Lane] = []
        self._spool = spool

    def to_buffer(self, buffer: PoseBuffer, source: Source | None) -> SampleLane:
        self.lanes.append(lane := SampleLane(self._spool, buffer, source))
        return lane

    def to_aligner(self, sink: EstimateSink, source: Source) -> EstimateSink:
        self.lanes.append(lane := EstimateLane(self._spool, sink, source))
        return lane.add
