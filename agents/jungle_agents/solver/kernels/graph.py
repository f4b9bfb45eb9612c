"""One small graph of all that a turn can lead to from one sheet, over every roll of the dice.

Each table's turn tree is boiled down to choices, averages and ends. Equal parts share a node,
whichever table they came from, and a node comes after its children.
"""

from typing import NamedTuple

from jungle_agents.kernels.turn_tree import grow, is_leaf, tree_type
from jungle_agents.solver.kernels.positions import Numbering, sheet_number, table_number
from jungle_env.compiler.decorators import entry_point, inlined, kernel
from jungle_env.kernels.dice import draw
from jungle_env.kernels.rules import act, clear_spent_dice, settle, start_game
from jungle_env.kernels.schema import (
    ACTION_PASS,
    COLOR,
    COLOR_COUNT,
    FOUNTAIN_ROLL,
    NONE,
    REROLL,
    STATE,
    TURN_OVER,
    Array,
    Struct,
    struct_type,
)
from jungle_env.layout import DICE, FACES

ROLLS = FACES**DICE
# The one edge of an end has the sheet as its target, and the dice that are left as its ways.
# The ways of an average's edges add up to ROLLS.
END, CHOICE, AVERAGE = range(3)

# Five jokers with many roles need far more than a bot's tree holds. Unused memory costs nothing.
TURN_NODES = 2**20
LARGE_TREE = tree_type(TURN_NODES)
_NODES, _EDGES = 2**19, 2**22
_SLOTS = 2 * _NODES

GRAPH = struct_type(
    start=STATE,
    slots=(struct_type(key="i8", build="i4", node="i4"), _SLOTS),
    build="i8",  # counts the graphs, so that `slots` needs no clearing
    node_count="i8",
    edge_count="i8",
    is_incomplete="i8",
    column_nodes=("i8", (COLOR_COUNT, DICE + 1)),
    parts=("i4", (DICE + 1) ** COLOR_COUNT),  # by the outcome of a fountain roll
    node_of=("i4", TURN_NODES),  # by the node of the tree
    first=("i4", _NODES + 1),
    targets=("i4", _EDGES),
    ways=("u2", _EDGES),
    kinds=("u1", _NODES),
    is_used=("u1", _NODES),
)


class Builder(NamedTuple):
    layout: Struct
    odds: Struct
    tree: Struct
    graph: Struct


@kernel
def add_edge(graph: Struct, target: int, ways: int) -> None:
    """Add an edge to the node under construction, whose edges stay sorted and distinct."""
    if graph.edge_count + 1 >= _EDGES:
        graph.is_incomplete = True
        return
    first, place = graph.first[graph.node_count], graph.edge_count
    while place > first and graph.targets[place - 1] > target:
        place -= 1
    if place > first and graph.targets[place - 1] == target:
        graph.ways[place - 1] += ways
        return
    for edge in range(graph.edge_count, place, -1):
        graph.targets[edge], graph.ways[edge] = graph.targets[edge - 1], graph.ways[edge - 1]
    graph.targets[place], graph.ways[place] = target, ways
    graph.edge_count += 1


@kernel
def finish_node(graph: Struct, kind: int) -> int:
    """Return the node with the edges just added, reusing an equal node if there is one."""
    node = graph.node_count
    first, stop = graph.first[node], graph.edge_count
    graph.edge_count = first
    graph.is_incomplete |= node + 1 >= _NODES
    if graph.is_incomplete:
        return 0
    if kind != END and stop - first == 1:
        return graph.targets[first]
    key = draw(kind, 0)
    for edge in range(first, stop):
        key = draw(key, graph.targets[edge] << 16 | graph.ways[edge])
    place = key & _SLOTS - 1
    while graph.slots[place].build == graph.build:
        if graph.slots[place].key == key:
            return graph.slots[place].node
        place = (place + 1) & _SLOTS - 1
    slot = graph.slots[place]
    slot.key, slot.build, slot.node = key, graph.build, node
    graph.kinds[node], graph.is_used[node] = kind, False
    graph.first[node + 1] = graph.edge_count = stop
    graph.node_count += 1
    return node


@inlined
def choice_node(tree: Struct, graph: Struct, node: int) -> int:
    for edge in range(tree.first_edge[node], tree.first_edge[node + 1]):
        child = graph.node_of[tree.edge_node[edge]]
        # Choices in a row become one, but each colour keeps its node, which many tables share.
        if node and graph.kinds[child] == CHOICE:
            for inner in range(graph.first[child], graph.first[child + 1]):
                add_edge(graph, graph.targets[inner], 0)
        else:
            add_edge(graph, child, 0)
    return finish_node(graph, CHOICE)


