"""The structs that the kernels work on, and the numbers that stand for the game's words."""

from typing import Any, TypeAlias

import numpy as np

from jungle_env.layout import DICE, FACES, MAX_BUNCH, MAX_CELLS, MAX_HALF_KINDS, MAX_PLAYERS

# Compiled code sees a struct's fields as attributes, which NumPy's types cannot express.
Struct: TypeAlias = Any
Array: TypeAlias = np.ndarray[Any, Any]

ALL_DICE = 2**DICE - 1
ALL_FACES = 2**FACES - 1
NONE = -1

COLOR_COUNT = 4
GREEN, BLUE, PINK, PURPLE = range(COLOR_COUNT)

# Butterflies, flowers and halves follow these, as many as the layout has.
NOTHING, JOKER, ELEPHANT, BANANA = range(4)

# A bonus has the number of its colour; purple:n is PURPLE + n - 1.
BONUS_COUNT = PURPLE + MAX_BUNCH
STAR = BONUS_COUNT
WHOLE_PRIZE = 55_440  # divisible by 1 to 12, so that parts of a prize are whole numbers

# TURN_OVER is a pause between two turns, at which search scores a turn. No user sees it.
ROLL, REROLL, COLOR, JOKERS, CROSS, FOUNTAIN_ROLL, FOUNTAIN, BONUS, OVER, TURN_OVER = range(10)
# The phase of a slot whose next game waits for Python to build its layout.
UNBUILT = TURN_OVER + 1

# Actions 0 to 3 choose a colour. Bunches follow the flowers, and joker roles come last,
# so that only a role can have an id of 64 or more.
ACTION_REROLL, ACTION_PASS, ACTION_LEAVE, FIRST_FOUNTAIN_ACTION = range(4, 8)
ACTION_COCONUT = FIRST_FOUNTAIN_ACTION + COLOR_COUNT
FIRST_FLOWER_ACTION = ACTION_COCONUT + 1

_MAX_SYMBOLS = 4 + 2 * MAX_CELLS + MAX_HALF_KINDS
MAX_ACTIONS = 3 * MAX_CELLS + MAX_HALF_KINDS * (MAX_HALF_KINDS + 1) // 2
MAX_PRIZES = 2 * MAX_CELLS + COLOR_COUNT
MAX_PRIZES_OF_CELL = 5  # a flower's four neighbours and the big star
_MAX_DESCRIPTION_WORDS = 2 * (STAR + 1) + MAX_BUNCH  # a cell has at most two places of its own


def struct_type(**fields: Any) -> np.dtype[Any]:
    """Make an aligned struct dtype. Put nested structs first, as NumPy does not align them."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


# Fields that serve as indexes are unsigned, which spares Numba a test for negative ones.
STATE = struct_type(
    sheets=("i8", MAX_PLAYERS),  # crossed cells
    legal="i8",  # legal actions below 64, or the faces at a chance step
    round="i4",
    table=("u1", DICE),  # each die's symbol
    hand=("u1", (DICE, 2)),  # each die's tokens; only a pink joker has two
    fountain_roll=("u1", DICE),
    stars=("i1", MAX_PLAYERS),  # big stars included
    waiting=("i1", BONUS_COUNT),  # how many of each bonus
    players="i1",
    phase="i1",
    active="i1",
    player="u1",  # whose turn it is
    color="i1",
    bonus="i1",  # the one being taken; a purple one shrinks as it is used
    rerolled="i1",
    rolling="i1",  # dice still to roll
    jokers="i1",  # dice still to be given a role
    spent="i1",  # dice spent in this turn
    layout="u2",  # its row among the layouts of its batch; 0 in a `State`
)

# Where each part of an observation starts.
OBSERVATION_PARTS = struct_type(
    **dict.fromkeys(
        (
            *("sheet", "stars", "seated", "turn", "active", "phase", "color", "rerolled"),
            *("table", "rolling", "joker", "spent", "hand", "fountain", "bonus", "waiting"),
        ),
        "i8",
    )
)

LAYOUT = struct_type(
    starts=OBSERVATION_PARTS,
    finish_round="i8",
    cell_count="i8",
    symbol_count="i8",
    action_count="i8",
    match_count="i8",
    prize_count="i8",
    bunch_shift="i8",  # a bunch's cell minus its action
    # In a family.
    row="i8",  # among the layouts of its batch
    last_member="i8",  # its size less one, unsigned
    member="i8",  # which of its layouts this is
    is_built="i8",
    description_size="i8",  # the entries that end the observation; 0 without a family
    # Sets of cells.
    color_cells=("i8", COLOR_COUNT),
    big_star_cells=("i8", COLOR_COUNT),
    column_cells=("i8", COLOR_COUNT),
    action_cells=("i8", MAX_CELLS),  # the action crosses the lowest open one
    # These two, and all that is about prizes and bananas below, differ within a family.
    bunches_within=("i8", MAX_BUNCH + 1),  # cells, by the number of bananas at hand
    description=("i8", _MAX_DESCRIPTION_WORDS),  # as bits; the last entry is a word's top bit
    # By symbol.
    butterfly_cells=("i8", _MAX_SYMBOLS),
    flower_cells=("i8", _MAX_SYMBOLS),
    half=("i8", _MAX_SYMBOLS),  # one bit for each kind of half
    matching_half=("i8", _MAX_SYMBOLS),
    symbol_color=("i1", _MAX_SYMBOLS),
    counts_for=("i1", (_MAX_SYMBOLS, COLOR_COUNT)),  # in a fountain roll
    # By cell.
    cell_butterfly=("u1", MAX_CELLS),
    cell_flower=("u1", MAX_CELLS),
    cell_bananas=("i1", MAX_CELLS),
    cell_prize_count=("i1", MAX_CELLS),
    cell_prize_cells=("i8", (MAX_CELLS, MAX_PRIZES_OF_CELL)),
    cell_prize_rewards=("u1", (MAX_CELLS, MAX_PRIZES_OF_CELL)),
    # By prize. A big star is a prize like any other star.
    prize_cells=("i8", MAX_PRIZES),
    prize_needs=("i8", MAX_PRIZES),  # its cells, and those that must be crossed before them
    prize_reward=("i8", MAX_PRIZES),
    prize_color=("u1", MAX_PRIZES),
    prize_cell_share=("i8", MAX_PRIZES),  # WHOLE_PRIZE divided by the number of its cells
    faces=("u1", (DICE, FACES)),
    matches=("u1", (MAX_HALF_KINDS, 2)),
    roles=("i8", COLOR_COUNT),  # leaving, and the roles below 64
    first_role=("i8", COLOR_COUNT + 1),  # a colour's roles end where the next one's start
    role_tokens=("u1", (MAX_ACTIONS, 2)),
    table_entry=("u2", (DICE, _MAX_SYMBOLS)),  # places in an observation
    hand_entry=("u2", (DICE, _MAX_SYMBOLS)),
)

# Where a prize can lie. `bits` has the bit of the description for each reward, or NONE.
PLACE = struct_type(cells="i8", bits=("i2", STAR + 1))

# What an environment keeps beside the position. Agents never get to see it.
EPISODE = struct_type(
    dice_key="i8",
    number="i8",  # counts the games of a slot
    paid_stars=("i1", MAX_PLAYERS),
)

SETTINGS = struct_type(
    dice_seed="i8",
    max_rounds="i8",
    win_weight="f8",
    stars_weight="f8",
    margin_weight="f8",
)
