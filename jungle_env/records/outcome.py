"""Who wins a game, whether it was played out, cut off or forfeited."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from jungle_env.kernels import many_games
from jungle_env.kernels.schema import STATE


def win_shares(
    stars: Sequence[int], agents: Sequence[object] = (), forfeited: int | None = None
) -> tuple[float, ...]:
    """Return each seat's share of the win: by the stars so far, unless a seat has forfeited.

    An agent forfeits in all its seats, unless it has every seat.
    """
    if forfeited is not None:
        sides = agents if len(set(agents)) > 1 else range(len(stars))
        stars = [side != sides[forfeited] for side in sides]
    # Only their order counts, and a file may state numbers that no state can hold.
    return _shares_by_rank(tuple(map(sorted(stars).index, stars)))


@lru_cache(maxsize=128)
def _shares_by_rank(ranks: tuple[int, ...]) -> tuple[float, ...]:
    states, shares = np.zeros(1, STATE), np.empty((1, len(ranks)))
    states["players"], states["stars"][0, : len(ranks)] = len(ranks), ranks
    many_games.win_shares(states, shares)
    return tuple(shares[0].tolist())
