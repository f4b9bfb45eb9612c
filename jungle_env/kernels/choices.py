"""The rules, first half: what a player may do."""

from typing import NamedTuple

from jungle_env.compiler.decorators import expanded, inlined, kernel
from jungle_env.kernels.bits import (
    WORD,
    count_bits,
    lowest_bit,
    nth_bit,
    shift_down,
    struct_after,
    without_lowest,
)
from jungle_env.kernels.schema import (
    ACTION_COCONUT,
    ACTION_PASS,
    ACTION_REROLL,
    ALL_FACES,
    BANANA,
    BLUE,
    BONUS,
    COLOR,
    COLOR_COUNT,
    CROSS,
    ELEPHANT,
    FIRST_FLOWER_ACTION,
    FIRST_FOUNTAIN_ACTION,
    FOUNTAIN,
    GREEN,
    JOKER,
    JOKERS,
    NONE,
    PINK,
    PURPLE,
    REROLL,
    Struct,
)
from jungle_env.layout import DICE


class Supply(NamedTuple):
    """A summary of some dice symbols: the cells that they could help to cross."""

    butterfly_cells: int
    flower_cells: int
    elephants: int
    bananas: int
    wanted_halves: int
    pairs: int  # zero unless two of the halves match


@expanded
def own_layout(layout: Struct, state: Struct) -> Struct:
    """Return the row of the batch's layouts that has this state's prizes and bunches.

    The rules take any row of a batch, so that one can serve all its games and stay in the cache.
    """
    return struct_after(layout, state.layout - layout.row)


@inlined
def with_symbol(layout: Struct, supply: Supply, symbol: int) -> Supply:
    return Supply(
        supply.butterfly_cells | layout.butterfly_cells[symbol],
        supply.flower_cells | layout.flower_cells[symbol],
        supply.elephants + (symbol == ELEPHANT),
        supply.bananas + (symbol == BANANA),
        supply.wanted_halves | layout.matching_half[symbol],
        supply.pairs | (supply.wanted_halves & layout.half[symbol]),
    )


@inlined
def hand_supply(layout: Struct, state: Struct) -> Supply:
    supply = Supply(0, 0, 0, 0, 0, 0)
    for die in range(DICE):
        supply = with_symbol(layout, supply, state.hand[die, 0])
        supply = with_symbol(layout, supply, state.hand[die, 1])
    return supply


@inlined
def open_cells(state: Struct) -> int:
    return ~state.sheets[state.player]


@inlined
def colors_in_reach(layout: Struct, state: Struct, cells: int, supply: Supply, jokers: int) -> int:
    """Return the colours, as bits, in which the supply and jokers can cross one of the cells."""
    if jokers == 0:
        flowers = supply.butterfly_cells & supply.flower_cells
    elif jokers == 1:
        flowers = supply.butterfly_cells | supply.flower_cells
    else:
        flowers = layout.color_cells[GREEN]
    fountain = layout.color_cells[BLUE] * (supply.elephants + jokers > 0)
    coconuts = layout.color_cells[PINK] * (supply.pairs + jokers > 0)
    bunches = own_layout(layout, state).bunches_within[supply.bananas + jokers]
    return (
        (cells & flowers != 0) << GREEN
        | (cells & fountain != 0) << BLUE
        | (cells & coconuts != 0) << PINK
        | (cells & bunches != 0) << PURPLE
    )


@inlined
def usable_colors(layout: Struct, state: Struct, player: int) -> int:
    supply = Supply(0, 0, 0, 0, 0, 0)
    jokers = 0
    for die in range(DICE):
        supply = with_symbol(layout, supply, state.table[die])
        jokers += state.table[die] == JOKER
    return colors_in_reach(layout, state, ~state.sheets[player], supply, jokers)


@inlined
def role_keeps_a_cross(layout: Struct, state: Struct, hand: Supply, role: int) -> int:
    """Return 1 if a cross stays possible when the next joker takes this role, and else 0."""
    hand = with_symbol(layout, hand, layout.role_tokens[role, 0])
    hand = with_symbol(layout, hand, layout.role_tokens[role, 1])
    later_jokers = count_bits(state.jokers) - 1
    return colors_in_reach(layout, state, open_cells(state), hand, later_jokers) >> state.color & 1


@inlined
def joker_actions(layout: Struct, state: Struct) -> int:
    if state.jokers == 0:
        return 0
    hand = hand_supply(layout, state)
    actions, roles = 0, layout.roles[state.color]
    while roles:
        role = lowest_bit(roles)
        actions |= role_keeps_a_cross(layout, state, hand, role) << role
        roles = without_lowest(roles)
    return actions


