"""Looking up the numbers of sheets and tables, and what the rules say about a sheet alone."""

from typing import NamedTuple

from jungle_env.compiler.decorators import entry_point, inlined
from jungle_env.kernels.bits import lowest_bit, without_lowest
from jungle_env.kernels.rules import cross, has_big_star, start_game, win_share
from jungle_env.kernels.schema import Array, Struct
from jungle_env.layout import DICE, MAX_CELLS


class Numbering(NamedTuple):
    """Maps sheets and tables to indices, by way of a code that sums over their cells or dice."""

    cell_codes: Array
    sheet_numbers: Array  # by code
    face_codes: Array  # by die and symbol
    table_numbers: Array  # by code
    sheets: Array  # by number, for those without a big star
    stars: Array  # by the number of a sheet
    tables: Array  # by number, one table that has it
    ways: Array  # by the number of a table, the rolls that give it
    dice_differ: int  # 1 unless all dice show the same colours


@inlined
def sheet_number(numbering: Numbering, sheet: int) -> int:
    code = 0
    while sheet:
        code += numbering.cell_codes[lowest_bit(sheet)]
        sheet = without_lowest(sheet)
    return numbering.sheet_numbers[code]


@inlined
def table_number(numbering: Numbering, state: Struct) -> int:
    code = 0
    for die in range(DICE):
        code += numbering.face_codes[die, state.table[die]]
    return numbering.table_numbers[code]


@entry_point
def score_sheets(layouts: Array, states: Array, sheets: Array, stars: Array, ended: Array) -> None:
    """Cross each sheet's cells one by one, and note its stars and whether it has a big one."""
    layout, state = layouts[0], states[0]
    for index, sheet in enumerate(sheets):
        start_game(layout, state)
        for action in range(MAX_CELLS):
            while sheet & ~state.sheets[0] & layout.action_cells[action]:
                cross(layout, state, action)
        stars[index], ended[index] = state.stars[0], has_big_star(layout, sheet)


@entry_point
def share_by_stars(states: Array, stars: Array, shares: Array) -> None:
    """Write, for each pair of sheets, the first one's share of the win if the game stops there."""
    state = states[0]
    for first in range(len(stars)):
        for second in range(len(stars)):
            state.stars[0], state.stars[1] = stars[first], stars[second]
            shares[first, second] = win_share(state, 0)
