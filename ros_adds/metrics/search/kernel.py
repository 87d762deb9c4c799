"""Exact nearest-point distances for packets of sixteen neighbouring queries.

Neighbours on the model stay neighbours after any rigid motion, so a whole packet walks the tree
together and opens a box if any of its queries could still gain from it. A packet that has moved
only a little needs no tree: its nearest targets are in a few rings around its own place.

All compiled code and its constants are in this one file, because numba renews its cache only when
the file of the cached function changes.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from ros_adds.compiling import machine_code
from ros_adds.geometry.matrices import Floats

WIDTH = 16  # queries in a packet
LEAF = 16  # points
FANOUT = 4
RING = 32  # points
_POSES = 32  # that a packet is searched for in a row, while its targets are in the cache
_SLOTS = 128  # FANOUT for each level of the deepest possible tree
_FUSE = ("contract",)


class Lanes(types.Type):
    """Sixteen numbers that are computed on at once.

    It compiles to an LLVM vector, which becomes AVX, AVX-512 or NEON code as the processor allows,
    so the speed does not depend on what the loop vectoriser happens to recognise.
    """

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    """Put a scalar in every lane; lanes stay as they are."""
    if isinstance(given, Lanes):
        return value
    blank = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    scalar = context.cast(builder, value, given, lanes.dtype)
    first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _binary(emit: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    """An operation on lanes and either lanes or a scalar."""

    def typed(_typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return emit(builder, values[0], _spread(context, builder, values[1], right, left))

        return (result or left)(left, right), generate

    return intrinsic(typed)


def _as_operator(symbol: Any, operation: Any) -> None:
    def select(left: Any, right: Any) -> Any:
        return (lambda left, right: operation(left, right)) if isinstance(left, Lanes) else None

    overload(symbol, strict=False)(select)


def _as_integers(operation: str, builder: Any, *lanes: Any) -> Any:
    """Unless both are negative, numbers compare as their bits do. That spares the multipliers."""
    whole = ir.VectorType(ir.IntType(64 if lanes[0].type.element == ir.DoubleType() else 32), WIDTH)
    kind, name = ir.FunctionType(whole, [whole, whole]), f"llvm.{operation}.v{WIDTH}{whole.element}"
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    found = builder.call(function, [builder.bitcast(each, whole) for each in lanes])
    return builder.bitcast(found, lanes[0].type)


def _any_less(builder: Any, left: Any, right: Any) -> Any:
    mask = builder.bitcast(builder.fcmp_ordered("<", left, right), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


_as_operator(operator.add, _binary(lambda ops, a, b: ops.fadd(a, b, flags=_FUSE)))
_as_operator(operator.sub, _binary(lambda ops, a, b: ops.fsub(a, b, flags=_FUSE)))
_as_operator(operator.mul, _binary(lambda ops, a, b: ops.fmul(a, b, flags=_FUSE)))
minimum, maximum = (_binary(partial(_as_integers, each)) for each in ("smin", "smax"))
filled = _binary(lambda _ops, _like, value: value)
any_less = _binary(_any_less, types.boolean)


@intrinsic
def roots(_typing: Any, lanes: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        name = f"llvm.sqrt.v{WIDTH}f{lanes.dtype.bitwidth}"
        root = ir.FunctionType(values[0].type, [values[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, root, name), values)

    return lanes(lanes), generate


@intrinsic
def sum_of(_typing: Any, lanes: Any, _count: Any) -> Any:
    """Of the first `count` lanes, added up in float64."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        wide = ir.VectorType(ir.DoubleType(), WIDTH)
        count = _spread(context, builder, values[1], types.intp, Lanes(types.float64))
        counts = builder.fcmp_ordered("<", wide(list(range(WIDTH))), count)
        total = builder.select(counts, builder.fpext(values[0], wide), wide(None))
        for half in (WIDTH >> k for k in range(1, WIDTH.bit_length())):
            swapped = ir.VectorType(ir.IntType(32), WIDTH)([k ^ half for k in range(WIDTH)])
            total = builder.fadd(total, builder.shuffle_vector(total, total, swapped))
        return builder.extract_element(total, ir.IntType(32)(0))

    return types.float64(lanes, types.intp), generate


