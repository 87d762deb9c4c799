"""The poses of one moving frame as arrays: thousands from a recording, a few from the node."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from ros_adds.compiling import compiled
from ros_adds.geometry import stacks
from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import Pose
from ros_adds.streams.batches import PoseTable
from ros_adds.streams.messages import Detection
from ros_adds.timing.stream_clock import Placed, StreamClock

Stamps = NDArray[np.int64]


@dataclass(slots=True)
class Samples:
    """Of one segment, in the order in which they came."""

    base: int  # a sample's time less its stamp, since a time takes over 64 bits
    stamps: Stamps
    poses: Floats  # Nx7; NaN where the body is hidden
    frames: list[str]  # that each pose is in

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        filled = [each for each in parts if each.frames]
        if len(filled) < 2:
            return filled[0] if filled else NO_SAMPLES
        return cls(
            filled[0].base,
            np.concatenate([each.stamps for each in filled]),
            np.concatenate([each.poses for each in filled]),
            list(chain.from_iterable([each.frames for each in filled])),
        )

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, span: slice) -> "Samples":
        if len(frames := self.frames[span]) in (0, len(self.frames)):
            return self if frames else NO_SAMPLES
        return Samples(self.base, self.stamps[span], self.poses[span], frames)

    def __add__(self, later: "Samples") -> "Samples":
        return Samples.joined([self, later])

    def times(self) -> list[int]:
        stamps: list[int] = self.stamps.tolist()
        return [self.base + stamp for stamp in stamps] if self.base else stamps

    def time(self, index: int) -> int:
        return self.base + self.stamps.item(index)

    def pose(self, index: int) -> Pose:
        return tuple(self.poses[index].tolist())

    def hidden(self) -> list[int]:
        return _faulty(self.stamps, self.poses, False)

    def hidden_or_out_of_order(self) -> list[int]:
        return _faulty(self.stamps, self.poses, True)

    def only(self, chosen: NDArray[np.intp]) -> "Samples":
        frames = [self.frames[index] for index in chosen.tolist()]
        return Samples(self.base, self.stamps[chosen], self.poses[chosen], frames)

    def without(self, chosen: Sequence[int]) -> "Samples":
        return self.only(self.places_without(chosen)) if chosen else self

    def places_without(self, chosen: Sequence[int]) -> NDArray[np.intp]:
        return np.delete(np.arange(len(self)), chosen)

    def hiding(self, chosen: Sequence[int]) -> "Samples":
        if not chosen:
            return self
        poses = self.poses.copy()
        poses[chosen] = math.nan
        return Samples(self.base, self.stamps, poses, self.frames)


NO_SAMPLES = Samples(0, np.empty(0, np.int64), np.empty((0, 7)), [])


class Sampler:
    """Holds one stream's poses until its clock has placed their stamps."""

    def __init__(self, clock: StreamClock) -> None:
        self.clock = clock
        self._poses, self._frames = list[bytes](), list[str]()

    def add(self, stamp: int, arrival: int | None, pose: bytes, frame: str) -> None:
        """The pose is `packed`."""
        self._poses.append(pose)
        self._frames.append(frame)
        self.clock.add(stamp, arrival)

    def steps(self, table: PoseTable, detection: Detection) -> Iterator[None]:
        """Each adds the next row."""
        poses = table.poses(detection).view(f"V{stacks.POSE_BYTES}").ravel().tolist()
        stamps = table.listed(detection.stamp)
        return map(self.add, stamps, table.arrivals, poses, repeat(detection.frame))

    def take(self) -> Iterator[tuple[Placed, Samples]]:
        """All that is placed by now, but for wild stamps."""
        for placed in self.clock.take():
            count = len(placed.stamps)
            numbers, frames = bytearray().join(self._poses[:count]), self._frames[:count]
            del self._poses[:count], self._frames[:count]
            if not placed.is_wild:
                stacks.hide_unusable(poses := np.ndarray((count, 7), float, numbers))
                yield placed, Samples(placed.base, np.array(placed.stamps, np.int64), poses, frames)


@compiled("(i8[::1], f8[:, ::1], b1)")
def _faulty(stamps: Stamps, poses: Floats, heeds_order: bool) -> list[int]:
    faulty = []
    newest = -1
    for k in range(len(stamps)):
        if math.isnan(poses[k, 0]) or (heeds_order and newest >= 0 and stamps[k] <= stamps[newest]):
            faulty.append(k)
        else:
            newest = k
    return faulty
