"""Lays a model out for the vector kernel."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from ros_adds.geometry.boxes import enclose, kd_order, padded
from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.metrics.search.kernel import FANOUT, LEAF, RING, WIDTH, fill_distances

# Up to this distance from the model's centre, float32 keeps a distance within 1e-6 of a unit.
_SINGLE_PRECISION_REACH = 2.0
_RINGS = 6
_MOST_POINTS_WITH_RINGS = 12_000  # in a denser model, they end within a good estimate's error
_PACKETS_AT_ONCE = 32


class SimdSearch:
    def __init__(self, targets: Floats, queries: Floats, *, once: bool) -> None:
        order, are_same = kd_order(targets, WIDTH), targets is queries
        targets, queries = targets[order], queries[order]
        centres = np.array([targets.mean(axis=0), queries.mean(axis=0)])
        targets = padded(targets - centres[0], LEAF)
        queries = padded(queries - centres[1], WIDTH)
        radius = max(lengths(targets).max(), lengths(queries).max())
        self._reach = -1.0 if once else float(_SINGLE_PRECISION_REACH - radius)
        boxes, first_leaf = _box_tree(targets)
        packets, twins = (
            each[: len(queries)].reshape(-1, WIDTH, 3).swapaxes(1, 2) for each in (queries, targets)
        )

        has_rings = not once and _RINGS * RING < len(order) <= _MOST_POINTS_WITH_RINGS
        around = _rings(targets[: len(order)], twins) if has_rings else (np.empty(0),) * 2

        @cache
        def kernel(precision: str) -> Callable[..., int]:
            parts = [part.astype(precision).ravel() for part in (targets, boxes, packets)]
            parts.append(parts[-1] if are_same else twins.astype(precision).ravel())
            parts += [part.astype(precision).ravel() for part in around]
            return partial(fill_distances, *parts, first_leaf, len(order), centres)

        self._kernel = kernel

    def nearest_distances(self, transforms: Floats) -> Floats:
        matrices, found = np.require(transforms, float, ["C", "W"]), np.zeros((len(transforms), 2))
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


def _rings(targets: Floats, packets: Floats) -> tuple[Floats, Floats]:
    """For each packet: the targets around it, the nearest first, and a clearance for each ring.

    That is the distance from each of its points to all targets that are in no ring up to this one.
    """
    rings, clearances, size = [], [], _RINGS * RING
    squares = lengths(targets) ** 2
    for start in range(0, len(packets), _PACKETS_AT_ONCE):
        own = packets[start : start + _PACKETS_AT_ONCE]
        centres = own.mean(axis=2, keepdims=True)
        order = np.argpartition(squares - 2 * centres[..., 0] @ targets.T, size)
        near, own = targets[order[:, : size + 1]] - centres.swapaxes(1, 2), own - centres
        radii, own_radii = lengths(near)[..., None], lengths(own.swapaxes(1, 2))[:, None]
        apart = np.sqrt((radii**2 + own_radii**2 - 2 * near @ own).clip(0))
        apart[:, size:] = radii[:, size:] - own_radii  # the least that any further target can be
        ranks, each = apart[:, :size].min(axis=2).argsort(), np.arange(len(own))[:, None]
        later = apart[each, ranks[:, RING:]].reshape(len(own), -1, RING, WIDTH).min(axis=2)
        later = np.concatenate([later, apart[:, size:]], axis=1)
        clearances.append(np.minimum.accumulate(later[:, ::-1], axis=1)[:, ::-1])
        rings.append(targets[order[each, ranks]])
    return np.concatenate(rings), np.concatenate(clearances)
