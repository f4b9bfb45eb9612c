"""The forward pass of a `sheet-value` network, which encodes every sheet with shared layers.

Its second half takes the standing, and then the encoding of each sheet. Both halves begin with a
sum, and the afterstates of one turn share most of its terms: a sheet's colours in the first half,
and the sheets in the second. So each term, called a part, is computed once in a turn and cached. A
part is known by its offset in `READINGS.values`, where it has a vector for each network.
"""

from typing import NamedTuple

import numpy as np

from jungle_agents.kernels.dense import (
    MAX_WIDTH,
    STRIP,
    apply_later_layers,
    apply_layer,
    list_active,
    strip_count,
)
from jungle_agents.kernels.features import STANDING_FEATURES, list_standing, player_at
from jungle_agents.kernels.sheet_features import add_color_features, is_still_to_play
from jungle_env.compiler.decorators import expanded, inlined
from jungle_env.kernels.dice import draw
from jungle_env.kernels.schema import (
    COLOR_COUNT,
    GREEN,
    JOKER,
    NONE,
    Array,
    Struct,
    struct_type,
)
from jungle_env.layout import DICE, MAX_PLAYERS

MOST_NETWORKS = 2
_SLOTS = 2**12
_ROOM = 2**19
# The part at offset 0 is all zeros, and stands for a seat that nobody takes.
_EMPTY_PART_SIZE = MOST_NETWORKS * MAX_WIDTH
_ROOM_FOR_A_POSITION = MOST_NETWORKS * MAX_WIDTH * (MAX_PLAYERS * (COLOR_COUNT + 1) + 1)
# These keep the keys of different things apart.
_FEATURE, _SHEET, _STARS = range(-3, 0)

READINGS = struct_type(
    values=("f4", _ROOM),
    slots=(struct_type(key="i8", part="i8"), _SLOTS),  # a hash table that forgets on collision
    colors=("i8", COLOR_COUNT),  # the parts of the sheet at hand
    sheets=("i8", MAX_PLAYERS),  # the parts of the position at hand
    used="i8",
    turn="i8",  # counts the turns, so that the slots need no clearing
)


class Networks(NamedTuple):
    """A judge's one or two networks, of equal shape. Their strips stand one after the other."""

    number: int
    strips: Array
    sizes: Array
    # The layers that read a sheet. For the kind `value`, these are empty.
    sheet_strips: Array
    sheet_sizes: Array
    lines: Array


class Reader(NamedTuple):
    """The networks, and the memory in which they work."""

    networks: Networks
    readings: Struct
    scratch: Struct


@inlined
def forget(readings: Struct) -> None:
    readings.turn += 1
    readings.used = _EMPTY_PART_SIZE


@inlined
def recall(readings: Struct, key: int) -> int:
    slot = readings.slots[key & _SLOTS - 1]
    return slot.part if slot.key == key + readings.turn else NONE


@inlined
def remember(readings: Struct, key: int, part: int) -> None:
    slot = readings.slots[key & _SLOTS - 1]
    slot.key, slot.part = key + readings.turn, part


@inlined
def new_part(readings: Struct, key: int, width: int) -> int:
    part = readings.used
    readings.used += width
    remember(readings, key, part)
    return part


