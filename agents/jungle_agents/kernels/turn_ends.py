"""Expectimax over many turns, whose afterstates ("ends") are evaluated in Python.

`gather` grows a tree from each root and keeps its bare shape in a forest, along with the distinct
ends. Once those have values, `back_up_forest` puts each shape back into the tree and backs it up.
"""

from jungle_agents.kernels.look_ahead import REROLL_SAMPLES
from jungle_agents.kernels.turn_tree import MAX_NODES, back_up, grow, is_leaf
from jungle_env.compiler.decorators import entry_point, inlined, kernel
from jungle_env.kernels.bits import copy_struct
from jungle_env.kernels.choices import column_actions, count_legal, nth_legal
from jungle_env.kernels.dice import draw, roll_dice
from jungle_env.kernels.rules import act, pass_the_turn, win_share
from jungle_env.kernels.schema import (
    ACTION_PASS,
    ACTION_REROLL,
    COLOR,
    COLOR_COUNT,
    FIRST_FOUNTAIN_ACTION,
    FOUNTAIN_ROLL,
    NONE,
    OVER,
    REROLL,
    STATE,
    TURN_OVER,
    Array,
    Struct,
    struct_type,
)
from jungle_env.layout import DICE

# A forest takes no further tree once it has this many ends, nodes or edges.
ENOUGH_ENDS = 2**13
_ENOUGH_NODES = 2**17
_ENOUGH_EDGES = 2**18
_MOST_ENDS = ENOUGH_ENDS + MAX_NODES
_SLOTS = 2**16

# `row` is that of the decision. With an `action`, the root is one sample of what follows it.
ROOT = struct_type(state=STATE, row="i8", action="i8", node_count="i8")

# A leaf has either the number of its `end`, or NONE and a `value` that the rules gave it.
_NODE = struct_type(value="f8", end="i4", last_edge="i4", rolling="i1", is_reached="i1")

FOREST = struct_type(
    ends=(STATE, _MOST_ENDS),
    nodes=(_NODE, _ENOUGH_NODES + MAX_NODES),
    end_count="i8",
    end_keys=("i8", _MOST_ENDS),
    slots=("i4", _SLOTS),  # a hash table of the ends' numbers
    edge_action=("i4", _ENOUGH_EDGES + 8 * MAX_NODES),
    edge_node=("i4", _ENOUGH_EDGES + 8 * MAX_NODES),
)


@entry_point
def write_roots(layouts: Array, states: Array, indices: Array, keys: Array, roots: Array) -> None:
    """Write a root for each decision, or for a reroll, one for passing and one for each sample."""
    count = 0
    for row, game in enumerate(indices):
        layout, is_reroll = layouts[states[game].layout], states[game].phase == REROLL
        for sample in range(1 + REROLL_SAMPLES * is_reroll):
            root = roots[count]
            count += 1
            copy_struct(root.state, states[game])
            root.row, root.action = row, NONE
            if is_reroll:
                root.action = ACTION_REROLL if sample else ACTION_PASS
                act(layout, root.state, root.action)
                roll_dice(layout, root.state, draw(keys[row], sample - 1))


@inlined
def possible_branches(layout: Struct, odds: Struct, state: Struct) -> int:
    """Return the branches of a fountain roll that its dice can bring about, as bits."""
    branches, open_columns = 0, column_actions(layout, state) >> FIRST_FOUNTAIN_ACTION
    for outcome in range(odds.first[state.rolling], odds.first[state.rolling + 1]):
        crosses = 0
        for color in range(COLOR_COUNT):
            count = odds.counts[outcome, color]
            crosses |= (open_columns >> color & (count > 0)) << color * (DICE + 1) + count
        branches |= crosses if crosses else 1
    return branches


@inlined
def keep_shape(layout: Struct, odds: Struct, tree: Struct, nodes: Array) -> None:
    """Copy the tree's nodes, and mark the reachable ones, so that only those are evaluated."""
    for node in range(tree.node_count):
        nodes[node].is_reached = node == 0
    for node in range(tree.node_count):
        kept, state = nodes[node], tree.states[node]
        kept.value, kept.end = 0.0, NONE
        kept.last_edge, kept.rolling = tree.first_edge[node + 1], state.rolling
        if kept.is_reached:
            branches = possible_branches(layout, odds, state) if state.rolling else 0
            for edge in range(tree.first_edge[node], tree.first_edge[node + 1]):
                if not state.rolling or branches >> tree.edge_action[edge] & 1:
                    nodes[tree.edge_node[edge]].is_reached = True


