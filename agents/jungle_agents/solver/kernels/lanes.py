"""Arithmetic on a whole row of float64 at once, which Numba would do number by number."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from jungle_env.kernels.bits import intrinsic

LANES = 32

_ROW = ir.VectorType(ir.DoubleType(), LANES)


def _row_operation(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., int]:
    """Make an intrinsic `operate(targets, row, sources, row, weight)` that combines two rows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def row_at(place: int) -> Any:
            array = context.make_array(signature.args[place])(context, builder, arguments[place])
            start = builder.mul(arguments[place + 1], arguments[place + 1].type(LANES))
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, start, array.nitems)
            return builder.bitcast(builder.gep(array.data, [start]), _ROW.as_pointer())

        index = ir.IntType(32)
        weight = builder.insert_element(_ROW(ir.Undefined), arguments[4], index(0))
        weights = builder.shuffle_vector(weight, weight, ir.VectorType(index, LANES)(None))
        target, term = row_at(0), builder.fmul(builder.load(row_at(2), align=8), weights)
        builder.store(combine(builder, builder.load(target, align=8), term), target, align=8)

    @intrinsic
    def operate(context: Any, targets: Any, target: Any, sources: Any, source: Any, by: Any) -> Any:
        rows = types.float64[:, ::1]
        return types.void(rows, types.int64, rows, types.int64, types.float64), generate

    return operate


set_row = _row_operation(lambda builder, old, term: term)
add_to_row = _row_operation(lambda builder, old, term: builder.fadd(old, term))
raise_row = _row_operation(
    lambda builder, old, term: builder.select(builder.fcmp_ordered(">", old, term), old, term)
)
