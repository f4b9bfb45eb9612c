"""The static evaluation, which needs no network: stars, and the prizes that are within reach."""

import math

import numpy as np

from jungle_env.compiler.decorators import inlined, kernel
from jungle_env.kernels.bits import count_bits
from jungle_env.kernels.rules import next_seat, turns_left_in_round
from jungle_env.kernels.schema import (
    COLOR_COUNT,
    JOKER,
    NOTHING,
    STAR,
    Array,
    Struct,
    struct_type,
)
from jungle_env.layout import DICE, MAX_BUNCH, MAX_CELLS

# `EvaluationWeights` explains them.
EVALUATION_WEIGHTS = struct_type(
    reward_worth=("f8", STAR + 1),
    cell_effort=("f8", COLOR_COUNT),
    banana_effort="f8",
    die_left="f8",
    joker_left="f8",
    next_roll="f8",
    spread="f8",
    horizon="f8",
)


@kernel
def prospects(layout: Struct, weights: Struct, sheet: int) -> float:
    """Sum the prizes still to be won, each discounted by the effort that it takes."""
    total = 0.0
    for prize in range(layout.prize_count):
        missing = ~sheet & layout.prize_needs[prize]
        effort = weights.cell_effort[layout.prize_color[prize]] * count_bits(missing)
        bunches = missing & layout.bunches_within[MAX_BUNCH]
        if bunches:
            for size in range(1, MAX_BUNCH):
                effort += weights.banana_effort * count_bits(bunches & ~layout.bunches_within[size])
        worth = weights.reward_worth[np.uint64(layout.prize_reward[prize])]
        total += (missing != 0) * worth / (1 + effort * effort)
    return total


@inlined
def cells_to_the_end(layout: Struct, state: Struct) -> int:
    distance = MAX_CELLS
    for player in range(state.players):
        for color in range(COLOR_COUNT):
            missing = ~state.sheets[player] & layout.big_star_cells[color]
            distance = min(distance, count_bits(missing))
    return distance


@inlined
def write_logits(
    layout: Struct, weights: Struct, state: Struct, credits: Array, logits: Array
) -> None:
    """Write each player's logit of winning. Near the end, stars outweigh prospects.

    `credits` holds each player's `prospects`. The spent dice must have left the table.
    """
    distance = cells_to_the_end(layout, state)
    time_left = distance / (distance + weights.horizon)
    for player in range(state.players):
        logits[player] = state.stars[player] + time_left * credits[player]
    logits[next_seat(state, state.active)] += time_left * weights.next_roll

    leftovers = 0.0
    for die in range(DICE):
        worth = weights.joker_left if state.table[die] == JOKER else weights.die_left
        leftovers += worth * (state.table[die] != NOTHING)
    rival = next_seat(state, state.player)
    for _ in range(turns_left_in_round(state)):
        logits[rival] += leftovers
        rival = next_seat(state, rival)

    for player in range(state.players):
        logits[player] /= weights.spread * math.sqrt(distance + 0.25)
