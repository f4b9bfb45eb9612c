"""Every seat's win probability in many positions, consistent with a judge's action values."""

import numpy as np

from jungle_agents.agent import JudgingAgent
from jungle_agents.kernels.look_ahead import CHOICES, judge_position
from jungle_agents.scratch import scratch
from jungle_agents.search.agents import SearchAgent
from jungle_env import Positions
from jungle_env.kernels.schema import Array
from jungle_env.positions import arrays_in
from jungle_env.runtime.threads import in_slices, usable_cores

_WORTH_A_THREAD = 64
_SAMPLES = 24
# A sampled roll that moves a seat's value by more than this calls for more samples.
_TELLING_ROLL = 0.04
_TIE_BREAK = 1e-12


def seat_values(judge: JudgingAgent, decisions: Positions) -> Array:
    """Return (n, players): the mover has its best action's value, and rivals share the rest."""
    values = np.empty((len(decisions), decisions.game.players))

    def value_part(part: slice) -> None:
        some = decisions[part]
        best = np.nanmax(judge.action_values(*arrays_in(some), np.arange(len(some))), axis=1)
        values[part] = with_rivals(judge, some, some.player, best)

    in_slices(value_part, len(decisions), usable_cores(), _WORTH_A_THREAD)
    return values


def with_rivals(judge: JudgingAgent, positions: Positions, seats: Array, chances: Array) -> Array:
    """Return (n, players) win probabilities, in which `seats` have `chances`.

    A search values moves for the mover alone. So the others share the rest in proportion to their
    win probabilities after the turn under way, which is played with sampled dice if it needs any.
    """
    is_rival = np.arange(positions.game.players) != seats[:, None]
    weights = np.zeros(is_rival.shape)
    if positions.game.players > 2:
        assert isinstance(judge, SearchAgent)
        layouts, states = arrays_in(positions)
        fixed = judge.search_arrays(layouts), scratch("choices", CHOICES)
        for row in np.flatnonzero(~positions.is_terminal):
            for samples in (1, _SAMPLES):
                weights[row] = 0
                judge_position(*fixed, states[row : row + 1], samples, weights[row])
                if abs(weights[row, seats[row]] - chances[row]) <= _TELLING_ROLL:
                    break
    # Where the game ends, or no rival has a chance in the samples, the leading ones come first.
    stars = np.where(is_rival, positions.stars, -1)
    weights = is_rival * (weights + _TIE_BREAK * (stars == stars.max(axis=1, keepdims=True)))
    rest = (1 - chances[:, None]) * weights / weights.sum(axis=1, keepdims=True)
    return np.where(is_rival, rest, chances[:, None])
