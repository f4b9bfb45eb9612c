"""Epsilon-greedy exploration, so that a dataset has more varied games."""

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
    """Replace each action at random with probability `chance`, and tell `log` which ones."""
    streams, random = Streams(keys), SeatedAgent("random", slots.game, seed=0).agent

    def explore(rows: Array, actions: Array) -> None:
        is_explored = streams.draw(rows) & (2**_BITS - 1) < chance * 2**_BITS
        replaced = np.flatnonzero(is_explored)
        actions[replaced] = random.act_on_states(
            slots.layouts, slots.states, rows[replaced], streams.draw(rows[replaced])
        )
        log(rows, actions, is_explored)

    return explore
