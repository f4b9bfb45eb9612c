"""Self-play of a value network, which gives training examples with TD(λ) targets."""

import math
from typing import Any, NamedTuple

from jungle_agents.kernels.evaluation import STARS_PER_OUTPUT, Search, margin, open_search
from jungle_agents.kernels.features import (
    add_fixed_features,
    add_turn_features,
    list_standing,
    player_at,
)
from jungle_agents.kernels.look_ahead import end_of_best_line, finish_turn, search_turn
from jungle_agents.kernels.sheet_features import add_color_features
from jungle_agents.kernels.turn_tree import is_leaf
from jungle_env.compiler.decorators import entry_point, inlined
from jungle_env.kernels.bits import copy_struct, shift_down
from jungle_env.kernels.dice import below, draw, roll_dice
from jungle_env.kernels.rules import act, clear_spent_dice, pass_the_turn, start_game, win_share
from jungle_env.kernels.schema import (
    ACTION_REROLL,
    COLOR_COUNT,
    OVER,
    REROLL,
    STATE,
    TURN_OVER,
    Array,
    Struct,
    struct_type,
)
from jungle_env.layout import MAX_PLAYERS

TURN = struct_type(
    state=STATE,  # where it ended
    best=STATE,  # where the best line ended, which the estimates are for
    chances=("f8", MAX_PLAYERS),
    margins=("f8", MAX_PLAYERS),
    strayed="i8",
)

# Each seat of a game draws one of these, as the share of its turns in which it explores.
_EXPLORING_SHARES = (0.0,) * 6 + (0.15,) * 7 + (0.4,) * 5 + (1.0,) * 2


class Examples(NamedTuple):
    """Training examples, a row for each turn. Only `sheet-value` has the lists for each sheet."""

    features: Array
    sheet_features: Array
    sheet_counts: Array
    targets: Array


@inlined
def uniform(key: int, counter: int) -> float:
    """Draw a uniform number strictly between 0 and 1."""
    return (shift_down(draw(key, counter), 12) + 0.5) * 2.0**-52


@inlined
def end_of_noisy_line(tree: Struct, noise: float, key: int) -> int:
    """Follow the best line as `end_of_best_line` does, with Gumbel noise on the values."""
    node = 0
    while not (is_leaf(tree, node) or tree.states[node].rolling):
        best, best_value = node, -math.inf
        for edge in range(tree.first_edge[node], tree.first_edge[node + 1]):
            child = tree.edge_node[edge]
            value = tree.values[child] - noise * math.log(-math.log(uniform(key, edge + 1)))
            if value > best_value:
                best, best_value = child, value
        node = best
    return node


@inlined
def explore(search: Search, turn: Struct, dice_key: int, noise: float, key: int) -> None:
    """Finish `turn.state` with noisy moves, and keep `turn.best` greedy until the two diverge."""
    state, tree = turn.state, search.tree
    while state.phase != TURN_OVER:
        if state.rolling:
            roll_dice(search.layout, state, dice_key)
        elif state.phase == REROLL:
            act(search.layout, state, ACTION_REROLL)
        else:
            search_turn(search, state)
            key = draw(key, 0)
            best, played = end_of_best_line(tree, 0), end_of_noisy_line(tree, noise, key)
            copy_struct(state, tree.states[played])
            if not turn.strayed:
                copy_struct(turn.best, tree.states[best])
                turn.strayed = tree.values[played] != tree.values[best]


@inlined
def play_game(
    search: Search, state: Struct, dice_key: int, exploration: float, turns: Array
) -> int:
    """Play a game, and store each turn with its estimate until the end or until `turns` is full."""
    start_game(search.layout, state)
    seats_key, turns_key = draw(dice_key, 1), draw(dice_key, 2)  # No die takes these words.
    for count in range(len(turns)):
        if state.phase == OVER:
            return count
        turn, key = turns[count], draw(turns_key, count)
        copy_struct(turn.state, state)
        copy_struct(turn.best, state)
        turn.strayed = False
        share = _EXPLORING_SHARES[below(draw(seats_key, state.player), len(_EXPLORING_SHARES))]
        if exploration and uniform(key, 1) < share:
            # The scale varies, so that both near misses and blunders are met.
            explore(search, turn, dice_key, -exploration * math.log(uniform(key, 2)), key)
        finish_turn(search, turn.best, dice_key)
        if not turn.strayed:
            copy_struct(turn.state, turn.best)
        for player in range(state.players):
            turn.chances[player] = search.notes.chances[player]
            turn.margins[player] = search.notes.margins[player]
        copy_struct(state, turn.state)
        pass_the_turn(search.layout, state)
    return len(turns)


@inlined
def write_features(search: Search, state: Struct, examples: Examples, row: int) -> None:
    layout, scratch = search.layout, search.scratch
    clear_spent_dice(state)
    if len(search.networks.sheet_sizes):
        for seat in range(state.players):
            scratch.count = 0
            for color in range(COLOR_COUNT):
                add_color_features(layout, search.networks.lines[0], scratch, state, seat, color)
            examples.sheet_counts[row, seat] = scratch.count
            for index in range(scratch.count):
                examples.sheet_features[row, seat, index] = scratch.inputs[index]
        list_standing(scratch, state)
    else:
        scratch.count = 0
        add_fixed_features(layout, scratch, state)
        add_turn_features(layout, scratch, state.sheets[state.player], state)
    for index in range(scratch.count):
        examples.features[row, scratch.inputs[index]] += scratch.factors[index]


@entry_point
def write_examples(
    arrays: tuple[Any, ...],
    states: Array,
    dice_key: int,
    trace_decay: float,
    exploration: float,
    turns: Array,
    examples: Examples,
) -> int:
    """Play one game and fill a zeroed row for each of its turns. Returns how many.

    A turn's target is the λ-return: a blend of the next turn's estimate and its target. If that
    turn explored, the trace is cut, as in Watkins's Q(λ), and the estimate of the greedy
    line stands alone. The last target is the result, if the game was finished, and otherwise
    the last estimate.
    """
    search, final = open_search(arrays, states[0]), states[0]
    count = play_game(search, final, dice_key, exploration, turns)
    chances, margins = search.notes.chances, search.notes.margins
    if final.phase == OVER:
        for player in range(final.players):
            chances[player], margins[player] = win_share(final, player), margin(final, player)
    for row in range(count - 1, -1, -1):
        turn = turns[row]
        write_features(search, turn.state, examples, row)
        trust = 1.0 if turn.strayed else 1 - trace_decay
        for seat in range(final.players):
            player = player_at(turn.state, seat)
            examples.targets[row, seat] = chances[player]
            gain = margins[player] - margin(turn.state, player)
            examples.targets[row, MAX_PLAYERS + seat] = gain / STARS_PER_OUTPUT
            chances[player] += trust * (turn.chances[player] - chances[player])
            margins[player] += trust * (turn.margins[player] - margins[player])
    return count