@kernel
def pass_on(layout: Struct, state: Struct) -> None:
    """Pass the turn. Only a full tree has leaves within it, and those are first played out."""
    while state.phase != TURN_OVER:
        if state.rolling:
            roll_dice(layout, state, state.sheets[state.player])
        else:
            act(layout, state, nth_legal(layout, state, count_legal(layout, state) - 1))
    pass_the_turn(layout, state)


@inlined
def end_number(forest: Struct, end: Struct) -> int:
    """Return the end's index in the forest, and add it if it is new."""
    key = end.layout << 8 | end.player << 4 | end.active << 1 | end.rerolled
    for die in range(DICE):
        key = key << 8 | end.table[die]
    key = draw(draw(key, 0), end.round)
    for player in range(end.players):
        key = draw(key ^ end.sheets[player], player)
    slot = key & _SLOTS - 1
    while forest.slots[slot] != NONE and forest.end_keys[forest.slots[slot]] != key:
        slot = slot + 1 & _SLOTS - 1
    if forest.slots[slot] == NONE:
        forest.slots[slot], forest.end_keys[forest.end_count] = forest.end_count, key
        copy_struct(forest.ends[forest.end_count], end)
        forest.end_count += 1
    return forest.slots[slot]


@entry_point
def gather(layouts: Array, all_odds: Array, trees: Array, forests: Array, roots: Array) -> int:
    """Fill the forest anew from the first roots, and return how many it took."""
    tree, forest, node_count, edge_count = trees[0], forests[0], 0, 0
    tree.dice_differ, forest.end_count = True, 0
    slots = forest.slots
    for slot in range(_SLOTS):
        slots[slot] = NONE
    for number in range(len(roots)):
        is_full = node_count >= _ENOUGH_NODES or edge_count >= _ENOUGH_EDGES
        if is_full or forest.end_count >= ENOUGH_ENDS:
            return number
        root = roots[number]
        layout, nodes = layouts[root.state.layout], forest.nodes[node_count:]
        grow(layout, tree, root.state, root.state.player == root.state.active)
        keep_shape(layout, all_odds[0], tree, nodes)
        for node in range(tree.node_count):
            if is_leaf(tree, node) and nodes[node].is_reached:
                end = tree.states[node]
                pass_on(layout, end)
                if end.phase == OVER:
                    nodes[node].value = win_share(end, root.state.player)
                else:
                    nodes[node].end = end_number(forest, end)
        for edge in range(tree.edge_count):
            forest.edge_action[edge_count + edge] = tree.edge_action[edge]
            forest.edge_node[edge_count + edge] = tree.edge_node[edge]
        root.node_count = tree.node_count
        node_count, edge_count = node_count + tree.node_count, edge_count + tree.edge_count
    return len(roots)


@entry_point
def back_up_forest(
    all_odds: Array, trees: Array, forests: Array, roots: Array, shares: Array, values: Array
) -> None:
    """Write the actions' values, given each end's shares. A reroll's samples are added up."""
    tree, forest, node_count, edge_count = trees[0], forests[0], 0, 0
    for root in roots:
        tree.node_count, tree.first_edge[0] = root.node_count, 0
        for node in range(root.node_count):
            kept, state = forest.nodes[node_count + node], tree.states[node]
            tree.first_edge[node + 1] = kept.last_edge
            state.rolling, state.phase = kept.rolling, FOUNTAIN_ROLL if kept.rolling else COLOR
            has_end = kept.end != NONE
            tree.values[node] = shares[kept.end, root.state.player] if has_end else kept.value
        edges = tree.first_edge[root.node_count]
        for edge in range(edges):
            tree.edge_action[edge] = forest.edge_action[edge_count + edge]
            tree.edge_node[edge] = forest.edge_node[edge_count + edge]
        node_count, edge_count = node_count + root.node_count, edge_count + edges

        back_up(all_odds[0], tree)
        if root.action == NONE:
            for edge in range(tree.first_edge[1]):
                values[root.row, tree.edge_action[edge]] = tree.values[tree.edge_node[edge]]
        elif root.action == ACTION_PASS:  # It comes before the samples.
            values[root.row, ACTION_PASS], values[root.row, ACTION_REROLL] = tree.values[0], 0.0
        else:
            values[root.row, ACTION_REROLL] += tree.values[0]
