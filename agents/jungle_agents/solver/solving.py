"""Backward induction: the exact value of every pair of sheets with which a round can start.

Crosses only accumulate, so pairs are solved from the fullest down. The one loop is a round in
which nobody crosses, which leads from (a, b) to (b, a). It leaves one equation for each pair.
"""

from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement, count, groupby
from typing import NamedTuple

import numpy as np

from jungle_agents.scratch import aligned_bytes
from jungle_agents.solver.kernels.lanes import LANES
from jungle_agents.solver.kernels.positions import share_by_stars
from jungle_agents.solver.kernels.rounds import value_replies, value_turns
from jungle_agents.solver.numbering import numbering_of
from jungle_agents.solver.tiles import Tile, make_tiles
from jungle_env import Game
from jungle_env.internal import blank_states
from jungle_env.kernels.schema import Array
from jungle_env.runtime.interrupts import stop_if_cancelled
from jungle_env.runtime.threads import in_slices

# Any thread calls it with the name of a stage and the fraction of it that has just been done.
Progress = Callable[[str, float], object]
STAGES = _LISTING, _SOLVING = "Listing turns", "Solving positions"

_LAST_STEP = 1e-11
_SECANT_STEPS = 8


class Solution(NamedTuple):
    """The active player's share of the win, by the number of their sheet and of the other's."""

    shares: Array  # at the start of a round, or at the end of the game if a sheet has a big star
    after_reroll: Array


def solve(game: Game, threads: int, progress: Progress) -> Solution:
    """Solve a game of 2 players. The result does not depend on the number of threads."""
    tiles = make_tiles(game, threads, partial(progress, _LISTING))
    numbering = numbering_of(game)
    shares = np.empty((len(numbering.stars),) * 2)
    share_by_stars(blank_states(game, 1), numbering.stars, shares)
    solution = Solution(shares, np.zeros(shares.shape, np.float32))

    def solve_pairs(pairs: list[tuple[Tile, Tile]], part: slice) -> None:
        memory = _Memory(tiles)
        for one, other in pairs[part]:
            stop_if_cancelled()
            _solve_pair(one, other, solution, memory)
            positions = shares[one.sheets, other.sheets].size * (1 if one is other else 2)
            progress(_SOLVING, positions / len(numbering.sheets) ** 2)

    def crosses(pair: tuple[Tile, Tile]) -> int:
        return pair[0].crosses + pair[1].crosses

    # Pairs with equally many crosses do not depend on each other.
    fullest_first = sorted(combinations_with_replacement(tiles, 2), key=crosses, reverse=True)
    for _, level in groupby(fullest_first, crosses):
        pairs = list(level)
        in_slices(partial(solve_pairs, pairs), len(pairs), threads, 1)
    return Solution(shares.astype(np.float32), solution.after_reroll)


class _Memory:
    """The working memory with which one thread can solve any pair of the tiles."""

    def __init__(self, tiles: list[Tile]) -> None:
        graphs = [graphs for tile in tiles for graphs in (tile.turns, tile.replies)]
        self.values = _rows(max(np.diff(each.starts).max() for each in graphs))
        self.next_round = _rows(max(len(tile.reply_ends) for tile in tiles))
        self.end_values = [_rows(max(len(tile.ends.lanes) for tile in tiles)) for _ in range(2)]


def _rows(count: int) -> Array:
    return aligned_bytes(8 * LANES * int(count)).view(np.float64).reshape(count, LANES)


def _solve_pair(one: Tile, other: Tile, solution: Solution, memory: _Memory) -> None:
    """Fill in both orders of two tiles."""
    shares, calls = solution.shares, count()

    def play_round(active: Tile, replying: Tile, end_values: Array, is_first: bool) -> None:
        # Only the ends without a cross, which are in the first group, change from call to call.
        groups = len(active.ends.sheets) if is_first else 1
        value_replies(
            *(replying.replies, replying.reply_ends, active.ends, groups),
            *(shares, memory.next_round, memory.values, end_values),
        )
        pairs = active.sheets, replying.sheets
        results = np.empty((2, *shares[pairs].shape))
        value_turns(active.turns, end_values, memory.values, results)
        shares[pairs], solution.after_reroll[pairs] = results

    def two_rounds_before(later: Array) -> Array:
        is_first = next(calls) == 0
        shares[one.sheets, other.sheets] = later
        play_round(other, one, memory.end_values[0], is_first)
        play_round(one, other, memory.end_values[1], is_first)
        return shares[one.sheets, other.sheets]

    _iterate_to_limit(two_rounds_before, shares[one.sheets, other.sheets].copy())


def _iterate_to_limit(update: Callable[[Array], Array], start: Array) -> None:
    """Call `update` until it is given the limit of `update(update(...(start)))`.

    It must work entry by entry, with a slope from 0 to 1. The slope is 1 where both players can
    and want to stall for ever. There many values are fixed points, and the limit is the nearest
    to the start: the share by the stars so far, as in a game that is cut off. So the secant
    method, with bisection to fall back on, aims just short of it, where a tiny step remains.
    """
    point, step = start, update(start) - start
    sign = np.where(step < 0, -1.0, 1.0)
    miss = np.maximum(sign * step - _LAST_STEP, 0)
    near, far = start, (1 + sign) / 2
    guess = point + sign * miss
    for attempt in count():
        is_open = np.abs(miss) > _LAST_STEP / 2
        if not is_open.any():
            return
        bisects = np.isnan(guess) | (attempt >= _SECANT_STEPS and attempt % 2 == 0)
        within = guess.clip(np.minimum(near, far), np.maximum(near, far))
        last_point, last_miss = point, miss
        point = np.where(is_open, np.where(bisects, (near + far) / 2, within), point)
        miss = np.where(is_open, sign * (update(point) - point) - _LAST_STEP, miss)
        near, far = np.where(miss > 0, point, near), np.where(miss < 0, point, far)
        with np.errstate(divide="ignore", invalid="ignore"):
            guess = point - miss * (point - last_point) / (miss - last_miss)