@inlined
def flower_actions(state: Struct, cells: int) -> int:
    return (open_cells(state) & cells) << FIRST_FLOWER_ACTION


@inlined
def bunch_actions(layout: Struct, state: Struct, bananas: int) -> int:
    bunches = open_cells(state) & own_layout(layout, state).bunches_within[bananas]
    # The shift is negative on a sheet with a small fountain and few coconuts.
    return shift_down(bunches, max(layout.bunch_shift, 0)) << max(-layout.bunch_shift, 0)


@inlined
def coconut_actions(layout: Struct, state: Struct) -> int:
    return (open_cells(state) & layout.color_cells[PINK] != 0) << ACTION_COCONUT


@inlined
def column_actions(layout: Struct, state: Struct) -> int:
    actions = 0
    for color in range(COLOR_COUNT):
        actions |= (open_cells(state) & layout.column_cells[color] != 0) << color
    return actions << FIRST_FOUNTAIN_ACTION


@inlined
def fountain_count(layout: Struct, state: Struct, color: int) -> int:
    count = 0
    for die in range(DICE):
        count += layout.counts_for[state.fountain_roll[die], color]
    return count


@inlined
def fountain_actions(layout: Struct, state: Struct) -> int:
    rolled = 0
    for color in range(COLOR_COUNT):
        rolled |= (fountain_count(layout, state, color) > 0) << color
    return column_actions(layout, state) & rolled << FIRST_FOUNTAIN_ACTION


@inlined
def cross_actions(layout: Struct, state: Struct) -> int:
    # A hand has tokens of one colour only, so two of these three are empty.
    hand = hand_supply(layout, state)
    return (
        flower_actions(state, hand.butterfly_cells & hand.flower_cells)
        | coconut_actions(layout, state) * (hand.pairs != 0)
        | bunch_actions(layout, state, hand.bananas)
    )


@inlined
def bonus_actions(layout: Struct, state: Struct) -> int:
    if state.bonus == GREEN:
        crosses = flower_actions(state, layout.color_cells[GREEN])
    elif state.bonus == BLUE:
        crosses = column_actions(layout, state)
    elif state.bonus == PINK:
        crosses = coconut_actions(layout, state)
    else:
        crosses = bunch_actions(layout, state, state.bonus - PURPLE + 1)
    return crosses | 1 << ACTION_PASS if crosses else 0


@inlined
def legal_word(layout: Struct, state: Struct) -> int:
    """Compute `state.legal`, the legal actions as bits. It is 0 once the phase is finished."""
    if state.phase == COLOR:
        return usable_colors(layout, state, state.player)
    if state.phase == CROSS:
        return cross_actions(layout, state)
    if state.phase == JOKERS:
        return joker_actions(layout, state)
    if state.phase == BONUS:
        return bonus_actions(layout, state)
    if state.phase == FOUNTAIN:
        return fountain_actions(layout, state)
    if state.phase == REROLL:
        return 1 << ACTION_REROLL | 1 << ACTION_PASS
    return ALL_FACES if state.rolling else 0


@kernel
def next_high_role(layout: Struct, state: Struct, start: int) -> int:
    """Return the next legal joker role with an id of 64 or more, which `state.legal` lacks."""
    if state.jokers:
        hand = hand_supply(layout, state)
        first = max(start, WORD, layout.first_role[state.color])
        for role in range(first, layout.first_role[state.color + 1]):
            if role_keeps_a_cross(layout, state, hand, role):
                return role
    return NONE


@inlined
def next_legal(layout: Struct, state: Struct, start: int) -> int:
    """Return the first legal action from `start` on, or NONE."""
    if start < WORD and shift_down(state.legal, start):
        return start + lowest_bit(shift_down(state.legal, start))
    return next_high_role(layout, state, start) if layout.action_count > WORD else NONE


@inlined
def is_legal(layout: Struct, state: Struct, action: int) -> bool:
    return action >= 0 and next_legal(layout, state, action) == action


@inlined
def count_legal(layout: Struct, state: Struct) -> int:
    count = count_bits(state.legal)
    role = next_legal(layout, state, WORD)
    while role != NONE:
        count += 1
        role = next_legal(layout, state, role + 1)
    return count


@inlined
def nth_legal(layout: Struct, state: Struct, rank: int) -> int:
    actions = state.legal
    if rank < count_bits(actions):
        return nth_bit(actions, rank)
    role = WORD - 1
    for _ in range(rank - count_bits(actions) + 1):
        role = next_high_role(layout, state, role + 1)
    return role


@inlined
def forced_action(layout: Struct, state: Struct) -> int:
    """Return the action of a decision that has only one, or NONE."""
    return next_legal(layout, state, 0) if count_legal(layout, state) == 1 else NONE
