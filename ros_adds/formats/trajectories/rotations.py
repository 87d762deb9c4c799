"""The ways in which files give a rotation, each to a quaternion `x y z w`."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from transforms3d.euler import euler2quat

from ros_adds.geometry.pose import HIDDEN, Pose, matrix_entries, normalised

Rotation = Callable[[Sequence[float]], Sequence[float]]

ANGLE_UNITS = {"rad": 1.0, "deg": math.pi / 180}
OFF_UNIT = 0.05  # by which rounding may change the length of an axis or a quaternion
_MOST_SKEW = 0.02
_NONE = (math.nan,) * 4


class PoseColumns(NamedTuple):
    """Where one body stands in a row."""

    columns: Sequence[int]  # three of position, and then those of the rotation
    rotation: Rotation
    unit: float  # metres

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


def axis_angle(unit: float) -> Rotation:
    def convert(values: Sequence[float]) -> Sequence[float]:
        *axis, angle = values
        if not math.isfinite(sum(values)):
            return _NONE
        if angle and abs((length := math.hypot(*axis)) - 1) > OFF_UNIT:
            raise ValueError(f"its axis has the length {length:.3g}, and not 1")
        return rotation_vector(unit)([each * angle / (math.hypot(*axis) or 1) for each in axis])

    return convert


def matrix(entries: Sequence[float]) -> Sequence[float]:
    """Row by row. Zeros or NaN are no rotation, and any other matrix must be one."""
    if not (math.isfinite(sum(entries)) and any(entries)):
        return _NONE
    a, b, c, d, e, f, g, h, i = entries
    # For a rotation each row of this is a multiple of its quaternion (Bar-Itzhack 2000).
    rows = (
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    )
    x, y, z, w = rows[max(range(4), key=lambda k: rows[k][k])]
    # One step of the power method gives the nearest rotation to a matrix that was rounded.
    x, y, z, w = (p * x + q * y + r * z + s * w for p, q, r, s in rows)
    pose = normalised((0, 0, 0, x, y, z, w) if w >= 0 else (0, 0, 0, -x, -y, -z, -w))
    exact = matrix_entries(pose)
    if math.dist((*exact[:3], *exact[4:7], *exact[8:11]), entries) > _MOST_SKEW:
        raise ValueError("its 3x3 part is no rotation")
    return pose[3:]
