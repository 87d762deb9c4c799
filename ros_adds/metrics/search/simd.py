"""Lays a model out for the vector kernel."""

from array import array
from collections.abc import Callable
from ctypes import c_void_p
from functools import cache, partial

import numpy as np

from ros_adds.geometry.boxes import enclose, kd_order, padded
from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.metrics.search.machine_code import kernels
from ros_adds.metrics.search.sizes import FANOUT, LEAF, WIDTH

# Up to this distance from the model's centre, float32 keeps the mean within 1e-6 of a unit.
_SINGLE_PRECISION_REACH = 2.0


class SimdSearch:
    def __init__(self, targets: Floats, queries: Floats, *, always_double: bool) -> None:
        order, are_same = kd_order(targets, WIDTH), targets is queries
        targets, queries = targets[order], queries[order]
        centres = np.array([targets.mean(axis=0), queries.mean(axis=0)])
        targets = padded(targets - centres[0], LEAF)
        queries = padded(queries - centres[1], WIDTH)
        radius = max(lengths(targets).max(), lengths(queries).max())
        self._reach = -1.0 if always_double else float(_SINGLE_PRECISION_REACH - radius)
        boxes, first_leaf = _box_tree(targets)
        packets, twins = (
            each[: len(queries)].reshape(-1, WIDTH, 3).swapaxes(1, 2) for each in (queries, targets)
        )

        @cache
        def kernel(precision: str) -> Callable[..., int]:
            parts = [np.array(part, precision, order="C") for part in (targets, boxes, packets)]
            parts.append(parts[-1] if are_same else np.array(twins, precision, order="C"))
            # Unlike a bare address, such a pointer keeps its array alive.
            *tree, middles = (each.ctypes.data_as(c_void_p) for each in (*parts, centres))
            return partial(kernels()[precision], *tree, first_leaf, len(order), middles)

        self._kernel = kernel

    def mean_distances(self, transforms: Floats) -> Floats:
        means, matrices = (
            array("d", [-1.0]) * len(transforms),
            np.asarray(transforms, float).tobytes(),
        )
        shared = len(transforms), matrices, means.buffer_info()[0]
        if self._reach < 0 or self._kernel("float32")(self._reach, *shared):
            self._kernel("float64")(np.inf, *shared)
        return np.asarray(means)


def _box_tree(points: Floats) -> tuple[Floats, int]:
    """Boxes in heap order (node i has children FANOUT * i + 1 ...), and the first leaf's index."""
    levels = [enclose(points, points, LEAF)]
    while len(levels[0][0]) > 1:
        levels.insert(0, enclose(*levels[0], FANOUT))
    starts = np.cumsum([0] + [FANOUT**depth for depth in range(len(levels))])
    boxes = np.full((starts[-1], 6), np.inf)  # nothing is ever near an unused node
    for start, (low, high) in zip(starts, levels, strict=False):
        boxes[start : start + len(low)] = np.hstack([low, high])
    return boxes, int(starts[-2])
