"""Each action's regret by a double estimator: one network picks, and the other evaluates.

The maximum of many noisy values is biased upwards, and so is one network's regret. As in double
Q-learning, the second network's noise is independent of the pick, and so adds nothing on average.
"""

from jungle_agents.kernels.evaluation import Search
from jungle_agents.kernels.turn_tree import back_up, is_leaf
from jungle_env.compiler.decorators import inlined, kernel
from jungle_env.kernels.schema import Array

# Too small to change which line is best, so the values move by that line's doubt alone.
_NUDGE = 1e-6


@kernel
def shift_leaves(search: Search, towards_first: float) -> None:
    """Shift each leaf's value by a multiple of its `doubt`, and back the values up again."""
    tree = search.tree
    for node in range(tree.node_count):
        if is_leaf(tree, node):
            tree.values[node] += towards_first * search.notes.doubts[node]
    back_up(search.odds, tree)


@inlined
def add_crossed_costs(search: Search, by_other: Array, costs: Array) -> None:
    """Add each legal action's regret to `costs`. It overwrites the mean values in the tree."""
    tree, edges, shift = search.tree, range(search.tree.first_edge[1]), 0.0
    for side in (1.0, -1.0):
        shift_leaves(search, side - shift)
        best = 0
        for edge in edges:
            by_other[edge] = tree.values[tree.edge_node[edge]]
            best = edge if by_other[edge] > by_other[best] else best
        shift_leaves(search, side * _NUDGE)
        shift = side * (1 + _NUDGE)
        for edge in edges:
            # The other network is two doubts away from the one that picked the line.
            by_other[edge] -= 2 * (tree.values[tree.edge_node[edge]] - by_other[edge]) / _NUDGE
        for edge in edges:
            costs[tree.edge_action[edge]] += (by_other[best] - by_other[edge]) / 2
