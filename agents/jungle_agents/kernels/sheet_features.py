"""The features of one sheet for a `sheet-value` network: its open cells and what they win.

A prize is encoded by its line, distance and reward, and never by its place. So equal bunches look
alike, as do the two ends of a flower row that reads the same from both, and what is learned of
one layout holds for its shuffles. Stored weights depend on every line here.
"""

from jungle_agents.kernels.dense import list_input
from jungle_agents.kernels.features import effort, player_at
from jungle_env.compiler.decorators import inlined, kernel
from jungle_env.kernels.bits import count_bits, lowest_bit, without_lowest
from jungle_env.kernels.rules import dice_showing, turns_left_in_round
from jungle_env.kernels.schema import (
    BANANA,
    BLUE,
    COLOR_COUNT,
    ELEPHANT,
    GREEN,
    JOKER,
    PINK,
    PURPLE,
    STAR,
    Struct,
    struct_type,
)
from jungle_env.layout import DICE, MAX_BUNCH, MAX_CELLS, MAX_PLAYERS

REWARDS = STAR + 1
_COUNTS = 16  # larger counts share the last feature
_SLACKS = 3
_CRATE_BUNCHES, _CRATE_SURPLUSES = 3, 5
CRATE_SHAPES = _CRATE_BUNCHES * _CRATE_SURPLUSES

# The features of the whole sheet.
_FIRST_BIG_STAR = 2 * (MAX_PLAYERS - 1) * MAX_PLAYERS
_FIRST_BUNCHES = _FIRST_BIG_STAR + COLOR_COUNT * _COUNTS
_FIRST_OFFERED = _FIRST_BUNCHES + MAX_BUNCH * _COUNTS
_FIRST_OFFERED_END = _FIRST_OFFERED + COLOR_COUNT * REWARDS * _SLACKS
FIRST_LINE = _FIRST_OFFERED_END + COLOR_COUNT * _SLACKS
# Those of each line, after its count of open cells. Its prizes come last.
_SUPPLY = _COUNTS
_FLOWER = _SUPPLY + DICE + 1
FIRST_PRIZE = _FLOWER + 3 * 3

# Cells that the same dice cross. A prize that is further away than `reach` counts as that far.
LINE = struct_type(cells="i8", color="i8", first_feature="i8", reach="i8")
# Lines 0 to 3 are the whole colours, and count the prizes that no narrower line holds.
LINES = struct_type(lines=(LINE, MAX_CELLS + COLOR_COUNT), count="i8", of_cell=("u1", MAX_CELLS))


@inlined
def is_still_to_play(state: Struct, seat: int) -> bool:
    return 1 <= seat <= turns_left_in_round(state)


@inlined
def showing(state: Struct, symbol: int) -> int:
    return count_bits(dice_showing(state, symbol))


