"""The time, so that a step which would be long can give up at the task's deadline."""

import time
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def now(typing: Any) -> Any:
    """Seconds on the C library's monotonic clock, which needs no GIL."""

    def lower(context: Any, builder: Any, *_: Any) -> Any:
        small, whole, real = ir.IntType(32), ir.IntType(64), ir.DoubleType()
        reading, kind = cgutils.alloca_once(builder, whole, 2), ir.FunctionType(small, [small, whole.as_pointer()])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "clock_gettime"),
            [small(time.CLOCK_MONOTONIC), reading],
        )
        seconds, nanos = (builder.sitofp(builder.load(builder.gep(reading, [whole(i)])), real) for i in range(2))
        return builder.fadd(seconds, builder.fmul(nanos, real(1e-9)))

    return types.float64(), lower
