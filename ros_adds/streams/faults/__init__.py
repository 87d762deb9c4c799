"""The faults of trackers. Each filter takes a batch of samples, and gives it back mended.

A recording hands over thousands at once, and the node those since it last woke. A filter may hold
the last ones back until later ones explain them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import Pose, is_usable
from ros_adds.streams.pose_buffer import Sample

HIDDEN: Pose = (math.nan,) * 7


@dataclass(frozen=True, slots=True)
class Batch:
    times: NDArray[Any]  # Python's integers, since a time with its segment takes over 64 bits
    poses: Floats  # Nx7; NaN where the body is hidden
    frames: NDArray[Any]

    @classmethod
    def of(cls, samples: Sequence[tuple[int, Pose, str]]) -> "Batch":
        times, poses, frames = zip(*samples, strict=True) if samples else ((), (), ())
        numbers = np.fromiter(chain.from_iterable(poses), float, 7 * len(poses)).reshape(-1, 7)
        with np.errstate(all="ignore"):
            numbers[~is_usable(numbers.T)] = math.nan
        return cls(np.array(times, object), numbers, np.array(frames, object))

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> "Batch":
        filled = list(filter(len, parts))
        if len(filled) < 2:
            return filled[0] if filled else EMPTY
        return cls(
            np.concatenate([each.times for each in filled]),
            np.concatenate([each.poses for each in filled]),
            np.concatenate([each.frames for each in filled]),
        )

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, chosen: slice | NDArray[Any]) -> "Batch":
        return Batch(self.times[chosen], self.poses[chosen], self.frames[chosen])

    def __add__(self, later: "Batch") -> "Batch":
        return Batch.joined([self, later])

    @property
    def is_seen(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.poses[:, 0])

    def pose(self, index: int) -> Pose:
        return tuple(self.poses[index].tolist())

    def gaps(self, before: int) -> Floats:
        """Nanoseconds by which each lies after the newest that came earlier."""
        newest = np.maximum.accumulate(np.concatenate([np.array([before], object), self.times]))
        return np.asarray(self.times - newest[:-1], float)

    def hiding(self, chosen: Sequence[int] | NDArray[Any]) -> "Batch":
        if not len(chosen):
            return self
        poses = self.poses.copy()
        poses[chosen] = math.nan
        return Batch(self.times, poses, self.frames)

    def samples(self) -> list[Sample]:
        columns = self.poses.T.tolist()
        poses: list[Pose | None] = list(zip(*columns, strict=True))
        for index in np.flatnonzero(~self.is_seen).tolist():
            poses[index] = None
        return list(zip(self.times.tolist(), poses, self.frames.tolist(), strict=True))


EMPTY = Batch.of([])
