"""Poses over time, to look up at many times at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.timing import SECOND

_SMOOTHING = np.array([1, 6, 15, 20, 15, 6, 1.0])
_LONGEST_SMOOTHING = 0.125  # seconds
_SAMPLES_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Kx4x4 poses at rising times, in seconds since the stamp `origin`."""

    origin: int
    times: Floats
    poses: Floats

    def __len__(self) -> int:
        return len(self.times)

    def part(self, which: slice | NDArray[np.bool_] | NDArray[np.intp]) -> "Trajectory":
        return Trajectory(self.origin, self.times[which], self.poses[which])

    def thinned(self, most: int) -> "Trajectory":
        return self.part(slice(None, None, len(self) // most + 1))

    def since(self, origin: int) -> "Trajectory":
        return Trajectory(origin, self.times + (self.origin - origin) / SECOND, self.poses)


@dataclass(frozen=True, eq=False)
class Track:
    """The same for a tracker's many samples, each as `x y z qx qy qz qw`, which needs less memory.

    Each quaternion has the sign that lies nearer to the one before it.
    """

    origin: int
    times: Floats
    samples: Floats

    @classmethod
    def of(cls, stamps: Sequence[int], numbers: Sequence[float]) -> "Track":
        """`numbers` holds seven for each stamp."""
        distinct, first = np.unique(np.asarray(stamps, np.int64), return_index=True)
        # A corrupt stamp lies hours from the rest.
        edges = [0, *np.flatnonzero(np.diff(distinct) > 3600 * SECOND) + 1, len(first)]
        longest = int(np.diff(edges).argmax())
        kept = slice(edges[longest], edges[longest + 1])
        origin, samples = int(distinct[kept.start]), np.reshape(numbers, (-1, 7))[first[kept]]
        is_flipped = np.einsum("ni,ni->n", samples[1:, 3:], samples[:-1, 3:]) < 0
        samples[1:, 3:] *= np.where(np.cumsum(is_flipped) % 2, -1, 1)[:, None]
        return cls(origin, (distinct[kept] - origin) / SECOND, samples)

    def __len__(self) -> int:
        return len(self.times)

    def since(self, origin: int) -> "Track":
        return Track(origin, self.times + (self.origin - origin) / SECOND, self.samples)

    def as_trajectory(self, most: int | None = None) -> Trajectory:
        """With no more than `most` poses, evenly spread."""
        kept = slice(None, None, len(self) // most + 1 if most else 1)
        return Trajectory(self.origin, self.times[kept], _matrices(self.samples[kept]))

    def smoothed(self) -> "Track":
        """By a parabola through each sample's neighbours.

        Interpolation averages noise away between samples and not at them, which would pull the
        clock offset towards the middle of a period.
        """
        reach, samples = len(_SMOOTHING) // 2, self.samples.copy()
        for near in self._neighbours(reach):
            seconds = self.times[near] - self.times[near[:, reach], None]
            powers = (seconds / _LONGEST_SMOOTHING)[:, :, None] ** np.arange(3)
            weighted = powers.swapaxes(1, 2) * _SMOOTHING
            shares = np.linalg.solve(weighted @ powers + 1e-12 * np.eye(3), weighted)[:, :1]
            samples[near[:, reach]] = (shares @ self.samples[near])[:, 0]
        return replace(self, samples=samples)

    def covers(self, times: Floats, max_gap: float) -> NDArray[np.bool_]:
        after = self._after(times)
        inside = (times >= self.times[0]) & (times <= self.times[-1])
        return np.asarray(inside & (self.times[after] - self.times[after - 1] <= max_gap + 1e-9))

    def at(self, times: Floats) -> Floats:
        """Kx4x4, linear in position and slerp in rotation."""
        after = self._after(times)
        start, end = self.samples[after - 1], self.samples[after]
        gap = self.times[after] - self.times[after - 1]
        share = ((times - self.times[after - 1]) / gap).clip(0, 1)[:, None]
        for each in (start, end):
            each[:, 3:] /= lengths(each[:, 3:])[:, None]
        turns = 2 * np.arcsin((lengths(end[:, 3:] - start[:, 3:]) / 2).clip(max=1))[:, None] / np.pi
        keep, take = (part * np.sinc(part * turns) for part in (1 - share, share))
        places = start[:, :3] + share * (end[:, :3] - start[:, :3])
        return _matrices(np.hstack([places, keep * start[:, 3:] + take * end[:, 3:]]))

    def _after(self, times: Floats) -> NDArray[np.intp]:
        return np.searchsorted(self.times, times).clip(1, len(self) - 1)

    def _neighbours(self, reach: int) -> Iterator[NDArray[np.intp]]:
        """A row of places for each sample whose neighbours are near enough, some at a time."""
        for start in range(reach, len(self) - reach, _SAMPLES_AT_ONCE):
            middles = np.arange(start, min(start + _SAMPLES_AT_ONCE, len(self) - reach))
            near = middles[:, None] + np.arange(-reach, reach + 1)
            yield near[np.ptp(self.times[near], axis=1) <= _LONGEST_SMOOTHING]


def _matrices(samples: Floats) -> Floats:
    poses = np.tile(np.eye(4), (len(samples), 1, 1))
    poses[:, :3, 3] = samples[:, :3]
    if len(samples):
        poses[:, :3, :3] = Rotation.from_quat(samples[:, 3:]).as_matrix()
    return poses
