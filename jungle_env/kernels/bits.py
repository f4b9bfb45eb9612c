"""Sets of cells, dice or actions as the bits of a signed 64-bit word.

Words are signed because Numba turns a mix of signed and unsigned integers into a float.
The intrinsics each stand for one machine operation that Numba has no spelling for.
"""

from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from jungle_env.compiler.decorators import inlined

WORD = 64

# Callers leave out the typing context, which Numba's own annotation does not know.
intrinsic: Callable[[Any], Callable[..., int]] = extending.intrinsic


def to_word(number: int) -> int:
    """Return the signed 64-bit word with the same low bits."""
    return (number + 2**63) % 2**64 - 2**63


def word_of(indexes: Iterable[int]) -> int:
    return to_word(sum({1 << index for index in indexes}))


def indexes_of(word: int) -> list[int]:
    indexes = []
    word %= 2**64
    while word:
        lowest = word & -word
        indexes.append(lowest.bit_length() - 1)
        word ^= lowest
    return indexes


@intrinsic
def count_bits(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """Return the index of the lowest set bit, or 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def without_lowest(typing_context: Any, word: Any) -> Any:
    """Clear the lowest set bit. In Numba, `word & (word - 1)` is undefined for the top bit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.and_(arguments[0], builder.sub(arguments[0], arguments[0].type(1)))

    return types.int64(types.int64), generate


@intrinsic
def shift_down(typing_context: Any, word: Any, places: Any) -> Any:
    """Shift right, filling with zeros and not with the sign."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.lshr(*arguments)

    return types.int64(types.int64, types.int64), generate


@inlined
def nth_bit(word: int, rank: int) -> int:
    """Return the index of the set bit with `rank` others below it, by a branchless search."""
    index = 0
    for step in range(6):
        width = WORD >> step + 1
        index += width * (count_bits(word << WORD - index - width) <= rank)
    return index


def _bit_spreader(width: int) -> Callable[..., int]:
    """Make an intrinsic `spread(word, entries, start)` that unpacks `width` bits to int8."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, entries, start = arguments
        array = context.make_array(signature.args[1])(context, builder, entries)
        if context.enable_boundscheck:
            for index in (start, builder.add(start, start.type(width - 1))):
                cgutils.do_boundscheck(context, builder, index, array.nitems)
        as_bits, as_bytes = (ir.VectorType(ir.IntType(size), width) for size in (1, 8))
        bits = builder.bitcast(builder.trunc(word, ir.IntType(width)), as_bits)
        target = builder.bitcast(builder.gep(array.data, [start]), as_bytes.as_pointer())
        builder.store(builder.zext(bits, as_bytes), target, align=1)

    @intrinsic
    def spread(typing_context: Any, word: Any, entries: Any, start: Any) -> Any:
        return types.void(types.int64, entries, types.int64), generate

    return spread


spread_64_bits, spread_16_bits = _bit_spreader(64), _bit_spreader(16)


@intrinsic
def copy_struct(typing_context: Any, target: Any, source: Any) -> Any:
    """Copy a struct as one block, where Numba's assignment would go byte by byte."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        size = context.get_constant(types.intp, signature.args[0].size)
        cgutils.raw_memcpy(builder, arguments[0], arguments[1], size, 1)

    return types.void(target, target), generate


@intrinsic
def struct_after(typing_context: Any, struct: Any, places: Any) -> Any:
    """Return the struct that stands so many places further on in the same array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pointer_add(
            builder, arguments[0], builder.mul(arguments[1], arguments[1].type(struct.size))
        )

    return struct(struct, types.int64), generate


@intrinsic
def prefetch(typing_context: Any, array: Any) -> Any:
    """Have the processor fetch the start of an array. It is a hint, and changes no result."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address, number = builder.bitcast(data, cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, [address, number(0), number(3), number(1)])  # to read, keep, as data

    return types.void(array), generate
