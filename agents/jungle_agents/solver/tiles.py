"""The sheets in tiles, each with the graphs of its turns.

A tile is up to LANES sheets with equally many crosses, so none of them can become another.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

import numpy as np

from jungle_agents.scratch import scratch
from jungle_agents.search.fountain_odds import fountain_odds
from jungle_agents.solver.kernels.graph import END, GRAPH, LARGE_TREE, TURN_NODES, build_graph
from jungle_agents.solver.kernels.lanes import LANES
from jungle_agents.solver.kernels.rounds import Ends, Graphs
from jungle_agents.solver.numbering import count_crosses, numbering_of
from jungle_env import Game, JungleError
from jungle_env.internal import tables_of
from jungle_env.kernels.schema import Array
from jungle_env.runtime.interrupts import stop_if_cancelled
from jungle_env.runtime.threads import in_slices


@dataclass(frozen=True)
class Tile:
    sheets: slice
    crosses: int
    turns: Graphs  # as the active player
    ends: Ends
    replies: Graphs  # as the other player, with a root for each group of leftovers
    reply_ends: Array  # the sheets that they lead to


def make_tiles(game: Game, threads: int, advance: Callable[[float], object]) -> list[Tile]:
    """Split the sheets into tiles and build their graphs, calling `advance` with the progress."""
    numbering = numbering_of(game)
    crosses = count_crosses(numbering.sheets)
    levels = [np.flatnonzero(crosses == count) for count in np.unique(crosses)]
    parts = [part for level in levels for part in np.array_split(level, ceil(len(level) / LANES))]

    def build_all(leftovers: Array, is_active: bool) -> list[Graphs]:
        built = {}

        def build(indexes: slice) -> None:
            for index in range(len(parts))[indexes]:
                sheets = numbering.sheets[parts[index]].tolist()
                built[index] = _joined(
                    [_graph(game, each, leftovers, is_active) for each in sheets]
                )
                advance(len(sheets) / len(crosses) / 2)

        in_slices(build, len(parts), threads, 1)
        return [built[index] for index in range(len(parts))]

    replies = build_all(np.zeros(len(numbering.tables), np.int64), is_active=False)
    leftovers, examples = _group_leftovers(replies)
    replies = [graphs._replace(roots=graphs.roots.take(examples, axis=1)) for graphs in replies]
    turns = build_all(leftovers, is_active=True)
    return [
        Tile(
            slice(part[0], part[-1] + 1),
            int(crosses[part[0]]),
            turn,
            _index_turn_ends(turn),
            reply,
            _index_ends(reply) >> 16,
        )
        for part, turn, reply in zip(parts, turns, replies, strict=True)
    ]


def _graph(game: Game, sheet: int, leftovers: Array, is_active: bool) -> Graphs:
    """Build one sheet's graph, without the nodes that no root needs."""
    stop_if_cancelled()
    tables, graphs = tables_of(game), scratch("graph", GRAPH)
    arrays = tables.compiled, fountain_odds(tables), scratch("large tree", LARGE_TREE), graphs
    nodes = np.zeros(len(leftovers), np.int64)
    build_graph(arrays, numbering_of(game), leftovers, sheet, is_active, nodes)
    graph = graphs[0]
    if graph["is_incomplete"]:
        raise JungleError(
            f"layout {game.layout.name!r} cannot be solved: a turn on it has more than "
            f"{TURN_NODES:,} positions; use fewer kinds or fewer dice with a joker"
        )

    nodes_made, edges_made = graph["node_count"], graph["edge_count"]
    kinds, used = graph["kinds"][:nodes_made], graph["is_used"][:nodes_made] > 0
    edge_counts = np.diff(graph["first"][: nodes_made + 1])
    renumbered = np.cumsum(used, dtype=np.int32) - 1
    kept = np.repeat(used, edge_counts)
    targets = graph["targets"][:edges_made][kept]
    is_inner = np.repeat(kinds[used] != END, edge_counts[used])
    targets[is_inner] = renumbered[targets[is_inner]]
    return Graphs(
        starts=np.array([0, used.sum()]),
        kinds=kinds[used],
        first=_starts(edge_counts[used]),
        targets=targets,
        ways=graph["ways"][:edges_made][kept],
        roots=renumbered[None, nodes[:2] if is_active else nodes],
    )


def _starts(counts: Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)


def _joined(graphs: list[Graphs]) -> Graphs:
    return Graphs(
        starts=_starts(np.array([len(graph.kinds) for graph in graphs])),
        kinds=np.concatenate([graph.kinds for graph in graphs]),
        first=_starts(np.concatenate([np.diff(graph.first) for graph in graphs])),
        targets=np.concatenate([graph.targets for graph in graphs]),
        ways=np.concatenate([graph.ways for graph in graphs]),
        roots=np.concatenate([graph.roots for graph in graphs]),
    )


def _group_leftovers(replies: list[Graphs]) -> tuple[Array, Array]:
    """Group the tables that allow the same replies. Returns each one's group, and examples."""
    known: dict[bytes, int] = {}
    by_table = np.concatenate([graphs.roots for graphs in replies]).T
    groups = np.array([known.setdefault(roots.tobytes(), len(known)) for roots in by_table])
    return groups, np.unique(groups, return_index=True)[1]


def _index_ends(graphs: Graphs) -> Array:
    """List the distinct ends, as `sheet << 16 | leftovers`, and point the graphs at the list."""
    edges = graphs.first[:-1][graphs.kinds == END]
    keys = graphs.targets[edges].astype(np.int64) << 16 | graphs.ways[edges]
    distinct, graphs.targets[edges] = np.unique(keys, return_inverse=True)
    return distinct


def _index_turn_ends(turns: Graphs) -> Ends:
    ends = _index_ends(turns)
    sheets, places = np.unique(ends >> 16, return_inverse=True)
    groups = np.pad(sheets, (0, -len(sheets) % LANES), "edge").reshape(-1, LANES)
    first = np.searchsorted(places, LANES * np.arange(len(groups) + 1))
    return Ends(groups, first, (places % LANES).astype(np.uint8), ends.astype(np.uint16))
