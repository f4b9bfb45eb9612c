"""Small ReLU networks. Each row is computed alone, so play does not depend on the batch."""

import math
from itertools import chain
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from jungle_env.compiler.decorators import inlined, kernel
from jungle_env.kernels.bits import intrinsic, lowest_bit, shift_down, without_lowest
from jungle_env.kernels.schema import Array, Struct, struct_type

MAX_WIDTH = 2048
# Weights are kept in strips of this many units, whose running totals fit in registers.
STRIP = 32

SCRATCH = struct_type(
    activations=("f4", MAX_WIDTH),
    count="i8",  # of the inputs that are listed
    inputs=("i4", MAX_WIDTH + 1),
    factors=("f4", MAX_WIDTH + 1),
)


@intrinsic
def add_strips(
    typing_context: Any, start: Any, strips: Any, inputs: Any, factors: Any, totals: Any
) -> Any:
    """Compute `totals = start + sum(factors[i] * strips[inputs[i]])` for one strip of units.

    Written as a Numba loop, it would keep the totals in memory and take three times as long.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start, strips, inputs, factors, totals = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        strip, lane = ir.VectorType(ir.FloatType(), STRIP), ir.IntType(32)

        def as_strips(array: Any) -> Any:
            return builder.bitcast(array.data, strip.as_pointer())

        total = cgutils.alloca_once_value(builder, builder.load(as_strips(start), align=4))
        with cgutils.for_range(builder, inputs.nitems) as loop:
            row, factor = (
                builder.load(builder.gep(of.data, [loop.index])) for of in (inputs, factors)
            )
            if context.enable_boundscheck:
                rows = builder.extract_value(strips.shape, 0)
                cgutils.do_boundscheck(context, builder, builder.sext(row, rows.type), rows)
            weights = builder.load(builder.gep(as_strips(strips), [row]), align=4)
            single = builder.insert_element(strip(None), factor, lane(0))
            repeated = builder.shuffle_vector(single, single, ir.VectorType(lane, STRIP)(None))
            builder.store(builder.fadd(builder.load(total), builder.fmul(weights, repeated)), total)
        builder.store(builder.load(total), as_strips(totals), align=4)

    return types.void(start, strips, inputs, factors, totals), generate


@inlined
def strip_count(width: int) -> int:
    return (width + STRIP - 1) // STRIP


@inlined
def list_input(scratch: Struct, unit: int, factor: float) -> None:
    """List an input, unless it is zero or negative."""
    scratch.inputs[scratch.count], scratch.factors[scratch.count] = unit, factor
    scratch.count += factor > 0


@inlined
def list_inputs(scratch: Struct, values: Array) -> None:
    count = 0
    for unit in range(len(values)):
        scratch.inputs[np.uint32(count)], scratch.factors[np.uint32(count)] = unit, values[unit]
        count += values[unit] > 0
    scratch.count = count


@intrinsic
def positive_units(typing_context: Any, strip: Any) -> Any:
    """Return a bit mask of the positive units among an array's first STRIP."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(strip)(context, builder, arguments[0]).data
        kind = ir.VectorType(ir.FloatType(), STRIP)
        units = builder.load(builder.bitcast(data, kind.as_pointer()), align=4)
        bits = builder.bitcast(builder.fcmp_ordered(">", units, kind(None)), ir.IntType(STRIP))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(strip), generate


@inlined
def list_active(scratch: Struct, width: int, first_input: int) -> None:
    """List the activations that the ReLU lets through. Most are off, and are never visited."""
    count = 0
    for first in range(0, width, 2 * STRIP):
        units = positive_units(scratch.activations[first:])
        if first + STRIP < width:
            units |= positive_units(scratch.activations[first + STRIP :]) << STRIP
        while units:
            unit, at = np.uint32(first + lowest_bit(units)), np.uint32(count)
            scratch.inputs[at], scratch.factors[at] = first_input + unit, scratch.activations[unit]
            count, units = count + 1, without_lowest(units)
    scratch.count = count


@kernel
def apply_layer(weights: Array, sizes: Array, scratch: Struct, start: Array, totals: Array) -> None:
    """Add the listed inputs to `start`, or to the bias if `start` is empty.

    `weights` and `sizes` begin with this layer.
    """
    inputs, factors = scratch.inputs[: scratch.count], scratch.factors[: scratch.count]
    for strip in range(strip_count(sizes[1])):
        strips, unit = weights[strip * (sizes[0] + 1) :], strip * STRIP
        first = start[unit:] if len(start) else strips[sizes[0]]
        add_strips(first, strips, inputs, factors, totals[unit:])


@inlined
def apply_later_layers(weights: Array, sizes: Array, scratch: Struct) -> None:
    """Turn the first layer's activations into the last one's."""
    activations, row = scratch.activations[:], 0
    for layer in range(1, len(sizes) - 1):
        row += (sizes[layer - 1] + 1) * strip_count(sizes[layer])
        list_active(scratch, sizes[layer], 0)
        apply_layer(weights[row:], sizes[layer:], scratch, activations[:0], activations)


@inlined
def best_action(logits: Array, mask: Array) -> int:
    best = -1
    for action in range(len(mask)):
        if mask[action] and (best < 0 or logits[action] > logits[best]):
            best = action
    return best


@inlined
def sampled_action(logits: Array, mask: Array, key: int) -> int:
    best = best_action(logits, mask)
    total = 0.0
    for action in range(len(mask)):
        total += math.exp(logits[action] - logits[best]) if mask[action] else 0.0
    remaining = total * shift_down(key, 11) * 2.0**-53
    for action in range(len(mask)):
        if mask[action]:
            remaining -= math.exp(logits[action] - logits[best])
            if remaining < 0:
                return action
    return best


@kernel
def policy_action(
    weights: Array,
    sizes: Array,
    scratch: Struct,
    inputs: Array,
    mask: Array,
    key: int,
    sample: bool,
) -> int:
    logits = scratch.activations[:]
    list_inputs(scratch, inputs)
    apply_layer(weights, sizes, scratch, logits[:0], logits)
    apply_later_layers(weights, sizes, scratch)
    return sampled_action(logits, mask, key) if sample else best_action(logits, mask)


def pack(*networks: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Return the layers as strips, with a row for each input and for the bias, and the widths."""
    layers, strips = networks[0], []
    sizes = np.array([len(layers[0][0]), *(len(bias) for _, bias in layers)], np.int64)
    for weight, bias in chain(*networks):
        padded = np.pad(np.vstack([weight, bias]), ((0, 0), (0, -len(bias) % STRIP)))
        strips += np.hsplit(padded, padded.shape[1] // STRIP)
    rows = sum(map(len, strips))
    # A strip that straddles cache lines takes longer to load.
    memory = np.empty((rows + 1) * STRIP, np.float32)
    aligned = memory[-memory.ctypes.data // memory.itemsize % STRIP :][: rows * STRIP]
    return np.concatenate(strips, out=aligned.reshape(rows, STRIP)), sizes
