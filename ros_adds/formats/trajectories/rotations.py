"""The ways in which files give a rotation, each to a quaternion `x y z w`."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from transforms3d.euler import euler2quat
from transforms3d.quaternions import mat2quat

from ros_adds.geometry.pose import Pose

Rotation = Callable[[Sequence[float]], Sequence[float]]

HIDDEN: Pose = (math.nan,) * 7
ANGLE_UNITS = {"rad": 1.0, "deg": math.pi / 180}
_NONE = (math.nan,) * 4


class PoseColumns(NamedTuple):
    """Where one body stands in a row."""

    columns: Sequence[int]  # three of position, and then those of the rotation
    rotation: Rotation
    unit: float  # metres

    @property
    def is_plain(self) -> bool:
        """Whether its numbers are a pose as they stand."""
        return self.rotation is quaternion and self.unit == 1

    def pose(self, cells: Sequence[str]) -> Pose:
        """Blank cells are a hidden body."""
        if not any(cells[column] for column in self.columns):
            return HIDDEN
        return self.converted([float(cells[column]) for column in self.columns])

    def converted(self, numbers: Sequence[float]) -> Pose:
        x, y, z, *turn = numbers
        qx, qy, qz, qw = self.rotation(turn)
        return x * self.unit, y * self.unit, z * self.unit, qx, qy, qz, qw


def quaternion(values: Sequence[float]) -> Sequence[float]:
    return values


def euler(axes: str, unit: float) -> Rotation:
    """`axes` as in transforms3d, such as sxyz for ROS's roll, pitch and yaw."""

    def convert(angles: Sequence[float]) -> Sequence[float]:
        if not math.isfinite(sum(angles)):
            return _NONE
        w, x, y, z = euler2quat(*(angle * unit for angle in angles), axes).tolist()
        return x, y, z, w

    return convert


def rotation_vector(unit: float) -> Rotation:
    def convert(vector: Sequence[float]) -> Sequence[float]:
        if not math.isfinite(length := math.hypot(*vector)):
            return _NONE
        scale = math.sin(length * unit / 2) / (length or 1)
        return [*(each * scale for each in vector), math.cos(length * unit / 2)]

    return convert


def matrix(entries: Sequence[float]) -> Sequence[float]:
    """Row by row. Zeros or NaN are no rotation, and any other matrix must be one."""
    turn = np.reshape(entries, (3, 3))
    if not (np.isfinite(turn).all() and turn.any()):
        return _NONE
    if np.abs(turn @ turn.T - np.eye(3)).max() > 0.02 or np.linalg.det(turn) < 0:
        raise ValueError("its 3x3 part is no rotation")
    w, x, y, z = mat2quat(turn).tolist()
    return x, y, z, w