@inlined
def fountain_node(odds: Struct, tree: Struct, graph: Struct, node: int) -> int:
    """Build the chance node of a fountain roll, as the turn tree's `fountain_value` values it."""
    columns = graph.column_nodes
    for color in range(COLOR_COUNT):
        for count in range(DICE + 1):
            columns[color, count] = NONE
    for edge in range(tree.first_edge[node] + 1, tree.first_edge[node + 1]):
        color, count = divmod(tree.edge_action[edge], DICE + 1)
        columns[color, count] = graph.node_of[tree.edge_node[edge]]

    dice = tree.states[node].rolling
    outcomes = range(odds.first[dice], odds.first[dice + 1])
    for index, outcome in enumerate(outcomes):
        for color in range(COLOR_COUNT):
            if columns[color, odds.counts[outcome, color]] != NONE:
                add_edge(graph, columns[color, odds.counts[outcome, color]], 0)
        if graph.edge_count == graph.first[graph.node_count]:
            add_edge(graph, graph.node_of[tree.edge_node[tree.first_edge[node]]], 0)
        graph.parts[index] = finish_node(graph, CHOICE)
    for index, outcome in enumerate(outcomes):
        add_edge(graph, graph.parts[index], int(odds.chance[outcome] * ROLLS + 0.5))
    return finish_node(graph, AVERAGE)


@kernel
def turn_node(builder: Builder, numbering: Numbering, leftovers: Array) -> int:
    """Build the node for the turn from `graph.start`. `leftovers` groups the dice it can leave."""
    layout, odds, tree, graph = builder
    tree.dice_differ = numbering.dice_differ
    grow(layout, tree, graph.start, True)
    for node in range(tree.node_count):
        if is_leaf(tree, node):
            end = tree.states[node]
            graph.is_incomplete |= end.phase != TURN_OVER
            clear_spent_dice(end)
            left = leftovers[table_number(numbering, end)]
            add_edge(graph, sheet_number(numbering, end.sheets[end.player]), left)
            graph.node_of[node] = finish_node(graph, END)
    for node in range(tree.node_count - 1, -1, -1):
        if tree.states[node].phase == FOUNTAIN_ROLL and not is_leaf(tree, node):
            graph.node_of[node] = fountain_node(odds, tree, graph, node)
        elif not is_leaf(tree, node):
            graph.node_of[node] = choice_node(tree, graph, node)
    return graph.node_of[0]


@inlined
def start_turn(layout: Struct, state: Struct, player: int, sheet: int, table: Array) -> None:
    """Set up the start of a player's turn, in a round in which player 0 is active."""
    state.players = 2
    start_game(layout, state)
    for die in range(DICE):
        state.table[die] = table[die]
    state.player, state.sheets[player], state.rolling, state.phase = player, sheet, 0, COLOR
    settle(layout, state)


@inlined
def roll_node(graph: Struct, ways: Array, nodes: Array) -> int:
    for table in range(len(ways)):
        if ways[table]:
            add_edge(graph, nodes[table], ways[table])
    return finish_node(graph, AVERAGE)


@inlined
def mark_used(graph: Struct, roots: Array) -> None:
    for root in roots:
        graph.is_used[root] = True
    for node in range(graph.node_count - 1, -1, -1):
        if graph.is_used[node] and graph.kinds[node] != END:
            for edge in range(graph.first[node], graph.first[node + 1]):
                graph.is_used[graph.targets[edge]] = True


@entry_point
def build_graph(
    arrays: tuple[Array, ...],
    numbering: Numbering,
    leftovers: Array,
    sheet: int,
    is_active: bool,
    nodes: Array,
) -> None:
    """Write the roots to `nodes`, which has a place for each table.

    The active player has two, for the round's roll and for the reroll. The other player has one
    for each table.
    """
    layouts, odds, trees, graphs = arrays
    layout, graph = layouts[0], graphs[0]
    builder = Builder(layout, odds[0], trees[0], graph)
    graph.build += 1
    graph.node_count = graph.edge_count = graph.is_incomplete = 0
    for table in range(len(nodes)):
        if (numbering.ways[table] or not is_active) and not graph.is_incomplete:
            start_turn(layout, graph.start, 1 - is_active, sheet, numbering.tables[table])
            if graph.start.phase == REROLL:
                act(layout, graph.start, ACTION_PASS)
            nodes[table] = turn_node(builder, numbering, leftovers)
    if not is_active:
        mark_used(graph, nodes)
        return

    reroll = roll_node(graph, numbering.ways, nodes)
    for table in range(len(nodes)):
        start_turn(layout, graph.start, 0, sheet, numbering.tables[table])
        if numbering.ways[table] and graph.start.phase == REROLL:
            add_edge(graph, nodes[table], 0)
            add_edge(graph, reroll, 0)
            nodes[table] = finish_node(graph, CHOICE)
    nodes[0], nodes[1] = roll_node(graph, numbering.ways, nodes), reroll
    mark_used(graph, nodes[:2])
