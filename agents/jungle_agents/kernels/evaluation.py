"""Evaluating the afterstate of a turn, by a value network or by the static evaluation."""

import math
from typing import Any, NamedTuple

from jungle_agents.kernels.dense import MAX_WIDTH, STRIP, apply_later_layers, apply_layer
from jungle_agents.kernels.features import (
    add_fixed_features,
    add_turn_features,
    player_at,
)
from jungle_agents.kernels.sheet_network import READINGS, Networks, Reader, forget, read_position
from jungle_agents.kernels.static_evaluation import EVALUATION_WEIGHTS, prospects, write_logits
from jungle_agents.kernels.turn_tree import MAX_NODES
from jungle_env.compiler.decorators import expanded, inlined, kernel
from jungle_env.kernels.bits import copy_struct
from jungle_env.kernels.rules import (
    clear_spent_dice,
    turn_ends_game,
    win_share,
)
from jungle_env.kernels.schema import STATE, TURN_OVER, Array, Struct, struct_type
from jungle_env.layout import MAX_PLAYERS

# A network has a logit of the win for each seat, then each seat's gain in margin from here on.
OUTPUTS = 2 * MAX_PLAYERS
STARS_PER_OUTPUT = 4.0

JUDGE = struct_type(
    weights=EVALUATION_WEIGHTS,
    margin_weight="f8",  # the worth of a star of margin, in wins
)

# What an evaluation writes to.
NOTES = struct_type(
    readings=READINGS,
    cleared=STATE,
    sheet_at_start="i8",
    chances=("f8", MAX_PLAYERS),
    margins=("f8", MAX_PLAYERS),
    credits=("f8", MAX_PLAYERS),
    opinion=("f8", MAX_PLAYERS),  # one network's win probabilities
    doubt="f8",  # the first network's win probability for the mover, minus the mean of both
    doubts=("f8", MAX_NODES),  # the same for each leaf of the tree
    fixed_activations=("f4", MAX_WIDTH),
)


class Search(NamedTuple):
    """The inputs and the working memory of a search."""

    layout: Struct
    odds: Struct
    judge: Struct
    networks: Networks
    tree: Struct
    notes: Struct
    scratch: Struct


@expanded
def open_search(arrays: tuple[Any, ...], state: Struct) -> Search:
    layouts, odds, judges, networks, trees, notes, scratches = arrays
    layout = layouts[state.layout]
    return Search(layout, odds[0], judges[0], networks, trees[0], notes[0], scratches[0])


@inlined
def margin(state: Struct, player: int) -> float:
    total = 0
    for other in range(state.players):
        total += state.stars[other]
    return state.stars[player] - (total - state.stars[player]) / (state.players - 1)


@kernel
def prepare(search: Search, start: Struct) -> None:
    """Work out what is the same for every way to finish the turn that `start` is in."""
    notes, networks = search.notes, search.networks
    notes.sheet_at_start = start.sheets[start.player]
    if len(networks.sheet_sizes):
        forget(notes.readings)
    elif networks.number:
        search.scratch.count = 0
        add_fixed_features(search.layout, search.scratch, start)
        fixed = notes.fixed_activations[:]
        apply_layer(networks.strips, networks.sizes, search.scratch, fixed[:0], fixed)
    else:
        for player in range(start.players):
            notes.credits[player] = prospects(
                search.layout, search.judge.weights, start.sheets[player]
            )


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
def add_opinion(notes: Struct, state: Struct, outputs: Array, share: float) -> None:
    """Add one network's outputs to the ensemble's win probabilities and margins."""
    for seat in range(state.players):
        player = player_at(state, seat)
        notes.opinion[player] = outputs[seat]
        notes.margins[player] += share * STARS_PER_OUTPUT * outputs[MAX_PLAYERS + seat]
    softmax(notes.opinion, state.players)
    for player in range(state.players):
        notes.chances[player] += share * notes.opinion[player]


@inlined
def ask_networks(search: Search, state: Struct) -> None:
    notes, scratch, networks = search.notes, search.scratch, search.networks
    for player in range(state.players):
        notes.chances[player] = 0
    if len(networks.sheet_sizes):
        part = read_position(search.layout, Reader(networks, notes.readings, scratch), state)
        outputs = notes.readings.values[part:]
    else:
        scratch.count, outputs = 0, scratch.activations[:]
        add_turn_features(search.layout, scratch, notes.sheet_at_start, state)
        apply_layer(networks.strips, networks.sizes, scratch, notes.fixed_activations[:], outputs)
        apply_later_layers(networks.strips, networks.sizes, scratch)
    for network in range(networks.number):
        add_opinion(notes, state, outputs[network * STRIP :], 1 / networks.number)
    notes.doubt = notes.chances[state.player] - notes.opinion[state.player]


@inlined
def evaluate_statically(search: Search, state: Struct) -> None:
    layout, weights, notes = search.layout, search.judge.weights, search.notes
    notes.credits[state.player] = prospects(layout, weights, state.sheets[state.player])
    write_logits(layout, weights, state, notes.credits, notes.chances)
    softmax(notes.chances, state.players)


@kernel
def estimate(search: Search, state: Struct) -> None:
    """Write each player's win probability and final margin to `notes`. Call `prepare` first."""
    notes = search.notes
    notes.doubt = 0
    for player in range(state.players):
        notes.margins[player] = margin(state, player)
    if state.phase == TURN_OVER and turn_ends_game(search.layout, state):
        for player in range(state.players):
            notes.chances[player] = win_share(state, player)
        return
    copy_struct(notes.cleared, state)
    clear_spent_dice(notes.cleared)
    if search.networks.number:
        ask_networks(search, notes.cleared)
    else:
        evaluate_statically(search, notes.cleared)


@inlined
def worth(search: Search, player: int) -> float:
    """Return a player's value by the last `estimate`: win probability plus weighted margin."""
    return search.notes.chances[player] + search.judge.margin_weight * search.notes.margins[player]
