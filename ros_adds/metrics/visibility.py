"""How much of an object's silhouette a depth image shows."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.compiling import compiled
from ros_adds.geometry.matrices import Floats

_NEARER = 0.015  # metres by which something must lie before the object to hide it, as in VSD
_POINTS_IN_CELL = 12

Integers = NDArray[np.int64]


def visible_fraction(points: Floats, pose: Floats, K: Floats, depth: NDArray[Any]) -> float | None:
    """Of the part that lies in the image. A 16-bit `depth` is in millimetres.

    The silhouette is a grid of cells, each with its nearest point, so a model needs no faces.
    """
    in_camera, pixels = _in_image(np.array(points, float), pose, np.array(K, float), *depth.shape)
    if not len(pixels):
        return None
    front = _front(in_camera, pixels)
    columns, rows = pixels[front].T
    measured = depth[rows, columns] * (0.001 if depth.dtype.kind in "iu" else 1)
    return 1 - _count_hidden(in_camera, front, measured.astype(float)) / len(front)


@compiled("(f8[:, :], f8[:, :], f8[:, :], i8, i8)")
def _in_image(
    points: Floats, pose: Floats, K: Floats, height: int, width: int
) -> tuple[Floats, Integers]:
    """Those of the points, in the camera's frame, and the column and row of each."""
    in_camera, pixels, count = np.empty((len(points), 3)), np.empty((len(points), 2), np.int64), 0
    for k in range(len(points)):
        a, b, c = points[k, 0], points[k, 1], points[k, 2]
        for axis in range(3):
            in_camera[count, axis] = (
                pose[axis, 0] * a + pose[axis, 1] * b + pose[axis, 2] * c + pose[axis, 3]
            )
        x, y, z = in_camera[count, 0], in_camera[count, 1], in_camera[count, 2]
        if z > 0:
            column = (K[0, 0] * x + K[0, 1] * y) / z + K[0, 2] + 0.5
            row = K[1, 1] * y / z + K[1, 2] + 0.5
            if 0 <= column < width and 0 <= row < height:
                pixels[count, 0], pixels[count, 1], count = int(column), int(row), count + 1
    return in_camera[:count], pixels[:count]


@compiled("(f8[:, ::1], i8[:, ::1])")
def _front(in_camera: Floats, pixels: Integers) -> Integers:
    """The nearest point of each cell."""
    left = right = pixels[0, 0]
    top = bottom = pixels[0, 1]
    for k in range(len(pixels)):
        left, right = min(left, pixels[k, 0]), max(right, pixels[k, 0])
        top, bottom = min(top, pixels[k, 1]), max(bottom, pixels[k, 1])
    area = (right - left + 1) * (bottom - top + 1)
    size = max(math.sqrt(area * _POINTS_IN_CELL / len(pixels)), 1.0)
    across = int((right - left) / size) + 1
    nearest, count = np.full(across * (int((bottom - top) / size) + 1), -1), 0
    for k in range(len(pixels)):
        cell = int((pixels[k, 1] - top) / size) * across + int((pixels[k, 0] - left) / size)
        if nearest[cell] < 0 or in_camera[k, 2] < in_camera[nearest[cell], 2]:
            nearest[cell] = k
    for k in nearest:
        if k >= 0:
            nearest[count], count = k, count + 1
    return nearest[:count]


@compiled("(f8[:, ::1], i8[::1], f8[::1])")
def _count_hidden(in_camera: Floats, front: Integers, measured: Floats) -> int:
    """A cell may hold only points of the far side, and then the object itself lies before them."""
    hidden = 0
    for cell, k in enumerate(front):
        if 0 < measured[cell] < in_camera[k, 2] - _NEARER:
            scale = measured[cell] / in_camera[k, 2]
            x, y, z = scale * in_camera[k, 0], scale * in_camera[k, 1], measured[cell]
            for own in range(len(in_camera)):
                dx, dy, dz = in_camera[own, 0] - x, in_camera[own, 1] - y, in_camera[own, 2] - z
                if dx * dx + dy * dy + dz * dz <= _NEARER**2:
                    break
            else:
                hidden += 1
    return hidden
