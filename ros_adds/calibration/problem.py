"""The data of a calibration, and the errors that a candidate solution leaves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation, Slerp

from ros_adds.geometry.matrices import Floats, angle_between, lengths, matrices
from ros_adds.geometry.pose import SECOND, Pose

UNKNOWNS = ("time_offset", "camera_offset", "object_offset")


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


class Solution(NamedTuple):
    shift: float  # from the estimates' `times` to the body's
    camera_offset: Floats
    object_offset: Floats

    def predict(self, bodies: Floats) -> Floats:
        return np.asarray(np.linalg.inv(self.camera_offset) @ bodies @ self.object_offset)


@dataclass(frozen=True)
class Problem:
    """`given` holds the values of the unknowns that are not `free`."""

    body: Trajectory
    estimates: Trajectory
    max_gap: float
    given: Solution
    free: tuple[str, ...]

    def shift_of(self, time_offset: float) -> float:
        return time_offset - (self.body.origin - self.estimates.origin) / SECOND

    def covered(self, estimates: Trajectory, shift: float) -> Trajectory:
        """The estimates that have ground truth."""
        return estimates.part(self.body.covers(estimates.times + shift, self.max_gap))

    def truths(self, estimates: Trajectory, solution: Solution) -> Floats:
        return solution.predict(self.body.at(estimates.times + solution.shift))

    def errors(self, estimates: Trajectory, solution: Solution) -> tuple[Floats, Floats]:
        """Metres and radians."""
        truths = self.truths(estimates, solution)
        moved = lengths(truths[:, :3, 3] - estimates.poses[:, :3, 3])
        return moved, angle_between(truths, estimates.poses)
