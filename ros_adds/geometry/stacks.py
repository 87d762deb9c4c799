"""Many poses as the rows of an Nx7 array, with the formulas of `pose.py`."""

from collections.abc import Iterable, Sequence
from itertools import starmap
from struct import Struct, iter_unpack

import numpy as np

from ros_adds.compiling import Helpers, Loop
from ros_adds.geometry import pose
from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import IDENTITY, Pose

Stack = Floats | Pose  # a single pose stands for each row

POSE_BYTES, packed = 56, Struct("7d").pack

_ROWS = "f8[:, ::1]"
_FORMULAS = Helpers(
    *(pose.row, pose.put, pose.is_usable, pose.normalised, pose.compose, pose.relative),
    *(pose.apart, pose.displacement, pose.interpolate, pose.matrix_entries),
)
_compose, _relative, _apart = (
    Loop(each, f"({_ROWS}, {_ROWS}, {_ROWS})", _FORMULAS)
    for each in (pose.compose_rows, pose.relative_rows, pose.apart_rows)
)
_displace = Loop(pose.displacement_rows, f"({_ROWS}, UniTuple(f8, 7), f8, f8[::1])", _FORMULAS)
_interpolate = Loop(pose.interpolate_rows, f"({_ROWS}, f8[::1], {_ROWS})", _FORMULAS)
_matrices = Loop(pose.matrix_rows, f"({_ROWS}, {_ROWS})", _FORMULAS)
hide_unusable = Loop(pose.hide_unusable_rows, f"({_ROWS},)", _FORMULAS)


def of(poses: Iterable[Pose]) -> Floats:
    numbers = bytearray().join(starmap(packed, poses))
    return np.ndarray((len(numbers) // POSE_BYTES, 7), float, numbers)


def listed(stack: Stack, count: int) -> list[Pose]:
    return [stack] * count if isinstance(stack, tuple) else list(iter_unpack("7d", stack))


def compose(T_a_b: Stack, T_b_c: Stack) -> Stack:
    if T_b_c is IDENTITY or T_a_b is IDENTITY:
        return T_a_b if T_b_c is IDENTITY else T_b_c
    if isinstance(T_a_b, tuple) and isinstance(T_b_c, tuple):
        return pose.compose(T_a_b, T_b_c)
    return _row_by_row(_compose, T_a_b, T_b_c, 7)


def relative(T_a_b: Stack, T_a_c: Stack) -> Stack:
    if T_a_b is IDENTITY:
        return T_a_c
    if isinstance(T_a_b, tuple) and isinstance(T_a_c, tuple):
        return pose.relative(T_a_b, T_a_c)
    return _row_by_row(_relative, T_a_b, T_a_c, 7)


def apart(a: Stack, b: Stack) -> Floats:
    """Nx2: metres and radians."""
    return _row_by_row(_apart, a, b, 2)


def displacements(moves: Floats, centre: Pose, radius: float) -> Floats:
    _displace(moves, centre, radius, found := np.empty(len(moves)))
    return found


def interpolated(poses: Floats, places: Sequence[float]) -> Floats:
    """The place 2.25 is a quarter of the way from the row 2 to the next."""
    _interpolate(poses, np.array(places, float), found := np.empty((len(places), 7)))
    return found


def matrices(stack: Stack) -> Floats:
    _matrices(poses := rows(stack), found := np.empty((len(poses), 16)))
    return found.reshape(-1, 4, 4)


def rows(stack: Stack) -> Floats:
    return np.array([stack], float) if isinstance(stack, tuple) else stack


def _row_by_row(
    loop: Loop[[Floats, Floats, Floats], None], a: Stack, b: Stack, width: int
) -> Floats:
    a, b = rows(a), rows(b)
    loop(a, b, found := np.empty((len(b) if len(a) == 1 else len(a), width)))
    return found
