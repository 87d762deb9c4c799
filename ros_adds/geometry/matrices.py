"""Poses as 4x4 matrices, singly or in stacks."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from transforms3d.axangles import axangle2aff
from transforms3d.quaternions import mat2quat

from ros_adds.geometry.pose import Pose, matrix_entries, normalised

Floats = NDArray[np.float64]


def matrices(poses: Iterable[Pose]) -> Floats:
    return np.fromiter(chain.from_iterable(map(matrix_entries, poses)), float).reshape(-1, 4, 4)


def matrix(pose: Pose) -> Floats:
    return matrices([pose]).reshape(4, 4)


def pose_of(transform: Floats) -> Pose:
    w, x, y, z = mat2quat(transform[:3, :3]).tolist()
    return normalised((*transform[:3, 3].tolist(), x, y, z, w))


def inverse(transforms: Floats) -> Floats:
    inverses = transforms.copy()
    inverses[..., :3, :3] = turns = transforms[..., :3, :3].swapaxes(-1, -2)
    inverses[..., :3, 3:] = -turns @ transforms[..., :3, 3:]
    return inverses


def turn(axis: Sequence[float] | Floats, angle: float, through: Floats | None = None) -> Floats:
    """A rotation about an axis through a point, the origin by default."""
    return np.asarray(axangle2aff(axis, angle, through))


def placed(transform: Floats, points: Floats) -> Floats:
    """Nx3 points moved by one transform (Nx3) or by each of a stack (KxNx3)."""
    moved: Floats = points @ np.swapaxes(transform[..., :3, :3], -1, -2)
    moved += transform[..., None, :3, 3]
    return moved


def lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...i,...i->...", vectors, vectors)))


def angle_between(a: Floats, b: Floats) -> Floats:
    """Radians between the rotations of two transforms, precise for small angles too."""
    difference = a[..., :3, :3] - b[..., :3, :3]
    squared = np.einsum("...ij,...ij->...", difference, difference)
    return np.asarray(2 * np.arcsin(np.sqrt(np.minimum(squared / 8, 1.0))))
