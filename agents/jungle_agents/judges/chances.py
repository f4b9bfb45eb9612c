"""Asking a judge for the win probability of each action."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path
from typing import Any, overload

import numpy as np

from jungle_agents.agent import JudgingAgent
from jungle_agents.loading.built_in import BUILT_IN_AGENTS
from jungle_agents.loading.default_judge import default_judge, names_judge, resolved_name
from jungle_agents.loading.factories import load
from jungle_agents.loading.specs import Spec, parse_spec
from jungle_env import Game, JungleError, Positions, State
from jungle_env.errors import whole_number
from jungle_env.files.disk import Stamp, stamp_of
from jungle_env.kernels.schema import NONE, Array
from jungle_env.positions import arrays_in
from jungle_env.runtime.threads import MAX_THREADS, in_slices

_DEFAULT = "default"


@overload
def win_chances(state: State, agent: Any = None, *, threads: int = 1) -> dict[int, float]: ...
@overload
def win_chances(state: Positions, agent: Any = None, *, threads: int = 1) -> Array: ...
def win_chances(
    state: State | Positions, agent: Any = None, *, threads: int = 1
) -> dict[int, float] | Array:
    """Estimate the mover's win probability after each legal action: its action values.

    Args:
        state: A position in which a player has to decide, or any `Positions`.
        agent: The judge, in any form that `load` takes. The default is the game's own: a shipped
            one, or the one that `jungle judge` has made. Any value network, `mcts`, a `TurnSearch`
            and `perfect` have win chances too. The last is exact, takes 2 players and a small
            layout, and first solves the layout unless its table is cached.
        threads: How many threads share the `Positions`, up to 256. The result does not depend on
            it. A `TurnSearch` calls your function from the calling thread alone.

    Returns:
        The win probability, from 0 to 1, by action, where a tie counts as a share of a win. For
        `Positions` it is an array of shape (positions, actions), with NaN for an illegal action,
        and so for all of a row in which nobody decides.

    Raises:
        JungleError: If a `State` has nothing to decide, the agent cannot be loaded for this game or
            has no win chances, or the game has no judge. The error then says how to make one.
    """
    if not isinstance(state, State | Positions):
        raise JungleError(f"win chances need a State or Positions, not {type(state).__name__}")
    threads, judge = whole_number("threads", threads, 1, MAX_THREADS), load_judge(agent, state.game)
    if isinstance(state, State):
        return judge.win_chances(state)
    chances = np.full((len(state), len(state.game.action_names)), np.nan)
    arrays, rows = arrays_in(state), np.flatnonzero(state.player != NONE)

    def value_part(part: slice) -> None:
        chances[rows[part]] = judge.action_values(*arrays, rows[part])

    if len(rows):
        # Only a judge that is compiled throughout says how many positions are worth a thread.
        in_slices(value_part, len(rows), threads, getattr(judge, "games_worth_a_thread", len(rows)))
    return chances


def costs_of(chances: Array) -> Array:
    """Turn rows of win probabilities into regrets: the best of a row minus each. NaN stays."""
    return np.fmax.reduce(chances, axis=-1, keepdims=True) - chances


def is_default(name: str) -> bool:
    """Whether a judge's name is `default` or `judge`, which both stand for the game's own."""
    return name.strip().lower() == _DEFAULT or names_judge(name)


def named_judge(name: str, game: Game) -> str:
    """Replace `default` or `judge` in a judge's name by what it stands for in this game."""
    return default_judge(game) if name.strip().lower() == _DEFAULT else resolved_name(name, game)


def load_judge(agent: Any, game: Game) -> JudgingAgent:
    """Load an agent that gives win probabilities, and refuse any other. None is the default."""
    if agent is None:
        agent = default_judge(game)
    elif isinstance(agent, str | os.PathLike):
        agent = named_judge(os.fsdecode(agent), game)
    judge = _load_named(agent, game) if isinstance(agent, str) else load(agent, game)
    if not isinstance(judge, JudgingAgent):
        name = agent.text if isinstance(agent, Spec) else agent
        raise JungleError(
            f"agent {name!r} has no win chances; use judge, perfect, a value network or mcts"
        )
    return judge


def judge_for_data_set(name: str, game: Game) -> tuple[str, JudgingAgent]:
    """Return the name to store and the judge. A trained judge is named with its file's hash."""
    named = named_judge(name, game)
    judge = load_judge(named, game)
    if is_default(name) and (spec := parse_spec(named)).kind == "weights":
        path = Path(spec.target)
        named = f"{path.name}, SHA-256 {hashlib.sha256(path.read_bytes()).hexdigest()}"
    return named, judge


def _load_named(name: str, game: Game) -> Any:
    """Load a judge of ours once, and again whenever its file has changed."""
    if name in BUILT_IN_AGENTS:
        return _load_once(name, game, None)
    stamp = stamp_of(name)
    if stamp is None and (spec := parse_spec(name)).kind == "weights" and not spec.network:
        stamp = stamp_of(str(spec.path))
    return _load_once(name, game, stamp) if stamp else load(name, game)


@lru_cache(maxsize=16)
def _load_once(name: str, game: Game, stamp: Stamp | None) -> Any:
    return load(name, game)