def unfilled(count: int) -> Any:
    """A function that gives room on the stack for `count` numbers of its argument's type."""

    def typed(_typing: Any, like: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, _values: Any) -> Any:
            room = cgutils.alloca_once(builder, context.get_value_type(like), count)
            room.align = 64
            return room

        return types.CPointer(like)(like), generate

    return intrinsic(typed)


@intrinsic
def pointer_to(_typing: Any, array: Any) -> Any:
    """Indexing a pointer needs no test for a negative index, and no reference count."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return types.CPointer(array.dtype)(array), generate


def _address(context: Any, builder: Any, numbers: Any, pointer: Any, start: Any) -> Any:
    vector = context.get_value_type(Lanes(numbers.dtype))
    return builder.bitcast(builder.gep(pointer, [start]), vector.as_pointer())


@intrinsic
def load(_typing: Any, numbers: Any, _start: Any) -> Any:
    """The numbers behind a pointer, from an index on."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, numbers, *values), align=4)

    return Lanes(numbers.dtype)(numbers, types.intp), generate


@intrinsic
def store(_typing: Any, numbers: Any, _start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, numbers, *values[:2]), align=4)

    return types.none(numbers, types.intp, lanes), generate


_new_stack, _new_bounds = unfilled(_SLOTS), unfilled(_SLOTS * WIDTH)
_new_rows, _new_moves, _new_worst = (unfilled(_POSES * size) for size in (1, 12, WIDTH))
_compiled: Any = partial(njit, forceinline=True, error_model="numpy")


@_compiled(inline="always")
def _to_box(boxes: Any, node: int, x: Any, y: Any, z: Any) -> Any:
    at = 6 * node
    dx = maximum(maximum(x - boxes[at + 3], 0.0), filled(x, boxes[at]) - x)
    dy = maximum(maximum(y - boxes[at + 4], 0.0), filled(y, boxes[at + 1]) - y)
    dz = maximum(maximum(z - boxes[at + 5], 0.0), filled(z, boxes[at + 2]) - z)
    return dx * dx + dy * dy + dz * dz


@_compiled(inline="always")
def _to_point(targets: Any, point: int, x: Any, y: Any, z: Any) -> Any:
    dx = x - targets[3 * point]
    dy = y - targets[3 * point + 1]
    dz = z - targets[3 * point + 2]
    return dx * dx + dy * dy + dz * dz


