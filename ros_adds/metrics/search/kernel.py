"""Exact nearest-point distances for packets of sixteen neighbouring queries.

Neighbours on the model stay neighbours after any rigid motion, so a whole packet walks the tree
together and opens a box if any of its queries could still gain from it.
"""

from functools import partial
from typing import Any

import numpy as np
from numba import cfunc, njit, types

from ros_adds.metrics.search.lanes import (
    any_less,
    filled,
    load,
    maximum,
    minimum,
    store,
    sum_of_roots,
    unfilled,
)
from ros_adds.metrics.search.sizes import FANOUT, LEAF, WIDTH

_SLOTS = 128  # FANOUT for each level of the deepest possible tree
_new_stack, _new_bounds, _new_move = unfilled(_SLOTS), unfilled(_SLOTS * WIDTH), unfilled(12)

# Without reference counting or exceptions, so that the machine code needs nothing of numba.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_compiled: Any = partial(njit, forceinline=True, **_OPTIONS)


@_compiled(inline="always")
def _to_box(boxes: Any, node: int, x: Any, y: Any, z: Any) -> Any:
    at = 6 * node
    dx = x - minimum(maximum(x, boxes[at]), boxes[at + 3])
    dy = y - minimum(maximum(y, boxes[at + 1]), boxes[at + 4])
    dz = z - minimum(maximum(z, boxes[at + 2]), boxes[at + 5])
    return dx * dx + dy * dy + dz * dz


@_compiled(inline="always")
def _to_point(targets: Any, point: int, x: Any, y: Any, z: Any) -> Any:
    dx = x - targets[3 * point]
    dy = y - targets[3 * point + 1]
    dz = z - targets[3 * point + 2]
    return dx * dx + dy * dy + dz * dz


@_compiled()
def _search(
    targets: Any,
    boxes: Any,
    packets: Any,
    twins: Any,
    first_leaf: int,
    count: int,
    move: Any,
) -> float:
    """The sum of each moved query's distance to its nearest target."""
    stack, bounds = _new_stack(np.int64(0)), _new_bounds(targets[0])
    total = 0.0
    for start in range(0, count, WIDTH):
        a = load(packets, 3 * start)
        b = load(packets, 3 * start + WIDTH)
        c = load(packets, 3 * start + 2 * WIDTH)
        x = a * move[0] + b * move[1] + c * move[2] + move[3]
        y = a * move[4] + b * move[5] + c * move[6] + move[7]
        z = a * move[8] + b * move[9] + c * move[10] + move[11]
        # A query's twin among the targets is near for a good estimate, and rules out most boxes.
        dx = x - load(twins, 3 * start)
        dy = y - load(twins, 3 * start + WIDTH)
        dz = z - load(twins, 3 * start + 2 * WIDTH)
        best = dx * dx + dy * dy + dz * dz
        # An entry is a node and the slot of `bounds` that holds the packet's distances to its box.
        stack[0], top = 0, 1
        store(bounds, 0, filled(x, 0.0))
        while top:
            top -= 1
            entry = stack[top]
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
            nearest, least = 0, bounds[slot * WIDTH] + np.float32(np.inf)
            for i in range(FANOUT):
                at = (slot + i) * WIDTH
                key = bounds[at] + bounds[at + WIDTH - 1]
                nearest = i if key < least else nearest
                least = min(key, least)
            # Pushed without a branch; the XOR puts the nearest child and its siblings on top.
            for i in range(FANOUT):
                turn = (FANOUT - 1 - i) ^ nearest
                stack[top] = (child + turn) * _SLOTS + slot + turn
                top += (wanted >> turn) & 1
        total += sum_of_roots(best, count - start)
    return total


def _mean_distances(
    targets: Any,
    boxes: Any,
    packets: Any,
    twins: Any,
    first_leaf: int,
    count: int,
    centres: Any,
    reach: float,
    poses: int,
    transforms: Any,
    means: Any,
) -> int:
    """Fill the negative entries of `means`; return how many were left as farther than `reach`."""
    move, left = _new_move(targets[0]), 0
    for k in range(poses):
        if means[k] >= 0:
            continue
        shift = 0.0
        for row in range(3):
            at = 16 * k + 4 * row
            offset = transforms[at + 3] - centres[row]
            for column in range(3):
                move[4 * row + column] = transforms[at + column]
                offset += transforms[at + column] * centres[3 + column]
            move[4 * row + 3] = offset
            shift += offset * offset
        if shift > reach * reach:
            left += 1
        else:
            means[k] = _search(targets, boxes, packets, twins, first_leaf, count, move) / count
    return left


def as_llvm(precision: str) -> str:
    """`_mean_distances` for float32 or float64, as a C function that is named `precision`."""
    numbers, doubles = (types.CPointer(getattr(types, each)) for each in (precision, "float64"))
    whole, real = types.int64, types.float64
    signature = whole(
        numbers, numbers, numbers, numbers, whole, whole, doubles, real, whole, doubles, doubles
    )
    function = cfunc(signature, **_OPTIONS)(_mean_distances)
    return str(function.inspect_llvm().replace(function.native_name, precision))
