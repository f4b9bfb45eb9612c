"""The expectimax tree of every way to play the rest of one turn.

A search grows the tree, gives each leaf a value, and backs the values up. Agents differ only in
the middle step. Paths that reach the same position share a node, so the tree is really a graph.
"""

from typing import Any

import numpy as np

from jungle_env.compiler.decorators import inlined, kernel
from jungle_env.kernels.bits import copy_struct, count_bits, shift_down
from jungle_env.kernels.choices import column_actions, forced_action, next_legal
from jungle_env.kernels.dice import below, draw
from jungle_env.kernels.rules import act, finish_fountain, settle
from jungle_env.kernels.schema import (
    ALL_DICE,
    BLUE,
    BONUS_COUNT,
    COLOR_COUNT,
    FIRST_FOUNTAIN_ACTION,
    FOUNTAIN_ROLL,
    MAX_ACTIONS,
    NONE,
    PINK,
    STATE,
    TURN_OVER,
    Struct,
    struct_type,
)
from jungle_env.layout import DICE

# Far more than a turn on the shipped layouts needs. Where chains of bonuses on a large sheet
# need more, the deepest positions become leaves.
MAX_NODES = 2**15
# Few enough to stay in the processor's cache. A forgotten position only gets a second node.
_REMEMBERED = 2**12
_MAX_OUTCOMES = 1024
_TIE = 1e-9

# For each set of dice, the distinct results of a fountain roll.
FOUNTAIN_ODDS = struct_type(
    first=("i8", ALL_DICE + 2),
    chance=("f8", _MAX_OUTCOMES),
    counts=("i1", (_MAX_OUTCOMES, COLOR_COUNT)),
)

_SEEN = struct_type(key="i8", node="i8")


def tree_type(nodes: int) -> np.dtype[Any]:
    return struct_type(
        states=(STATE, nodes),
        seen=(_SEEN, _REMEMBERED),
        search="i8",  # counts the searches, so that `seen` needs no clearing
        node_count="i8",
        edge_count="i8",
        dice_matter="i8",
        dice_differ="i8",  # set it if it matters which of two jokers is left to the others
        column_values=("f8", (COLOR_COUNT, DICE + 1)),
        values=("f8", nodes),
        first_edge=("i4", nodes + 1),
        edge_action=("i4", 8 * nodes),
        edge_node=("i4", 8 * nodes),
    )


TREE = tree_type(MAX_NODES)


@inlined
def is_leaf(tree: Struct, node: int) -> bool:
    return tree.first_edge[node] == tree.first_edge[node + 1]


@inlined
def is_full(tree: Struct) -> bool:
    return (tree.node_count + MAX_ACTIONS >= len(tree.values)) | (
        tree.edge_count + MAX_ACTIONS >= len(tree.edge_node)
    )


@inlined
def position_key(tree: Struct, state: Struct) -> int:
    """Hash a position, so that transpositions within one search share a node."""
    if state.phase == TURN_OVER and not tree.dice_matter:
        return draw(state.sheets[state.player], 1)
    # Dice that show the same are interchangeable, unless they are to be rolled or paired up.
    numbered = (state.color == BLUE) | (
        ((state.color == PINK) | tree.dice_differ) & tree.dice_matter
    )
    dice = 0
    for die in range(DICE):
        held = (die * numbered << 8 | state.hand[die, 0]) << 8 | state.hand[die, 1]
        on_table = (2 * state.table[die] + (state.spent >> die & 1)) * tree.dice_matter
        dice += shift_down(draw(held, on_table), 3)
    progress = ((state.phase << 8 | state.bonus + 1) << 8 | state.color + 1) << 8 | state.jokers
    waiting = 0
    for bonus in range(BONUS_COUNT):
        waiting |= state.waiting[bonus] << 8 * bonus
    sheet = draw(state.sheets[state.player], 0)
    return dice ^ sheet ^ draw(waiting, progress << 8 | state.rolling)


