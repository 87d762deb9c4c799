"""Exact nearest-point distances for packets of sixteen neighbouring queries.

Neighbours on the model stay neighbours after any rigid motion, so a whole packet walks the tree
together and opens a box if any of its queries could still gain from it.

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

from ros_adds.geometry.matrices import Floats

WIDTH = 16  # queries in a packet
LEAF = 32  # points
FANOUT = 8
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


def _any_less(builder: Any, left: Any, right: Any) -> Any:
    mask = builder.bitcast(builder.fcmp_ordered("<", left, right), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


_as_operator(operator.add, _binary(lambda ops, a, b: ops.fadd(a, b, flags=_FUSE)))
_as_operator(operator.sub, _binary(lambda ops, a, b: ops.fsub(a, b, flags=_FUSE)))
_as_operator(operator.mul, _binary(lambda ops, a, b: ops.fmul(a, b, flags=_FUSE)))
minimum = _binary(lambda ops, a, b: ops.select(ops.fcmp_ordered("<", a, b), a, b))
maximum = _binary(lambda ops, a, b: ops.select(ops.fcmp_ordered(">", a, b), a, b))
filled = _binary(lambda _ops, _like, value: value)
any_less = _binary(_any_less, types.boolean)


@intrinsic
def sum_of_roots(_typing: Any, lanes: Any, _count: Any) -> Any:
    """Of the first `count` lanes, added up in float64."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        squares, wide = values[0], ir.VectorType(ir.DoubleType(), WIDTH)
        name = f"llvm.sqrt.v{WIDTH}f{lanes.dtype.bitwidth}"
        root = ir.FunctionType(squares.type, [squares.type])
        roots = builder.call(cgutils.get_or_insert_function(builder.module, root, name), [squares])
        count = _spread(context, builder, values[1], types.intp, Lanes(types.float64))
        counts = builder.fcmp_ordered("<", wide(list(range(WIDTH))), count)
        total = builder.select(counts, builder.fpext(roots, wide), wide(None))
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


_new_stack, _new_bounds, _new_move = unfilled(_SLOTS), unfilled(_SLOTS * WIDTH), unfilled(12)
_compiled: Any = partial(njit, forceinline=True, error_model="numpy")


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
) -> tuple[float, float]:
    """The mean and the largest of each moved query's distance to its nearest target."""
    stack, bounds = _new_stack(np.int64(0)), _new_bounds(targets[0])
    total, worst = 0.0, filled(load(packets, 0), 0.0)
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
        worst = maximum(best, worst)  # the last packet is padded with a real query
    store(bounds, 0, worst)
    largest = 0.0
    for lane in range(WIDTH):
        largest = max(largest, bounds[lane])
    return total / count, math.sqrt(largest)


def _fill_distances(
    targets: Any,
    boxes: Any,
    packets: Any,
    twins: Any,
    first_leaf: int,
    count: int,
    centres: Floats,
    reach: float,
    transforms: Floats,
    found: Floats,
) -> int:
    """Fill the negative rows of `found`; return how many were left as farther than `reach`."""
    tree = pointer_to(targets), pointer_to(boxes), pointer_to(packets), pointer_to(twins)
    move, left = _new_move(targets[0]), 0
    for k in range(len(transforms)):
        if found[k, 0] >= 0:
            continue
        shift = 0.0
        for row in range(3):
            offset = transforms[k, row, 3] - centres[0, row]
            for column in range(3):
                move[4 * row + column] = transforms[k, row, column]
                offset += transforms[k, row, column] * centres[1, column]
            move[4 * row + 3] = offset
            shift += offset * offset
        if shift > reach * reach:
            left += 1
        else:
            found[k, 0], found[k, 1] = _search(*tree, first_leaf, count, move)
    return left


# With signatures it is compiled on import, so the node never stops for that while it runs.
_SIGNATURES = [
    f"i8({f}[::1], {f}[::1], {f}[::1], {f}[::1], i8, i8, f8[:, ::1], f8, f8[:, :, ::1], f8[:, ::1])"
    for f in ("f4", "f8")
]
try:
    fill_distances = _compiled(_SIGNATURES, nogil=True, cache=True)(_fill_distances)
except Exception:  # no folder is writable, the disk is full, or the cache is damaged
    fill_distances = _compiled(_SIGNATURES, nogil=True)(_fill_distances)
