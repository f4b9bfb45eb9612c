"""Every way to play the rest of one turn.

A search grows the tree, gives each leaf a value, and backs the values up. Agents differ only in
the middle step. Paths that reach the same position share a node, so the tree is really a graph.
"""

import numpy as np

from jungle_env.kernels.bits import copy_record, count_bits, shift_down
from jungle_env.kernels.choices import column_actions, count_legal, next_legal
from jungle_env.kernels.compiling import inlined, kernel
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
    Record,
    record_type,
)
from jungle_env.layout import DICE

# Far more than a turn on the shipped layouts needs. Where chains of bonuses on a large sheet
# need more, the deepest positions become leaves.
MAX_NODES = 2**15
_MAX_EDGES = 8 * MAX_NODES
_BUCKETS = 2 * MAX_NODES
_MAX_OUTCOMES = 1024
_TIE = 1e-9

# For each set of dice, the distinct results of a fountain roll.
FOUNTAIN_ODDS = record_type(
    first=("i8", ALL_DICE + 2),
    chance=("f8", _MAX_OUTCOMES),
    counts=("i1", (_MAX_OUTCOMES, COLOR_COUNT)),
)

_BUCKET = record_type(key="i8", search="i8", node="i8")

TREE = record_type(
    states=(STATE, MAX_NODES),
    buckets=(_BUCKET, _BUCKETS),
    search="i8",  # counts the searches, so that old buckets need no clearing
    node_count="i8",
    edge_count="i8",
    dice_matter="i8",
    column_values=("f8", (COLOR_COUNT, DICE + 1)),
    values=("f8", MAX_NODES),
    first_edge=("i4", MAX_NODES + 1),
    edge_action=("i4", _MAX_EDGES),
    edge_node=("i4", _MAX_EDGES),
)


@inlined
def is_leaf(tree: Record, node: int) -> bool:
    return tree.first_edge[node] == tree.first_edge[node + 1]


@inlined
def position_key(state: Record, dice_matter: bool) -> int:
    """Equal for two positions in one turn if the same results can follow from them."""
    # Dice that show the same are interchangeable, unless they are to be rolled or paired up.
    numbered = state.color == BLUE or state.color == PINK
    key = 0
    for die in range(DICE):
        held = (die * numbered << 8 | state.hand[die, 0]) << 8 | state.hand[die, 1]
        fate = (state.table[die] << 1 | state.spent >> die & 1) * dice_matter
        key += shift_down(draw(held, fate), 3)
    progress = ((state.phase << 8 | state.bonus + 1) << 8 | state.color + 1) << 8 | state.jokers
    waiting = 0
    for bonus in range(BONUS_COUNT):
        waiting = waiting << 7 | state.waiting[bonus]
    key = draw(key, progress << 8 | state.rolling)
    return draw(key ^ state.sheets[state.player], waiting)


@kernel
def link(layout: Record, tree: Record, parent: int, action: int) -> None:
    """Add an edge to the state that was just written past the last node."""
    child = tree.node_count
    state = tree.states[child]
    while not state.rolling and count_legal(layout, state) == 1:
        act(layout, state, next_legal(layout, state, 0))

    key = position_key(state, tree.dice_matter)
    index = key & _BUCKETS - 1
    while tree.buckets[index].search == tree.search and tree.buckets[index].key != key:
        index = index + 1 & _BUCKETS - 1
    bucket = tree.buckets[index]
    # Inner nodes must come after their parents, for `back_up` to meet them in time.
    if bucket.search == tree.search and (bucket.node > parent or state.phase == TURN_OVER):
        child = bucket.node
    else:
        bucket.key, bucket.search, bucket.node = key, tree.search, child
        tree.node_count += 1
    tree.edge_action[tree.edge_count] = action
    tree.edge_node[tree.edge_count] = child
    tree.edge_count += 1


@inlined
def new_child(tree: Record, parent: int) -> Record:
    child = tree.states[tree.node_count]
    copy_record(child, tree.states[parent])
    return child


@kernel
def link_fountain_result(layout: Record, tree: Record, node: int, color: int, count: int) -> None:
    child = new_child(tree, node)
    child.rolling = 0
    finish_fountain(layout, child, FIRST_FOUNTAIN_ACTION + color, count)
    settle(layout, child)
    link(layout, tree, node, color * (DICE + 1) + count)


@inlined
def expand_fountain_roll(layout: Record, tree: Record, node: int) -> None:
    """Skip the dice: the first edge crosses nothing, and each other one a count in a column."""
    state = tree.states[node]
    for color in range(COLOR_COUNT):
        has_room = column_actions(layout, state) >> FIRST_FOUNTAIN_ACTION + color & 1
        for count in range(color > 0, count_bits(state.rolling) * has_room + 1):
            link_fountain_result(layout, tree, node, color, count)


@kernel
def grow(layout: Record, tree: Record, root: Record, dice_matter: bool) -> None:
    """Grow the tree, breadth first, from a decision other than the reroll.

    Unless `dice_matter`, positions that differ only in the dice spent count as the same.
    """
    tree.search += 1
    tree.node_count, tree.edge_count = 1, 0
    tree.dice_matter = dice_matter and root.player == root.active
    node = 0
    copy_record(tree.states[node], root)
    while node < tree.node_count:
        state = tree.states[node]
        tree.first_edge[node] = tree.edge_count
        has_room = (
            tree.node_count + MAX_ACTIONS < MAX_NODES and tree.edge_count + MAX_ACTIONS < _MAX_EDGES
        )
        if has_room and state.phase == FOUNTAIN_ROLL:
            expand_fountain_roll(layout, tree, node)
        elif has_room:
            action = next_legal(layout, state, 0)
            while action != NONE:
                act(layout, new_child(tree, node), action)
                link(layout, tree, node, action)
                action = next_legal(layout, state, action + 1)
        node += 1
    tree.first_edge[node] = tree.edge_count


@inlined
def fountain_value(odds: Record, tree: Record, node: int) -> float:
    """The mean, over every roll, of the best column that the roll allows."""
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
def back_up(odds: Record, tree: Record) -> None:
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
def best_edge(tree: Record, node: int, luck: int) -> int:
    """An edge of the highest value from a decision, with ties broken by luck."""
    edges = range(tree.first_edge[node], tree.first_edge[node + 1])
    ties = 0
    for edge in edges:
        ties += tree.values[tree.edge_node[edge]] >= tree.values[node] - _TIE
    rank = below(luck, ties)
    for edge in edges:
        if tree.values[tree.edge_node[edge]] >= tree.values[node] - _TIE:
            if rank == 0:
                return edge
            rank -= 1
    return tree.first_edge[node]