@kernel
def link(layout: Struct, tree: Struct, parent: int, action: int) -> None:
    """Add the edge for an action, or from a fountain roll, for a colour and its count."""
    child = tree.node_count
    state = tree.states[child]
    copy_struct(state, tree.states[parent])
    step = action
    if state.rolling:
        color, count = divmod(action, DICE + 1)
        state.rolling = 0
        finish_fountain(layout, state, FIRST_FOUNTAIN_ACTION + color, count)
        settle(layout, state)
        step = forced_action(layout, state)
    while step != NONE:
        act(layout, state, step)
        step = forced_action(layout, state)

    key = position_key(tree, state)
    seen = tree.seen[key & _REMEMBERED - 1]
    # The place does not depend on the count, or a full tree would depend on earlier searches.
    key += tree.search
    # Inner nodes must come after their parents, for `back_up` to meet them in time.
    is_known = (seen.key == key) & ((seen.node > parent) | (state.phase == TURN_OVER))
    seen.key, seen.node = key, seen.node if is_known else child
    tree.node_count += not is_known
    tree.edge_action[tree.edge_count] = action
    tree.edge_node[tree.edge_count] = seen.node
    tree.edge_count += 1


@inlined
def next_branch(layout: Struct, state: Struct, start: int) -> int:
    """Return the next legal action, or the next outcome of a fountain roll. 0 crosses nothing."""
    if not state.rolling:
        return next_legal(layout, state, start)
    if start == 0:
        return 0
    open_columns = column_actions(layout, state) >> FIRST_FOUNTAIN_ACTION
    for branch in range(start, COLOR_COUNT * (DICE + 1)):
        color, count = divmod(branch, DICE + 1)
        if open_columns >> color & 1 and 1 <= count <= count_bits(state.rolling):
            return branch
    return NONE


@kernel
def grow(layout: Struct, tree: Struct, root: Struct, dice_matter: bool) -> None:
    """Grow the tree, breadth first, from a decision other than the reroll.

    Unless `dice_matter`, positions that differ only in the dice spent count as the same.
    """
    tree.search += 1
    tree.node_count, tree.edge_count = 1, 0
    tree.dice_matter = dice_matter and root.player == root.active
    copy_struct(tree.states[0], root)
    for node in range(len(tree.values)):
        tree.first_edge[node] = tree.edge_count
        if node == tree.node_count:
            return
        state = tree.states[node]
        if is_full(tree) or state.phase == TURN_OVER:
            continue
        branch = next_branch(layout, state, 0)
        while branch != NONE:
            link(layout, tree, node, branch)
            branch = next_branch(layout, state, branch + 1)


@inlined
def fountain_value(odds: Struct, tree: Struct, node: int) -> float:
    """Value a chance node: the mean, over every roll, of the best column that the roll allows."""
    values = tree.column_values
    for color in range(COLOR_COUNT):
        for count in range(DICE + 1):
            values[color, count] = -np.inf
    for edge in range(tree.first_edge[node] + 1, tree.first_edge[node + 1]):
        color, count = divmod(tree.edge_action[edge], DICE + 1)
        values[color, count] = tree.values[tree.edge_node[edge]]
    without_a_cross = tree.values[tree.edge_node[tree.first_edge[node]]]

    mean, dice = 0.0, tree.states[node].rolling
    for outcome in range(odds.first[dice], odds.first[dice + 1]):
        best = -np.inf
        for color in range(COLOR_COUNT):
            best = max(best, values[color, odds.counts[outcome, color]])
        mean += odds.chance[outcome] * (without_a_cross if best == -np.inf else best)
    return mean


@kernel
def back_up(odds: Struct, tree: Struct) -> None:
    for node in range(tree.node_count - 1, -1, -1):
        if is_leaf(tree, node):
            continue
        if tree.states[node].phase == FOUNTAIN_ROLL:
            tree.values[node] = fountain_value(odds, tree, node)
        else:
            best = -np.inf
            for edge in range(tree.first_edge[node], tree.first_edge[node + 1]):
                best = max(best, tree.values[tree.edge_node[edge]])
            tree.values[node] = best


@kernel
def best_edge(tree: Struct, node: int, key: int) -> int:
    """Return a node's edge of the highest value, with ties broken at random by `key`."""
    edges = range(tree.first_edge[node], tree.first_edge[node + 1])
    ties = 0
    for edge in edges:
        ties += tree.values[tree.edge_node[edge]] >= tree.values[node] - _TIE
    rank = below(key, ties)
    for edge in edges:
        if tree.values[tree.edge_node[edge]] >= tree.values[node] - _TIE:
            if rank == 0:
                return edge
            rank -= 1
    return tree.first_edge[node]


@inlined
def best_child(tree: Struct, node: int) -> int:
    best = tree.edge_node[tree.first_edge[node]]
    for edge in range(tree.first_edge[node], tree.first_edge[node + 1]):
        if tree.values[tree.edge_node[edge]] > tree.values[best]:
            best = tree.edge_node[edge]
    return best
