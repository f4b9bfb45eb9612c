"""Random moves in place of some of the agents' own, so that a data set has more varied games."""

from collections.abc import Callable

import numpy as np

from jungle_env.kernels.schema import Array
from jungle_env.stepping.agents import SeatedAgent
from jungle_env.stepping.many_games import BatchStepper
from jungle_env.stepping.seating import BatchObserver
from jungle_env.stepping.streams import Streams

# As many as a float holds exactly.
_BITS = 53


def exploring(
    log: Callable[[Array, Array, Array], object], slots: BatchStepper, chance: float, keys: Array
) -> BatchObserver:
    """Replace each action with this chance, and tell `log` which were. Each game has a key."""
    streams, random = Streams(keys), SeatedAgent("random", slots.game, seed=0).agent

    def explore(games: Array, actions: Array) -> None:
        is_explored = streams.draw(games) & (2**_BITS - 1) < chance * 2**_BITS
        rows = np.flatnonzero(is_explored)
        actions[rows] = random.act_on_states(
            slots.layouts, slots.states, games[rows], streams.draw(games[rows])
        )
        log(games, actions, is_explored)

    return explore
