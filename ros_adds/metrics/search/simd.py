"""Lays a model out for the vector kernel."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from ros_adds.geometry.boxes import enclose, kd_order, padded
from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.metrics.search.kernel import FANOUT, LEAF, WIDTH, fill_distances

# Up to this distance from the model's centre, float32 keeps a distance within 1e-6 of a unit.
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
            parts = [part.astype(precision).ravel() for part in (targets, boxes, packets)]
            parts.append(parts[-1] if are_same else twins.astype(precision).ravel())
            return partial(fill_distances, *parts, first_leaf, len(order), centres)

        self._kernel = kernel

    def nearest_distances(self, transforms: Floats) -> Floats:
        matrices = np.array(transforms, float, order="C")
        found = np.full((len(matrices), 2), -1.0)
        if self._reach < 0 or self._kernel("float32")(self._reach, matrices, found):
            self._kernel("float64")(np.inf, matrices, found)
        return found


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
