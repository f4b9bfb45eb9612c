"""The value of one round, for every pair of sheets from two tiles.

A sheet's graph is the same whatever the other sheet is, so it is evaluated for LANES at once.
"""

from typing import NamedTuple

from jungle_agents.solver.kernels.graph import CHOICE, END, ROLLS
from jungle_agents.solver.kernels.lanes import LANES, add_to_row, raise_row, set_row
from jungle_env.compiler.decorators import entry_point, kernel
from jungle_env.kernels.schema import Array


class Graphs(NamedTuple):
    """The graphs of a tile's sheets. Targets and roots count from the start of their own graph."""

    starts: Array
    kinds: Array
    first: Array
    targets: Array  # of an end, a row of the values that the graph is evaluated with
    ways: Array
    roots: Array


class Ends(NamedTuple):
    """The distinct ends of a tile's active turns, with their sheets in groups of LANES."""

    sheets: Array  # by group and lane; the tile's own are in the first group
    first: Array  # by group
    lanes: Array
    leftovers: Array


@kernel
def evaluate(graphs: Graphs, index: int, end_values: Array, values: Array) -> None:
    start, targets = graphs.starts[index], graphs.targets
    for node in range(graphs.starts[index + 1] - start):
        first, stop = graphs.first[start + node], graphs.first[start + node + 1]
        if graphs.kinds[start + node] == END:
            set_row(values, node, end_values, targets[first], 1.0)
        elif graphs.kinds[start + node] == CHOICE:
            set_row(values, node, values, targets[first], 1.0)
            for edge in range(first + 1, stop):
                raise_row(values, node, values, targets[edge], 1.0)
        else:
            set_row(values, node, values, targets[first], graphs.ways[first] * (1 / ROLLS))
            for edge in range(first + 1, stop):
                add_to_row(values, node, values, targets[edge], graphs.ways[edge] * (1 / ROLLS))


@entry_point
def value_replies(
    replies: Graphs,
    reply_ends: Array,
    ends: Ends,
    groups: int,
    shares: Array,
    next_round: Array,
    values: Array,
    end_values: Array,
) -> None:
    """Compute the active player's value at each end of their turn, against each other sheet."""
    for group in range(groups):
        for row, sheet in enumerate(reply_ends):
            for lane in range(LANES):
                next_round[row, lane] = shares[sheet, ends.sheets[group, lane]]
        for other in range(len(replies.roots)):
            evaluate(replies, other, next_round, values)
            for end in range(ends.first[group], ends.first[group + 1]):
                root = replies.roots[other, ends.leftovers[end]]
                end_values[end, other] = 1 - values[root, ends.lanes[end]]


@entry_point
def value_turns(turns: Graphs, end_values: Array, values: Array, shares: Array) -> None:
    """Compute the active player's value for each root, own sheet and other sheet."""
    for active in range(shares.shape[1]):
        evaluate(turns, active, end_values, values)
        for root in range(shares.shape[0]):
            for other in range(shares.shape[2]):
                shares[root, active, other] = values[turns.roots[active, root], other]
