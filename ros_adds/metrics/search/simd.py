"""Lays a model out for the vector kernel."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.boxes import enclose, kd_order, padded
from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.metrics.search import kernel
from ros_adds.metrics.search.lanes import WIDTH

# Up to this distance from the model's centre, float32 keeps the mean within 1e-6 of a unit.
_SINGLE_PRECISION_REACH = 2.0


class SimdSearch:
    def __init__(self, targets: Floats, queries: Floats, *, always_double: bool) -> None:
        order = kd_order(targets, WIDTH)
        targets, queries = targets[order], queries[order]
        self._count = len(order)
        self._centres = np.array([targets.mean(axis=0), queries.mean(axis=0)])
        targets = padded(targets - self._centres[0], kernel.LEAF)
        queries = padded(queries - self._centres[1], WIDTH)
        radius = max(lengths(targets).max(), lengths(queries).max())
        self._reach = -1.0 if always_double else float(_SINGLE_PRECISION_REACH - radius)
        boxes, self._first_leaf = _box_tree(targets)
        packets = queries.reshape(-1, WIDTH, 3).swapaxes(1, 2)

        @cache
        def layout(dtype: type) -> list[NDArray[Any]]:
            return [part.astype(dtype).ravel() for part in (targets, boxes, packets)]

        self._layout = layout

    def mean_distances(self, transforms: Floats) -> Floats:
        means = np.empty(len(transforms))
        means.fill(-1.0)
        shared = (self._first_leaf, self._count, np.ascontiguousarray(transforms), self._centres)
        reach = self._reach
        if reach < 0 or kernel.mean_distances(*self._layout(np.float32), *shared, reach, means):
            kernel.mean_distances(*self._layout(np.float64), *shared, np.inf, means)
        return means


def _box_tree(points: Floats) -> tuple[Floats, int]:
    """Boxes in heap order (node i has children FANOUT * i + 1 ...), and the first leaf's index."""
    levels = [enclose(points, points, kernel.LEAF)]
    while len(levels[0][0]) > 1:
        levels.insert(0, enclose(*levels[0], kernel.FANOUT))
    starts = np.cumsum([0] + [kernel.FANOUT**depth for depth in range(len(levels))])
    boxes = np.full((starts[-1], 6), np.inf)  # nothing is ever near an unused node
    for start, (low, high) in zip(starts, levels, strict=False):
        boxes[start : start + len(low)] = np.hstack([low, high])
    return boxes, int(starts[-2])