@expanded
def strips_of(strips: Array, network: int) -> Array:
    return strips[network * len(strips) // MOST_NETWORKS :]


@inlined
def padded(width: int) -> int:
    return strip_count(width) * STRIP


@inlined
def add_parts(values: Array, parts: Array, network: int, width: int, scratch: Struct) -> None:
    """Make the activations the sum of four parts, in one network's vector."""
    own = values[network * padded(width) :]
    first, second, third, fourth = (
        own[parts[0] :],
        own[parts[1] :],
        own[parts[2] :],
        own[parts[3] :],
    )
    for unit in range(padded(width)):
        at = np.uint32(unit)
        scratch.activations[at] = first[at] + second[at] + third[at] + fourth[at]


@inlined
def dice_offered(layout: Struct, state: Struct, seat: int, color: int) -> int:
    """Encode the dice that a seat may still use, for one colour or for all if NONE."""
    symbols = 0
    for die in range(DICE if is_still_to_play(state, seat) else 0):
        symbol = state.table[die]
        is_of_use = (color == NONE) | (symbol == JOKER) | (layout.symbol_color[symbol] == color)
        symbols = symbols << 8 | symbol * is_of_use
    return symbols


@inlined
def cells_key(layout: Struct, state: Struct, seat: int, color: int) -> int:
    """Hash a seat's crosses and usable dice, in one colour or in all if NONE."""
    cells = state.sheets[player_at(state, seat)] & (
        -1 if color == NONE else layout.color_cells[color]
    )
    return draw(
        draw(cells, 0), (dice_offered(layout, state, seat, color) << 4 | seat) << 4 | color + 1
    )


@inlined
def read_color(layout: Struct, reader: Reader, state: Struct, seat: int, color: int) -> int:
    """Compute one colour's part of the first layer, which is cached by its features."""
    networks, readings, scratch = reader
    scratch.count, signature = 0, 0
    add_color_features(layout, networks.lines[0], scratch, state, seat, color)
    for index in range(scratch.count):
        signature += draw(scratch.inputs[index], _FEATURE) >> 8
    part = recall(readings, signature)
    if part == NONE:
        width = padded(networks.sheet_sizes[1])
        part = new_part(readings, signature, networks.number * width)
        start = readings.values[: 0 if color == GREEN else width]  # The bias counts once.
        for network in range(networks.number):
            strips, totals = strips_of(networks.sheet_strips, network), part + network * width
            apply_layer(strips, networks.sheet_sizes, scratch, start, readings.values[totals:])
    return part


@inlined
def read_sheet(layout: Struct, reader: Reader, state: Struct, seat: int) -> int:
    """Compute what a seat's sheet adds to the first layer of the second half."""
    networks, readings, scratch = reader
    signature = draw(seat, _SHEET)
    for color in range(COLOR_COUNT):
        key = cells_key(layout, state, seat, color)
        part = recall(readings, key)
        if part == NONE:
            part = read_color(layout, reader, state, seat, color)
            remember(readings, key, part)
        readings.colors[color], signature = part, draw(signature, part)
    part = recall(readings, signature)
    if part != NONE:
        return part

    sizes, width = networks.sheet_sizes, padded(networks.sizes[1])
    part = new_part(readings, signature, networks.number * width)
    start = readings.values[: width if seat else 0]  # The bias counts once.
    for network in range(networks.number):
        add_parts(readings.values[:], readings.colors[:], network, sizes[1], scratch)
        apply_later_layers(strips_of(networks.sheet_strips, network), sizes, scratch)
        list_active(scratch, sizes[-1], STANDING_FEATURES + seat * sizes[-1])
        strips, totals = strips_of(networks.strips, network), part + network * width
        apply_layer(strips, networks.sizes, scratch, start, readings.values[totals:])
    return part


@inlined
def read_position(layout: Struct, reader: Reader, state: Struct) -> int:
    """Run the networks, and return the part that holds their outputs, in a strip for each."""
    networks, readings, scratch = reader
    if readings.used + _ROOM_FOR_A_POSITION > _ROOM:
        forget(readings)
    signature = _STARS
    for seat in range(MAX_PLAYERS):
        readings.sheets[seat] = 0
    for seat in range(state.players):
        key = cells_key(layout, state, seat, NONE)
        part = recall(readings, key)
        if part == NONE:
            part = read_sheet(layout, reader, state, seat)
            remember(readings, key, part)
        readings.sheets[seat] = part
        signature = draw(signature, part << 8 | state.stars[player_at(state, seat)])
    part = recall(readings, signature)
    if part != NONE:
        return part

    values, hidden, sizes = readings.values[:], scratch.activations[:], networks.sizes
    part = new_part(readings, signature, networks.number * STRIP)
    for network in range(networks.number):
        add_parts(values, readings.sheets[:], network, sizes[1], scratch)
        list_standing(scratch, state)
        apply_layer(strips_of(networks.strips, network), sizes, scratch, hidden, hidden)
        apply_later_layers(strips_of(networks.strips, network), sizes, scratch)
        for unit in range(STRIP):
            values[np.uint32(part + network * STRIP + unit)] = hidden[np.uint32(unit)]
    return part
