"""What a search agent thinks of each choice, for people to read."""

from functools import lru_cache
from typing import Any

from jungle_agents.loading import load
from jungle_agents.search import SearchAgent
from jungle_agents.specs import BOT_NAMES, SHIPPED_NAMES
from jungle_env import JungleError, State

_load_built_in = lru_cache(maxsize=16)(load)


def win_chances(state: State, agent: Any = "expert") -> dict[int, float]:
    """The mover's estimated chance of winning after each legal action, a tie counting as a share.

    `agent` is `expert`, `mcts`, which fits any layout, or a network from `train/value.py`.
    """
    return _judge(state, agent)._win_chances(state)


def seat_chances(state: State, agent: Any = "expert") -> tuple[float, ...]:
    """Each player's estimated share of the win, in any position."""
    if state.is_terminal:
        winners = [stars == max(state.stars) for stars in state.stars]
        return tuple(wins / sum(winners) for wins in winners)
    return _judge(state, agent)._seat_chances(state)


def _judge(state: State, agent: Any) -> SearchAgent:
    if not isinstance(state, State):
        raise JungleError(f"win chances need a State, not {type(state).__name__}")
    # A file may change between calls, so only the built-in agents are kept.
    judge = (_load_built_in if agent in (*BOT_NAMES, *SHIPPED_NAMES) else load)(agent, state.game)
    if not isinstance(judge, SearchAgent):
        raise JungleError(
            f"agent {agent!r} has no win chances; use expert, mcts or a value network"
        )
    return judge
