"""A numba type that holds sixteen numbers and computes on all of them at once.

It compiles to an LLVM vector, which becomes AVX, AVX-512 or NEON code as the processor allows, so
the kernel's speed does not depend on what the loop vectoriser happens to recognise.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from ros_adds.metrics.search.sizes import WIDTH

_FUSE = ("contract",)


class Lanes(types.Type):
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
