"""The sparse input features of a value network, for the afterstate of a turn.

Seats count from the player whose turn it was. Most features are the same for all the ways to
finish one turn, so they are listed apart and added up only once. In a family, the
prizes that are within reach take the place of those that are won. That is the kind `value`. The
kind `sheet-value` reads only the standing here, and the sheets through `sheet_features.py`.
"""

from jungle_agents.kernels.dense import list_input
from jungle_env.compiler.decorators import entry_point, inlined, kernel
from jungle_env.kernels.bits import count_bits, lowest_bit, without_lowest
from jungle_env.kernels.choices import usable_colors
from jungle_env.kernels.rules import turns_left_in_round
from jungle_env.kernels.schema import COLOR_COUNT, NOTHING, PURPLE, STAR, Array, Struct
from jungle_env.layout import DICE, MAX_BUNCH, MAX_PLAYERS

_DISTANCES = 14  # cells still needed for a big star
_LONGEST_LEAD = 7
_LEADS = 2 * _LONGEST_LEAD + 1
_COLOR_SETS = 2**COLOR_COUNT
_REACH = 4  # crosses, or bananas
_PROSPECTS = COLOR_COUNT * _REACH * (STAR + 1)

_FIRST_ORDER = 0
_FIRST_LEAD = _FIRST_ORDER + (MAX_PLAYERS - 1) * MAX_PLAYERS
_FIRST_USABLE = _FIRST_LEAD + MAX_PLAYERS * _LEADS
_FIRST_DISTANCE = _FIRST_USABLE + (MAX_PLAYERS - 1) * _COLOR_SETS
_FIRST_SHEET = _FIRST_DISTANCE + MAX_PLAYERS * COLOR_COUNT * _DISTANCES
# The order and the leads, and then each lead again as an amount ahead or behind.
STANDING_FEATURES = _FIRST_USABLE + 2 * MAX_PLAYERS


@inlined
def first_of_sheet(layout: Struct, seat: int) -> int:
    prizes = _PROSPECTS if layout.description_size else layout.prize_count
    return _FIRST_SHEET + seat * (layout.cell_count + prizes)


@entry_point
def feature_count(layouts: Array) -> int:
    return first_of_sheet(layouts[0], MAX_PLAYERS) + layouts[0].symbol_count * DICE


@inlined
def player_at(state: Struct, seat: int) -> int:
    return state.player + seat - (state.players if state.player + seat >= state.players else 0)


@inlined
def add_crosses(layout: Struct, scratch: Struct, seat: int, before: int, sheet: int) -> None:
    """List the cells and prizes that `sheet` has and `before` had not."""
    first, cells = first_of_sheet(layout, seat), sheet & ~before
    while cells:
        list_input(scratch, first + lowest_bit(cells), 1)
        cells = without_lowest(cells)
    for prize in range(0 if layout.description_size else layout.prize_count):
        needed = layout.prize_cells[prize]
        if (~sheet & needed == 0) & (~before & needed != 0):
            list_input(scratch, first + layout.cell_count + prize, 1)


@inlined
def effort(layout: Struct, cells: int) -> int:
    """Count these cells, with each bunch as its number of bananas."""
    total, bunches = count_bits(cells), cells & layout.color_cells[PURPLE]
    for size in range(1, MAX_BUNCH if bunches else 0):
        total += count_bits(bunches & ~layout.bunches_within[size])
    return total


@kernel
def add_prospects(layout: Struct, scratch: Struct, seat: int, sheet: int) -> None:
    """Count the prizes within reach by their colour, their distance and their reward."""
    first = first_of_sheet(layout, seat) + layout.cell_count
    for prize in range(layout.prize_count):
        distance = effort(layout, ~sheet & layout.prize_needs[prize])
        kind = (layout.prize_color[prize] * _REACH + distance - 1) * (STAR + 1)
        list_input(scratch, first + kind + layout.prize_reward[prize], 0 < distance <= _REACH)


@inlined
def add_distances(layout: Struct, scratch: Struct, seat: int, sheet: int) -> None:
    if layout.description_size:
        add_prospects(layout, scratch, seat, sheet)
    for color in range(COLOR_COUNT):
        distance = min(count_bits(~sheet & layout.big_star_cells[color]), _DISTANCES - 1)
        list_input(
            scratch, _FIRST_DISTANCE + (seat * COLOR_COUNT + color) * _DISTANCES + distance, 1
        )


@inlined
def add_lead(scratch: Struct, seat: int, lead: int) -> None:
    step = _LONGEST_LEAD + max(-_LONGEST_LEAD, min(_LONGEST_LEAD, lead))
    list_input(scratch, _FIRST_LEAD + seat * _LEADS + step, 1)


@inlined
def add_order(scratch: Struct, state: Struct) -> None:
    order = (state.players - 2) * MAX_PLAYERS + turns_left_in_round(state)
    list_input(scratch, _FIRST_ORDER + order, 1)


@inlined
def add_leads(scratch: Struct, state: Struct) -> None:
    stars, best_rival = state.stars[state.player], 0
    for seat in range(1, state.players):
        best_rival = max(best_rival, state.stars[player_at(state, seat)])
        add_lead(scratch, seat, stars - state.stars[player_at(state, seat)])
    if state.players > 2:
        add_lead(scratch, 0, stars - best_rival)


@kernel
def list_standing(scratch: Struct, state: Struct) -> None:
    """List who leads by how much, and who is still to play."""
    scratch.count = 0
    add_order(scratch, state)
    add_leads(scratch, state)
    for seat in range(1, state.players):
        lead = state.stars[state.player] - state.stars[player_at(state, seat)]
        list_input(scratch, _FIRST_USABLE + 2 * seat + (lead < 0), abs(lead))


@kernel
def add_fixed_features(layout: Struct, scratch: Struct, start: Struct) -> None:
    """List the features that the turn cannot change, from any position in it."""
    add_order(scratch, start)
    for seat in range(start.players):
        sheet = start.sheets[player_at(start, seat)]
        add_crosses(layout, scratch, seat, 0, sheet)
        if seat:
            add_distances(layout, scratch, seat, sheet)


@kernel
def add_turn_features(layout: Struct, scratch: Struct, sheet_at_start: int, state: Struct) -> None:
    """List the features that depend on the turn's end. The spent dice must have left the table."""
    sheet = state.sheets[state.player]
    add_crosses(layout, scratch, 0, sheet_at_start, sheet)
    add_distances(layout, scratch, 0, sheet)
    add_leads(scratch, state)

    for seat in range(1, turns_left_in_round(state) + 1):
        colors = usable_colors(layout, state, player_at(state, seat))
        list_input(scratch, _FIRST_USABLE + (seat - 1) * _COLOR_SETS + colors, 1)
    if turns_left_in_round(state):
        for die in range(DICE):
            symbol, alike = state.table[die], 0
            for earlier in range(die):
                alike += state.table[earlier] == symbol
            feature = first_of_sheet(layout, MAX_PLAYERS) + symbol * DICE + alike
            list_input(scratch, feature, symbol != NOTHING)