@_compiled()
def _among(targets: Any, first: int, count: int, x: Any, y: Any, z: Any, best: Any) -> Any:
    for pair in range(count // 2):
        one = _to_point(targets, first + 2 * pair, x, y, z)
        two = _to_point(targets, first + 2 * pair + 1, x, y, z)
        best = minimum(minimum(one, two), best)
    return best


@_compiled()
def _in_tree(tree: Any, x: Any, y: Any, z: Any, best: Any) -> Any:
    """An entry of the stack is a node, and the slot of `bounds` with the distances to its box."""
    targets, boxes, first_leaf, stack, bounds = tree
    stack[0], top = 0, 1
    store(bounds, 0, filled(x, 0.0))
    while top:
        top -= 1
        node, slot = stack[top] // _SLOTS, stack[top] % _SLOTS
        if not any_less(load(bounds, slot * WIDTH), best):
            continue
        if node >= first_leaf:
            best = _among(targets, (node - first_leaf) * LEAF, LEAF, x, y, z, best)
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
    return best


@_compiled()
def _nearest(tree: Any, around: Any, start: int, x: Any, y: Any, z: Any) -> Any:
    """The distances of the packet that begins at `start`, and lies at x, y and z."""
    twins, rings, clearances, count = around
    dx = x - load(twins, 3 * start)
    dy = y - load(twins, 3 * start + WIDTH)
    dz = z - load(twins, 3 * start + 2 * WIDTH)
    best = dx * dx + dy * dy + dz * dz
    moved, first = roots(best), start // WIDTH * count
    if count and not any_less(load(clearances, (first + count - 1) * WIDTH), moved * 1.5):
        for ring in range(first, first + count):
            best = _among(rings, ring * RING, RING, x, y, z, best)
            distances = roots(best)
            if not any_less(load(clearances, ring * WIDTH), moved + distances):
                return distances
    return roots(_in_tree(tree, x, y, z, best))


@_compiled()
def _centre(transforms: Floats, k: int, centres: Floats, moves: Any, at: int) -> float:
    """Note the kth transform as it is between the two centres, and give how far it shifts."""
    shift = 0.0
    for row in range(3):
        offset = transforms[k, row, 3] - centres[0, row]
        for column in range(3):
            moves[at + 4 * row + column] = transforms[k, row, column]
            offset += transforms[k, row, column] * centres[1, column]
        moves[at + 4 * row + 3] = offset
        shift += offset * offset
    return math.sqrt(shift)


def _fill_distances(
    targets: Any,
    boxes: Any,
    packets: Any,
    twins: Any,
    rings: Any,
    clearances: Any,
    first_leaf: int,
    count: int,
    centres: Floats,
    reach: float,
    transforms: Floats,
    found: Floats,
) -> int:
    """Add the mean and the largest distance to the rows of `found` that are zero.

    Gives how many were left, since they lie farther than `reach`.
    """
    like, queries = targets[0], pointer_to(packets)
    stack, bounds = _new_stack(np.int64(0)), _new_bounds(like)
    tree = pointer_to(targets), pointer_to(boxes), first_leaf, stack, bounds
    ring_count = 3 * len(clearances) // len(packets)
    around = pointer_to(twins), pointer_to(rings), pointer_to(clearances), ring_count
    rows, moves, worst = _new_rows(np.int64(0)), _new_moves(like), _new_worst(like)
    left = 0
    for first in range(0, len(transforms), _POSES):
        poses = 0
        for k in range(first, min(first + _POSES, len(transforms))):
            if _centre(transforms, k, centres, moves, 12 * poses) > reach:
                left += 1
            elif not found[k, 1]:
                store(worst, poses * WIDTH, filled(load(queries, 0), 0.0))
                rows[poses], poses = k, poses + 1
        for start in range(0, count, WIDTH):
            a = load(queries, 3 * start)
            b = load(queries, 3 * start + WIDTH)
            c = load(queries, 3 * start + 2 * WIDTH)
            for pose in range(poses):
                at = 12 * pose
                x = a * moves[at] + b * moves[at + 1] + c * moves[at + 2] + moves[at + 3]
                y = a * moves[at + 4] + b * moves[at + 5] + c * moves[at + 6] + moves[at + 7]
                z = a * moves[at + 8] + b * moves[at + 9] + c * moves[at + 10] + moves[at + 11]
                distances = _nearest(tree, around, start, x, y, z)
                found[rows[pose], 0] += sum_of(distances, count - start)
                # The last packet is padded with a real query.
                store(worst, pose * WIDTH, maximum(distances, load(worst, pose * WIDTH)))
        for pose in range(poses):
            found[rows[pose], 0] /= count
            for lane in range(WIDTH):
                found[rows[pose], 1] = max(found[rows[pose], 1], worst[pose * WIDTH + lane])
    return left


_SIGNATURES = [
    f"i8({f'{each}[::1], ' * 6}i8, i8, f8[:, ::1], f8, f8[:, :, ::1], f8[:, ::1])"
    for each in ("f4", "f8")
]
fill_distances: Callable[..., int] = machine_code(_fill_distances, _SIGNATURES, nogil=True)