@kernel
def supply(layout: Struct, state: Struct, color: int, cells: int) -> int:
    """Estimate how much `effort` the dice on the table cover, in the first cell's line."""
    jokers, cell = showing(state, JOKER), lowest_bit(cells)
    if color == GREEN:
        lacks_butterfly = showing(state, layout.cell_butterfly[cell]) == 0
        flowers = showing(state, layout.cell_flower[cell]) + jokers - lacks_butterfly
        return flowers if jokers >= lacks_butterfly else 0
    if color != PINK:
        return jokers + showing(state, ELEPHANT if color == BLUE else BANANA)
    pairs = halves = 0
    for match in range(layout.match_count):
        first, second = layout.matches[match, 0], layout.matches[match, 1]
        firsts, seconds = showing(state, first), showing(state, second)
        pairs += firsts // 2 if first == second else min(firsts, seconds)
        halves += firsts if first == second else firsts + seconds
    return min(halves // 2 + jokers, pairs + 2 * jokers)


@inlined
def add_count(scratch: Struct, first: int, count: int) -> None:
    list_input(scratch, first + min(count, _COUNTS - 1), 1)


@inlined
def add_prizes(layout: Struct, lines: Struct, scratch: Struct, color: int, cells: int) -> None:
    for prize in range(layout.prize_count - COLOR_COUNT):  # The big stars come last.
        missing = cells & layout.prize_needs[prize]
        if missing:
            index = lines.of_cell[lowest_bit(missing)]
            line = lines.lines[color if missing & ~lines.lines[index].cells else index]
            count = count_bits(missing)
            place = min(count, line.reach) - 1
            if color == PURPLE:
                surplus = min(effort(layout, missing) - count, _CRATE_SURPLUSES - 1)
                place = (min(count, _CRATE_BUNCHES) - 1) * _CRATE_SURPLUSES + surplus
            first = line.first_feature + FIRST_PRIZE + place * REWARDS
            list_input(scratch, first + layout.prize_reward[prize], 1)


@inlined
def add_flowers(layout: Struct, lines: Struct, scratch: Struct, cells: int) -> None:
    """List each open flower, by how many prizes it would win and how many it would bring closer."""
    flowers = cells & layout.color_cells[GREEN]
    while flowers:
        cell, won = lowest_bit(flowers), 0
        prizes = layout.cell_prize_count[cell] - 1  # without the big star
        for index in range(prizes):
            won += cells & layout.cell_prize_cells[cell, index] == 1 << cell
        first = lines.lines[lines.of_cell[cell]].first_feature + _FLOWER
        list_input(scratch, first + 3 * min(won, 2) + min(prizes - won, 2), 1)
        flowers = without_lowest(flowers)


@inlined
def add_offer(
    layout: Struct, lines: Struct, scratch: Struct, state: Struct, color: int, cells: int
) -> None:
    """List what the dice on the table could cross and win among these open cells."""
    for index in range(PINK, lines.count):  # Green and blue as a whole are no one line.
        line = lines.lines[index]
        if cells & line.cells:
            paid = min(supply(layout, state, color, line.cells), DICE)
            list_input(scratch, line.first_feature + _SUPPLY + paid, 1)
    for prize in range(layout.prize_count):
        missing = cells & layout.prize_needs[prize]
        if missing and not missing & ~lines.lines[lines.of_cell[lowest_bit(missing)]].cells:
            slack = supply(layout, state, color, missing) - effort(layout, missing)
            first = _FIRST_OFFERED + (color * REWARDS + layout.prize_reward[prize]) * _SLACKS
            if prize >= layout.prize_count - COLOR_COUNT:
                first = _FIRST_OFFERED_END + color * _SLACKS
            list_input(scratch, first + max(0, min(slack, _SLACKS - 1)), slack >= 0)


@kernel
def add_color_features(
    layout: Struct, lines: Struct, scratch: Struct, state: Struct, seat: int, color: int
) -> None:
    """List the features of one colour of a seat's sheet, after the spent dice have gone."""
    player = player_at(state, seat)
    cells = ~state.sheets[player] & layout.color_cells[color]
    if color == GREEN:  # One of the colours has to bring the seat's place in the order of play.
        role = (state.players - 2) * MAX_PLAYERS + (player - state.active - 1) % state.players
        list_input(scratch, 2 * role + is_still_to_play(state, seat), 1)
    to_big_star = effort(layout, cells & layout.big_star_cells[color])
    add_count(scratch, _FIRST_BIG_STAR + color * _COUNTS, to_big_star)
    for size in range(MAX_BUNCH):
        bunches = cells & layout.bunches_within[size + 1] & ~layout.bunches_within[size]
        if bunches:
            add_count(scratch, _FIRST_BUNCHES + size * _COUNTS, count_bits(bunches))
    for index in range(PURPLE, lines.count):  # The big stars have told the other colours' counts.
        line = lines.lines[index]
        if line.color == color:
            add_count(scratch, line.first_feature, count_bits(cells & line.cells))
    add_prizes(layout, lines, scratch, color, cells)
    add_flowers(layout, lines, scratch, cells)
    if is_still_to_play(state, seat):
        add_offer(layout, lines, scratch, state, color, cells)
