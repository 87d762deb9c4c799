"""How much of an object's silhouette a depth image shows."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats, placed

_NEARER = 0.015  # metres by which something must lie before the object to hide it, as in VSD
_POINTS_IN_CELL = 12


def visible_fraction(points: Floats, pose: Floats, K: Floats, depth: NDArray[Any]) -> float | None:
    """Of the part that lies in the image. A 16-bit `depth` is in millimetres.

    The silhouette is a grid of cells, each with its nearest point, so a model needs no faces.
    """
    seen = placed(pose, points) @ K.T
    seen = seen[seen[:, 2] > 0]
    pixels = np.floor(seen[:, :2] / seen[:, 2:] + 0.5)
    is_inside = ((pixels >= 0) & (pixels < depth.shape[::-1])).all(axis=1)
    if not is_inside.any():
        return None
    pixels, distances = pixels[is_inside].astype(int), seen[is_inside, 2]
    size = max(np.sqrt(np.prod(np.ptp(pixels, axis=0) + 1) * _POINTS_IN_CELL / len(pixels)), 1)
    cells = ((pixels - pixels.min(axis=0)) / size).astype(int)
    order = np.argsort(distances)
    front = order[np.unique(cells[order] @ (1, 1 << 16), return_index=True)[1]]
    # At the rim a cell may hold only points that the object itself hides, so its neighbours count.
    nearest = np.full(cells.max(axis=0) + 3, np.inf)
    nearest[tuple(cells[front].T + 1)] = distances[front]
    surface = sliding_window_view(nearest, (3, 3)).min(axis=(2, 3))[tuple(cells[front].T)]
    measured = depth[pixels[front, 1], pixels[front, 0]] * (
        0.001 if depth.dtype.kind in "iu" else 1
    )
    return 1 - float(np.mean((measured > 0) & (measured < surface - _NEARER)))
