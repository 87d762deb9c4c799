"""Poses over time, to look up at many times at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation, Slerp

from ros_adds.geometry.matrices import Floats, matrices
from ros_adds.geometry.pose import SECOND, Pose

_SMOOTHING = np.array([1, 6, 15, 20, 15, 6, 1.0])
_LONGEST_SMOOTHING = 0.125  # seconds


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Kx4x4 poses at rising times, in seconds since the stamp `origin`."""

    origin: int
    times: Floats
    poses: Floats

    @classmethod
    def of(cls, stamps: Sequence[int], poses: Sequence[Pose]) -> "Trajectory":
        distinct, first = np.unique(np.array(stamps, np.int64), return_index=True)
        # A wild stamp lies hours from the rest.
        sessions = np.split(
            np.arange(len(first)), np.flatnonzero(np.diff(distinct) > 3600 * SECOND) + 1
        )
        kept = max(sessions, key=len)
        origin = int(distinct[kept[0]])
        return cls(
            origin, (distinct[kept] - origin) / SECOND, matrices(poses[i] for i in first[kept])
        )

    def __len__(self) -> int:
        return len(self.times)

    def part(self, which: Any) -> "Trajectory":
        return Trajectory(self.origin, self.times[which], self.poses[which])

    def thinned(self, most: int) -> "Trajectory":
        return self.part(slice(None, None, len(self) // most + 1))

    def since(self, origin: int) -> "Trajectory":
        return Trajectory(origin, self.times + (self.origin - origin) / SECOND, self.poses)

    def smoothed(self) -> "Trajectory":
        """By a parabola through each sample's neighbours.

        Interpolation averages noise away between samples and not at them, which would pull the
        clock offset towards the middle of a period.
        """
        reach, poses = len(_SMOOTHING) // 2, self.poses.copy()
        near = np.arange(reach, len(self) - reach)[:, None] + np.arange(-reach, reach + 1)
        near = near[np.ptp(self.times[near], axis=1) <= _LONGEST_SMOOTHING]
        seconds = self.times[near] - self.times[near[:, reach], None]
        powers = (seconds / _LONGEST_SMOOTHING)[:, :, None] ** np.arange(3)
        weighted = powers.swapaxes(1, 2) * _SMOOTHING
        shares = np.linalg.solve(weighted @ powers + 1e-12 * np.eye(3), weighted)[:, 0]
        poses[near[:, reach]] = sum(
            share[:, None, None] * self.poses[rows]
            for share, rows in zip(shares.T, near.T, strict=True)
        )
        return Trajectory(self.origin, self.times, poses)

    def covers(self, times: Floats, max_gap: float) -> NDArray[np.bool_]:
        after = np.searchsorted(self.times, times).clip(1, len(self) - 1)
        inside = (times >= self.times[0]) & (times <= self.times[-1])
        return np.asarray(inside & (self.times[after] - self.times[after - 1] <= max_gap + 1e-9))

    def at(self, times: Floats) -> Floats:
        times = times.clip(self.times[0], self.times[-1])
        poses = np.tile(np.eye(4), (len(times), 1, 1))
        poses[:, :3, :3] = self._slerp(times).as_matrix()
        for axis, values in enumerate(self._positions):
            poses[:, axis, 3] = np.interp(times, self.times, values)
        return poses

    @cached_property
    def _slerp(self) -> Any:
        return Slerp(self.times, Rotation.from_matrix(self.poses[:, :3, :3]))

    @cached_property
    def _positions(self) -> Floats:
        return np.ascontiguousarray(self.poses[:, :3, 3].T)
