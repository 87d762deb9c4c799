"""Exact nearest-point distances for packets of sixteen neighbouring queries.

Neighbours on the model stay neighbours after any rigid motion, so a whole packet walks the tree
together and opens a box if any of its queries could still gain from it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, uint64

from ros_adds.metrics.search.lanes import WIDTH, any_less, filled, load, maximum, minimum, store

LEAF = 32
FANOUT = 4
_SLOTS = 128  # FANOUT for each level of the deepest possible tree


def _compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        except RuntimeError:  # neither the install nor the home folder can hold a cache
            return njit(nogil=True, error_model="numpy", **options)(function)

    return decorate


@_compiled(inline="always")
def _to_box(boxes: Any, node: int, x: Any, y: Any, z: Any) -> Any:
    at = 6 * node  # unsigned indices spare numba's test for negative ones
    dx = x - minimum(maximum(x, boxes[uint64(at)]), boxes[uint64(at + 3)])
    dy = y - minimum(maximum(y, boxes[uint64(at + 1)]), boxes[uint64(at + 4)])
    dz = z - minimum(maximum(z, boxes[uint64(at + 2)]), boxes[uint64(at + 5)])
    return dx * dx + dy * dy + dz * dz


@_compiled(inline="always")
def _to_point(targets: Any, point: int, x: Any, y: Any, z: Any) -> Any:
    dx = x - targets[uint64(3 * point)]
    dy = y - targets[uint64(3 * point + 1)]
    dz = z - targets[uint64(3 * point + 2)]
    return dx * dx + dy * dy + dz * dz


# Without reference counting, which would cost more than a box test.
@_compiled(_nrt=False)
def _search(
    targets: Any,
    boxes: Any,
    packets: Any,
    first_leaf: int,
    move: Any,
    stack: Any,
    bounds: Any,
    squared: Any,
) -> None:
    """Fill `squared` with each moved query's squared distance to its nearest target."""
    for start in range(0, len(squared), WIDTH):
        a = load(packets, 3 * start)
        b = load(packets, 3 * start + WIDTH)
        c = load(packets, 3 * start + 2 * WIDTH)
        x = a * move[0, 0] + b * move[0, 1] + c * move[0, 2] + move[0, 3]
        y = a * move[1, 0] + b * move[1, 1] + c * move[1, 2] + move[1, 3]
        z = a * move[2, 0] + b * move[2, 1] + c * move[2, 2] + move[2, 3]
        best = filled(x, np.inf)
        # An entry is a node and the slot of `bounds` that holds the packet's distances to its box.
        stack[0], top = 0, 1
        store(bounds, 0, filled(x, 0.0))
        while top:
            top -= 1
            entry = stack[uint64(top)]
            node, slot = entry // _SLOTS, entry % _SLOTS
            if not any_less(load(bounds, slot * WIDTH), best):
                continue
            if node >= first_leaf:
                point = (node - first_leaf) * LEAF
                for pair in range(LEAF // 2):
                    one = _to_point(targets, point + 2 * pair, x, y, z)
                    two = _to_point(targets, point + 2 * pair + 1, x, y, z)
                    best = minimum(minimum(one, two), best)
                continue
            child, slot = node * FANOUT + 1, (slot // FANOUT + 1) * FANOUT
            wanted = 0
            for i in range(FANOUT):
                bound = _to_box(boxes, child + i, x, y, z)
                store(bounds, (slot + i) * WIDTH, bound)
                wanted |= any_less(bound, best) << i
            nearest, least = 0, bounds[uint64(slot * WIDTH)] + np.float32(np.inf)
            for i in range(FANOUT):
                at = (slot + i) * WIDTH
                key = bounds[uint64(at)] + bounds[uint64(at + WIDTH - 1)]
                nearest = i if key < least else nearest
                least = min(key, least)
            # Pushed without a branch; the XOR puts the nearest child and its siblings on top.
            for i in range(FANOUT):
                turn = (FANOUT - 1 - i) ^ nearest
                stack[uint64(top)] = (child + turn) * _SLOTS + slot + turn
                top += (wanted >> turn) & 1
        store(squared, start, best)


@_compiled(fastmath={"reassoc"})
def _mean_root(squared: Any, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += np.sqrt(squared[i])
    return total / count


@_compiled()
def mean_distances(
    targets: Any,
    boxes: Any,
    packets: Any,
    first_leaf: int,
    count: int,
    transforms: Any,
    centres: Any,
    reach: float,
    means: Any,
) -> int:
    """Fill the negative entries of `means`; return how many were left as farther than `reach`."""
    move = np.empty((3, 4), targets.dtype)
    stack = np.empty(_SLOTS, np.int64)
    bounds = np.empty(_SLOTS * WIDTH, targets.dtype)
    squared = np.empty(len(packets) // 3, targets.dtype)
    left = 0
    for k in range(len(means)):
        if means[k] >= 0:
            continue
        shift = 0.0
        for row in range(3):
            offset = transforms[k, row, 3] - centres[0, row]
            for column in range(3):
                move[row, column] = transforms[k, row, column]
                offset += transforms[k, row, column] * centres[1, column]
            move[row, 3] = offset
            shift += offset * offset
        if np.sqrt(shift) > reach:
            left += 1
            continue
        _search(targets, boxes, packets, first_leaf, move, stack, bounds, squared)
        means[k] = _mean_root(squared, count)
    return left
