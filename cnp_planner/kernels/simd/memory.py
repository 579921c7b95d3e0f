"""Moving lanes to and from float32 arrays, and records that live on the stack."""

from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cnp_planner.kernels.simd.lanes import FLOATS, LANES, WIDTH, convert

R = TypeVar("R")


def address(context: Any, builder: Any, kind: Any, array: Any, index_kind: Any, index: Any, count: int) -> Any:
    """Emit a pointer to `count` elements of a C-ordered array, from an index whose missing last axes are zero."""
    if isinstance(index_kind, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, index), index_kind, strict=True))
    else:
        parts = [(index, index_kind)]
    number = context.get_value_type(types.intp)
    indices = [context.cast(builder, *part, types.intp) for part in parts] + [number(0)] * (kind.ndim - len(parts))
    view = context.make_array(kind)(context, builder, array)
    fixed = isinstance(kind, types.NestedArray)
    shape = [number(size) for size in kind.shape] if fixed else cgutils.unpack_tuple(builder, view.shape)
    offset = number(0)
    for size, at in zip(shape, indices, strict=True):
        offset = builder.add(builder.mul(offset, size), at)
    if context.enable_boundscheck:
        for at in (offset, builder.add(offset, number(count - 1))):
            cgutils.do_boundscheck(context, builder, at, view.nitems)
    return builder.gep(view.data, [offset])


def _holds_lanes(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The sixteen values from `array[index]` on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = address(context, builder, array, values[0], index, values[1], WIDTH)
        return builder.load(builder.bitcast(pointer, FLOATS.as_pointer()), align=4)

    return (LANES(array, index), lower) if _holds_lanes(array) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = address(context, builder, array, values[0], index, values[1], WIDTH)
        value = convert(context, builder, values[2], lanes, LANES)
        builder.store(value, builder.bitcast(pointer, FLOATS.as_pointer()), align=4)

    return (types.void(array, index, lanes), lower) if _holds_lanes(array) else None


@intrinsic
def _allocate(typing: Any, dtype: Any) -> Any:

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.goto_entry_block():
            pointer = builder.alloca(ir.ArrayType(ir.IntType(8), dtype.dtype.size))
        pointer.align = 4 * WIDTH
        return builder.bitcast(pointer, context.get_value_type(dtype.dtype))

    return dtype.dtype(dtype), lower


# `local(Class)` is an uninitialised record that lasts until the calling function returns. One call site has one record.
local: Callable[[type[R]], R] = _allocate
