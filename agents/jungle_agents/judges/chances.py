"""The chances of winning that a judge sees in a position."""

from functools import lru_cache
from typing import Any, overload

import numpy as np

from jungle_agents.agent import JudgingAgent
from jungle_agents.loading.built_in import BUILT_IN_AGENTS, names_for
from jungle_agents.loading.factories import load
from jungle_agents.loading.specs import Spec
from jungle_env import Game, JungleError, Positions, State
from jungle_env.kernels.schema import NONE, Array
from jungle_env.positions import arrays_in

_load_built_in = lru_cache(maxsize=16)(load)


@overload
def win_chances(state: State, agent: Any = None) -> dict[int, float]: ...
@overload
def win_chances(state: Positions, agent: Any = None) -> Array: ...
def win_chances(state: State | Positions, agent: Any = None) -> dict[int, float] | Array:
    """Estimate the mover's chance of winning after each legal action.

    Args:
        state: A position in which a player has to decide, or any `Positions`.
        agent: The judge, in any form that `load` takes: `expert-v2`, `expert-general`, `expert`,
            `mcts`, which fits any layout, a network from `train/value.py`, a `TurnSearch`, or
            `perfect`. That one is exact, takes 2 players and a small layout, and first solves the
            layout unless its table is cached. The default is `expert-v2` on `standard`,
            `expert-general` on its shuffles, `perfect` on `mini` with 2 players, and `mcts`
            elsewhere.

    Returns:
        The expected share of the win, from 0 to 1, by action. A tie counts as a share. For
        `Positions` it is an array of shape (positions, actions), with NaN for an illegal action,
        and so for all of a row in which nobody decides.

    Raises:
        JungleError: If a `State` has nothing to decide, or the agent cannot be loaded for this game
            or has no win chances.
    """
    if not isinstance(state, State | Positions):
        raise JungleError(f"win chances need a State or Positions, not {type(state).__name__}")
    judge = load_judge(default_judge(state.game) if agent is None else agent, state.game)
    if isinstance(state, State):
        return judge.win_chances(state)
    chances = np.full((len(state), len(state.game.action_names)), np.nan)
    if len(rows := np.flatnonzero(state.player != NONE)):
        chances[rows] = judge.action_values(*arrays_in(state), rows)
    return chances


@lru_cache(maxsize=64)
def default_judge(game: Game) -> str:
    """The name of the best judge that is shipped for a game."""
    if game == Game(2, "mini"):
        return "perfect"
    fitting = names_for(game)
    return next(name for name in ("expert-v2", "expert-general", "mcts") if name in fitting)


def named_judge(name: str, game: Game) -> str:
    """A judge as a flag names it, where `default` stands for the best one for the game."""
    return default_judge(game) if name.strip().lower() == "default" else name


def load_judge(agent: Any, game: Game) -> JudgingAgent:
    """Load an agent that has win chances, and refuse any other."""
    # A file may change between calls, so only the built-in agents are kept.
    is_built_in = isinstance(agent, str) and agent in BUILT_IN_AGENTS
    judge = (_load_built_in if is_built_in else load)(agent, game)
    if not isinstance(judge, JudgingAgent):
        name = agent.text if isinstance(agent, Spec) else agent
        raise JungleError(
            f"agent {name!r} has no win chances; use expert-v2, mcts, perfect or a value network"
        )
    return judge
