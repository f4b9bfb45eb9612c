"""Each player's prospects after a turn, judged by a value network or else by rules of thumb."""

import math
from typing import NamedTuple

from jungle_agents.kernels.bots import WEIGHTS, cells_value, leftover_cost, progress_value
from jungle_agents.kernels.dense import MAX_WIDTH, apply_later_layers, apply_layer
from jungle_agents.kernels.features import add_fixed_features, add_turn_features, player_at
from jungle_env.kernels.bits import copy_record, count_bits
from jungle_env.kernels.compiling import expanded, inlined, kernel
from jungle_env.kernels.rules import (
    clear_spent_dice,
    turn_ends_game,
    turns_left_in_round,
    win_share,
)
from jungle_env.kernels.schema import COLOR_COUNT, STATE, TURN_OVER, Array, Record, record_type
from jungle_env.layout import MAX_CELLS, MAX_PLAYERS

# A network has a logit of the win for each seat, then each seat's gain in margin from here on.
OUTPUTS = 2 * MAX_PLAYERS
STARS_PER_OUTPUT = 4.0

JUDGE = record_type(
    weights=WEIGHTS,
    margin_weight="f8",  # the worth of a star of margin, in wins
    spread="f8",  # how uncertain the result is, in stars, one cell from the end
    horizon="f8",  # the distance from the end at which progress is worth half
)

# What judging writes to.
NOTES = record_type(
    cleared=STATE,
    sheet_at_start="i8",
    chances=("f8", MAX_PLAYERS),
    margins=("f8", MAX_PLAYERS),
    credits=("f8", MAX_PLAYERS),
    fixed_activations=("f4", MAX_WIDTH),
)


class Search(NamedTuple):
    """All that a search reads and writes. Without a network, `sizes` is empty."""

    layout: Record
    odds: Record
    judge: Record
    strips: Array
    sizes: Array
    tree: Record
    notes: Record
    scratch: Record


@expanded
def open_search(arrays: tuple[Array, ...]) -> Search:
    layouts, odds, judges, strips, sizes, trees, notes, scratches = arrays
    return Search(layouts[0], odds[0], judges[0], strips, sizes, trees[0], notes[0], scratches[0])


@inlined
def margin(state: Record, player: int) -> float:
    total = 0
    for other in range(state.players):
        total += state.stars[other]
    return state.stars[player] - (total - state.stars[player]) / (state.players - 1)


@inlined
def sheet_credit(search: Search, sheet: int) -> float:
    layout, weights = search.layout, search.judge.weights
    return cells_value(layout, weights, sheet) + progress_value(layout, weights, sheet)


@kernel
def prepare(search: Search, start: Record) -> None:
    """Work out what is the same for every way to finish the turn that `start` is in."""
    notes, sizes = search.notes, search.sizes
    notes.sheet_at_start = start.sheets[start.player]
    if len(sizes):
        search.scratch.count = 0
        add_fixed_features(search.layout, search.scratch, start)
        fixed = notes.fixed_activations[:]
        apply_layer(search.strips, sizes, search.scratch, fixed[:0], fixed)
    else:
        for player in range(start.players):
            notes.credits[player] = sheet_credit(search, start.sheets[player])


@inlined
def softmax(values: Array, count: int) -> None:
    highest, total = values[0], 0.0
    for index in range(count):
        highest = max(highest, values[index])
    for index in range(count):
        values[index] = math.exp(values[index] - highest)
        total += values[index]
    for index in range(count):
        values[index] /= total


@inlined
def ask_network(search: Search, state: Record) -> None:
    notes, scratch = search.notes, search.scratch
    copy_record(notes.cleared, state)
    clear_spent_dice(notes.cleared)
    scratch.count = 0
    add_turn_features(search.layout, scratch, notes.sheet_at_start, notes.cleared)
    fixed, hidden = notes.fixed_activations[:], scratch.activations[:]
    apply_layer(search.strips, search.sizes, scratch, fixed, hidden)
    apply_later_layers(search.strips, search.sizes, scratch)
    for seat in range(state.players):
        player = player_at(state, seat)
        notes.chances[player] = scratch.activations[seat]
        notes.margins[player] += STARS_PER_OUTPUT * scratch.activations[MAX_PLAYERS + seat]
    softmax(notes.chances, state.players)


@inlined
def ask_rules_of_thumb(search: Search, state: Record) -> None:
    """As the end comes near, stars become more decisive and mere progress loses its worth."""
    layout, judge, notes = search.layout, search.judge, search.notes
    distance = MAX_CELLS
    for player in range(state.players):
        for color in range(COLOR_COUNT):
            missing = count_bits(~state.sheets[player] & layout.big_star_cells[color])
            distance = min(distance, missing)
    notes.credits[state.player] = sheet_credit(search, state.sheets[state.player])
    time_left = distance / (distance + judge.horizon)
    for player in range(state.players):
        notes.chances[player] = state.stars[player] + time_left * notes.credits[player]
    for seat in range(1, turns_left_in_round(state) + 1):
        notes.chances[player_at(state, seat)] += leftover_cost(judge.weights, state)
    for player in range(state.players):
        notes.chances[player] /= judge.spread * math.sqrt(distance + 0.25)
    softmax(notes.chances, state.players)


@kernel
def estimate(search: Search, state: Record) -> None:
    """Note each player's chance of winning and final margin, after `prepare` for this turn."""
    notes = search.notes
    for player in range(state.players):
        notes.margins[player] = margin(state, player)
    if state.phase == TURN_OVER and turn_ends_game(search.layout, state):
        for player in range(state.players):
            notes.chances[player] = win_share(state, player)
    elif len(search.sizes):
        ask_network(search, state)
    else:
        ask_rules_of_thumb(search, state)


@inlined
def worth(search: Search, player: int) -> float:
    """What the last estimate is worth to a player."""
    return search.notes.chances[player] + search.judge.margin_weight * search.notes.margins[player]
