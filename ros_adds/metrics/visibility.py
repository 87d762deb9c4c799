"""How much of an object's silhouette a depth image shows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats, placed

_NEARER = 0.015  # metres by which something must lie before the object to hide it, as in VSD
_POINTS_IN_CELL = 12


def visible_fraction(points: Floats, pose: Floats, K: Floats, depth: NDArray[Any]) -> float | None:
    """Of the part that lies in the image. A 16-bit `depth` is in millimetres.

    The silhouette is a grid of cells, each with its nearest point, so a model needs no faces.
    """
    in_camera = placed(pose, points)
    seen = (in_camera := in_camera[in_camera[:, 2] > 0]) @ K.T
    pixels = np.floor(seen[:, :2] / seen[:, 2:] + 0.5)
    is_inside = ((pixels >= 0) & (pixels < depth.shape[::-1])).all(axis=1)
    if not is_inside.any():
        return None
    pixels, in_camera = pixels[is_inside].astype(int), in_camera[is_inside]
    distances = in_camera[:, 2]
    size = max(np.sqrt(np.prod(np.ptp(pixels, axis=0) + 1) * _POINTS_IN_CELL / len(pixels)), 1)
    cells = ((pixels - pixels.min(axis=0)) / size).astype(int)
    order = np.argsort(distances)
    front = order[np.unique(cells[order] @ (1, 1 << 16), return_index=True)[1]]
    in_metres = 0.001 if depth.dtype.kind in "iu" else 1
    measured = depth[pixels[front, 1], pixels[front, 0]] * in_metres
    is_before = (measured > 0) & (measured < distances[front] - _NEARER)
    # A cell may hold only points of the far side, and then the object itself lies before them.
    found = in_camera[front[is_before]] * (measured / distances[front])[is_before, None]
    squares = (found**2).sum(axis=1)[:, None] - 2 * found @ in_camera.T + (in_camera**2).sum(axis=1)
    return 1 - float(np.sum(squares.min(axis=1) > _NEARER**2)) / len(front)
