"""The exact value of each action, from the rest of the round and the solution."""

from typing import NamedTuple

import numpy as np

from jungle_agents.kernels.turn_tree import back_up, grow, is_leaf
from jungle_agents.solver.kernels.positions import Numbering, sheet_number, table_number
from jungle_env.compiler.decorators import entry_point, expanded, inlined, kernel
from jungle_env.kernels.bits import copy_struct
from jungle_env.kernels.dice import below
from jungle_env.kernels.opponents import Seats, is_to_move, make_move, next_key
from jungle_env.kernels.rules import act, end_turn, settle
from jungle_env.kernels.schema import ACTION_PASS, ACTION_REROLL, NONE, REROLL, Array, Struct

# The solution is rounded to float32. Without this, a move that stalls could for ever look a hair
# better than the one that gets on with the game.
_TIE = 2e-7
_UNKNOWN = -1.0


class Player(NamedTuple):
    layout: Struct
    odds: Struct
    tree: Struct
    reply_tree: Struct
    spare: Struct
    shares: Array
    after_reroll: Array


@expanded
def open_player(arrays: tuple[Array, ...]) -> Player:
    layouts, odds, trees, reply_trees, states, shares, after_reroll = arrays
    return Player(layouts[0], odds[0], trees[0], reply_trees[0], states[0], shares, after_reroll)


@kernel
def value_reply(player: Player, numbering: Numbering, tree: Struct, active_sheet: int) -> float:
    """Value the tree of the round's last turn, whose player is active in the next round."""
    active = sheet_number(numbering, active_sheet)
    for node in range(tree.node_count):
        if is_leaf(tree, node):
            end = tree.states[node]
            replying = sheet_number(numbering, end.sheets[end.player])
            tree.values[node] = player.shares[replying, active]
    back_up(player.odds, tree)
    return tree.values[0]


@kernel
def value_turn(player: Player, numbering: Numbering, state: Struct) -> None:
    """Grow and value `player.tree`."""
    layout, tree = player.layout, player.tree
    tree.dice_differ = numbering.dice_differ
    grow(layout, tree, state, True)
    if state.player != state.active:
        value_reply(player, numbering, tree, state.sheets[state.active])
        return
    for node in range(tree.node_count):
        tree.values[node] = _UNKNOWN if is_leaf(tree, node) else 0
        if is_leaf(tree, node):
            end_turn(layout, tree.states[node])
    for node in range(tree.node_count):
        if tree.values[node] == _UNKNOWN:
            # All the ends that leave these dice share one tree of replies.
            left = table_number(numbering, tree.states[node])
            settle(layout, tree.states[node])
            grow(layout, player.reply_tree, tree.states[node], False)
            for alike in range(node, tree.node_count):
                end = tree.states[alike]
                if tree.values[alike] == _UNKNOWN and table_number(numbering, end) == left:
                    sheet = end.sheets[end.active]
                    reply = value_reply(player, numbering, player.reply_tree, sheet)
                    tree.values[alike] = 1 - reply
    back_up(player.odds, tree)


@kernel
def value_actions(player: Player, numbering: Numbering, state: Struct, values: Array) -> float:
    """Write each action's win probability, or NaN if it is illegal, and return the best."""
    tree = player.tree
    for action in range(len(values)):
        values[action] = np.nan
    if state.phase == REROLL:
        copy_struct(player.spare, state)
        act(player.layout, player.spare, ACTION_PASS)
        value_turn(player, numbering, player.spare)
        values[ACTION_PASS] = tree.values[0]
        values[ACTION_REROLL] = player.after_reroll[
            sheet_number(numbering, state.sheets[state.active]),
            sheet_number(numbering, state.sheets[1 - state.active]),
        ]
        best = max(values[ACTION_PASS], values[ACTION_REROLL])
    else:
        value_turn(player, numbering, state)
        for edge in range(tree.first_edge[1]):
            values[tree.edge_action[edge]] = tree.values[tree.edge_node[edge]]
        best = tree.values[0]
    best = min(max(best, 0.0), 1.0)
    for action in range(len(values)):
        if values[action] >= best - _TIE:
            values[action] = best
        elif values[action] < 0:
            values[action] = 0
    return best


@inlined
def best_action(
    player: Player, numbering: Numbering, state: Struct, values: Array, key: int
) -> int:
    """Return an optimal action, with ties broken at random by `key`."""
    best, ties = value_actions(player, numbering, state, values), 0
    for value in values:
        ties += value == best
    rank = below(key, ties)
    for action in range(len(values)):
        rank -= values[action] == best
        if rank < 0:
            return action
    return NONE


@entry_point
def value_actions_exactly(
    arrays: tuple[Array, ...], numbering: Numbering, states: Array, indices: Array, values: Array
) -> None:
    player = open_player(arrays)
    for index, game in enumerate(indices):
        value_actions(player, numbering, states[game], values[index])


@entry_point
def choose_perfectly(
    arrays: tuple[Array, ...],
    numbering: Numbering,
    values: Array,
    states: Array,
    indices: Array,
    keys: Array,
    actions: Array,
) -> None:
    player = open_player(arrays)
    for index, game in enumerate(indices):
        actions[index] = best_action(player, numbering, states[game], values, keys[index])


@entry_point
def play_on_perfectly(
    arrays: tuple[Array, ...], numbering: Numbering, values: Array, seats: Seats, indices: Array
) -> None:
    player = open_player(arrays)
    for game in indices:
        while is_to_move(seats, game):
            state, key = seats.states[game], next_key(seats, game)
            make_move(seats, game, best_action(player, numbering, state, values, key))
