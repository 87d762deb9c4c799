"""Checks the poses that a caller gives, which for a single pair must take only microseconds."""

import numpy as np
from numpy.typing import ArrayLike

from ros_adds.compiling import compiled
from ros_adds.errors import InputError
from ros_adds.geometry.matrices import Floats

# Closer to rigid than this, the prebuilt tree's relative error is under a millionth.
_RIGID = 1e-6


def checked_pairs(truth: ArrayLike, estimate: ArrayLike) -> tuple[Floats, Floats, bool]:
    """Two Kx4x4 stacks, and whether they were single poses."""
    truths, estimates = np.asarray(truth, float), np.asarray(estimate, float)
    if truths.shape != estimates.shape or truths.shape[-2:] != (4, 4) or truths.ndim > 3:
        raise InputError(
            f"Poses must be two 4x4 matrices or two Kx4x4 stacks, not {truths.shape} and "
            f"{estimates.shape}."
        )
    both = np.empty((2, truths.size // 16, 4, 4))
    both[0], both[1] = truths, estimates
    size, off = _mend_last_rows(both)
    if not size < 1e30:
        raise InputError("A pose holds NaN or infinity. Leave that frame out or count it missed.")
    if off > 1e-6:
        raise InputError("A pose's last row must be 0 0 0 1. Is the matrix transposed?")
    return both[0], both[1], truths.ndim == 2


def seen_from(estimates: Floats, truths: Floats) -> tuple[Floats, list[int]]:
    """T_estimate_truth, and the estimates that are not rigid. Their rows are the identity."""
    if skewed := _divide(estimates, seen := truths.copy()):
        seen[skewed] = np.eye(4)
    return seen, skewed


@compiled("(f8[:, :, :, ::1],)")
def _mend_last_rows(stacks: Floats) -> tuple[float, float]:
    """Gives the sum of all squares, and how far any last row was from 0 0 0 1."""
    size = off = 0.0
    for stack in stacks:
        for pose in stack:
            for column in range(4):
                for row in range(4):
                    size += pose[row, column] ** 2
                off = max(off, abs(pose[3, column] - (column == 3)))
                pose[3, column] = column == 3
    return size, off


@compiled("(f8[:, :, ::1], f8[:, :, ::1])")
def _divide(estimates: Floats, seen: Floats) -> list[int]:
    skewed = []
    for k in range(len(seen)):
        by, pose, skew = estimates[k], seen[k], 0.0
        for i in range(3):
            for j in range(3):
                product = by[i, 0] * by[j, 0] + by[i, 1] * by[j, 1] + by[i, 2] * by[j, 2]
                skew += (product - (i == j)) ** 2
        if skew >= _RIGID**2:
            skewed.append(k)
        for j in range(4):
            x = pose[0, j] - by[0, 3] * (j == 3)
            y = pose[1, j] - by[1, 3] * (j == 3)
            z = pose[2, j] - by[2, 3] * (j == 3)
            a = b = c = 0.0
            for _ in range(2):  # the transpose is nearly the inverse, so two rounds are exact
                u = x - by[0, 0] * a - by[0, 1] * b - by[0, 2] * c
                v = y - by[1, 0] * a - by[1, 1] * b - by[1, 2] * c
                w = z - by[2, 0] * a - by[2, 1] * b - by[2, 2] * c
                a += by[0, 0] * u + by[1, 0] * v + by[2, 0] * w
                b += by[0, 1] * u + by[1, 1] * v + by[2, 1] * w
                c += by[0, 2] * u + by[1, 2] * v + by[2, 2] * w
            pose[0, j], pose[1, j], pose[2, j] = a, b, c
    return skewed
