"""Fetching a layout ahead of its turn: in a family, each game of a batch reads another one."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from jungle_env.kernels.bits import intrinsic
from jungle_env.kernels.schema import LAYOUT

_CACHE_LINE = 64
# The fields that most steps read, and how many bytes of each a layout of the usual size fills.
_OFTEN_READ = {
    "finish_round": 128,  # with the numbers that follow it
    "color_cells": 424,  # with the sets that follow it
    "cell_butterfly": 256,  # with the next three
    "butterfly_cells": 96,
    "flower_cells": 96,
    "half": 96,
    "matching_half": 96,
    "symbol_color": 12,
    "faces": 32,
    "roles": 32,
    "role_tokens": 96,
}


@intrinsic
def prefetch_layout(typing_context: Any, layout: Any) -> Any:
    """A hint to the processor, which changes no result."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        byte, number = cgutils.voidptr_t, ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, number, number, number])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [byte], kind)
        for field, size in _OFTEN_READ.items():
            start = LAYOUT.fields[field][1]  # type: ignore[index]
            for offset in (*range(start, start + size, _CACHE_LINE), start + size - 1):
                address = cgutils.pointer_add(builder, arguments[0], offset, byte)
                # For reading, into every level of the cache, as data.
                builder.call(prefetch, [address, number(0), number(3), number(1)])

    return types.void(layout), generate
