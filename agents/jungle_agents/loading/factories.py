"""Making an agent from any form in which it can be named."""

import inspect
import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from jungle_agents.agent import Agent, BuiltInAgent, JudgingAgent
from jungle_agents.loading.built_in import BUILT_IN_AGENTS, LINE_UP, Factory, names_for
from jungle_agents.loading.default_judge import names_judge, resolved_name
from jungle_agents.loading.specs import CHAT, Spec, parse_spec
from jungle_agents.loading.user_bots import make_bot
from jungle_agents.networks.sb3.archive import is_model_file
from jungle_agents.networks.sb3.live import as_factory
from jungle_agents.networks.sb3.saved import saved_agent
from jungle_agents.networks.weights_file import game_seen, load_weights
from jungle_agents.solver.cache import is_table_file
from jungle_agents.solver.perfect import PerfectAgent, table_agent
from jungle_agents.solver.size import single_game
from jungle_agents.text.agent import TextAgent
from jungle_agents.text.chat import chat_agent
from jungle_env import Game, JungleError
from jungle_env.errors import suggest
from jungle_env.internal import fitted_game, layouts_of
from jungle_env.stepping.settings import checked_seed


def load(source: Any, game: Game, seed: int = 0, **options: Any) -> Agent:
    """Make an agent for a game.

    Args:
        source: A built-in name, `judge` for the game's default judge, a weights file, run folder
            or solved table, a Stable-Baselines3 `model.zip`, `module:factory` or
            `path/bot.py:factory`, with any options after commas, as in `heuristic,ending=2`. It
            may also be a Stable-Baselines3 model, a `factory(game, seed)`, or an agent, which is
            returned as it is.
        game: The game that the agent is to play.
        seed: The seed of the agent's own random choices.
        **options: Keywords for the agent's factory. They override the options in `source`. A run
            that trained a module of your own needs `network`, as `path/network.py:factory` or as
            the factory itself. Code that an agent's files name is never run, and no file is
            unpickled. A Stable-Baselines3 model takes `normalize`: the `VecNormalize` that it
            learned under, or False for raw observations. A live model's own is the default.

    Returns:
        The agent, whose `act(state)` gives its action.

    Raises:
        JungleError: If the source cannot be found or read, an option is unknown or invalid, the
            agent does not fit the game, or its factory fails.
    """
    if not isinstance(game, Game):
        raise JungleError(f"game must be a jungle_env.Game, not {type(game).__name__}")
    seed, source = checked_seed(seed), as_factory(source)
    if hasattr(source, "act") and not isinstance(source, type):
        if options:
            raise JungleError("an agent that is already made takes no options")
        return _fitted(source, game)
    if not isinstance(source, str | os.PathLike | Spec):
        if not callable(source):
            raise JungleError(f"an agent needs a name, a factory or an act method, not {source!r}")
        with _naming(getattr(source, "__name__", repr(source))):
            return _make(game, seed, options, source)

    name = source.text if isinstance(source, Spec) else os.fsdecode(source)
    spec = source if isinstance(source, Spec) else parse_spec(resolved_name(name, game))
    if spec.target == "perfect" and names_judge(name):
        options.pop("budget", None)
    if spec.factory:
        with _naming(name):
            return make_bot(spec, partial(_make, game, seed, spec.options | options))
    entry = spec.path or (chat_agent if spec.target == CHAT else BUILT_IN_AGENTS[spec.target])
    factory, game = _network_factory(entry, game) if isinstance(entry, Path) else (entry, game)
    # A key may have been typed among the options of `chat` by mistake.
    with _naming(CHAT if entry is chat_agent else name):
        agent = _make(game, seed, spec.options | options, factory)
    if spec.kind == "built_in" and isinstance(agent, JudgingAgent):
        agent.name = spec.target
    return agent


def load_for_seat(source: Any, game: Game, seed: int, folder: Path | None = None) -> Agent:
    """Load an agent for an environment or a tournament. Relative paths start from `folder`."""
    if isinstance(source, str | os.PathLike) and folder not in (None, Path.cwd()):
        name = os.fsdecode(source)
        source = replace(parse_spec(resolved_name(name, game), folder), text=name)
    return load(source, game, seed)


def built_in_names(game: Game) -> list[str]:
    """List the built-in agents of the default line-up that can play a game.

    The line-up is fixed, so that results stay comparable. A shipped agent outside it is loaded by
    its name all the same.

    Args:
        game: The game. Its networks play only on the standard layout.

    Returns:
        Names that `load` takes, with the weakest agent first.
    """
    return [name for name in names_for(game) if name in LINE_UP]


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except JungleError as error:
        raise JungleError(f"agent {name!r}: {error}") from error


def _fitted(agent: Any, game: Game) -> Any:
    """Refuse a built-in agent that was made for another game, whose states it would misread."""
    if not isinstance(agent, BuiltInAgent | TextAgent):
        return agent
    if isinstance(agent, PerfectAgent) and agent.game == single_game(game):
        return agent
    if isinstance(fitted := fitted_game(agent.game, game), str):
        raise JungleError(f"this agent was made for {agent.game}, not for {game}")
    if fitted is not game:
        agent = copy(agent)
        agent.game = fitted
    return agent


def _network_factory(path: Path, game: Game) -> tuple[Factory, Game]:
    """Return the factory for a file, and the game to call it with, which may be a family's."""
    if is_model_file(path):
        return partial(saved_agent, path), game
    if is_table_file(path):
        return partial(table_agent, path), game
    weights = load_weights(path, game)
    factory = resolve_name(weights.header.traits.factory)
    return partial(factory, weights), game_seen(weights.header, game)


def _make(game: Game, seed: int, options: dict[str, Any], factory: Factory) -> Agent:
    try:
        if options:
            _check_options(factory, options)
        agent = factory(game, seed, **options)
        if (of_model := as_factory(agent)) is not agent:
            agent = of_model(game, seed)
        # A factory may ignore the number of players, which these read from each position.
        takes_any = isinstance(agent, BuiltInAgent) and not isinstance(agent, PerfectAgent)
        if takes_any and agent.game.players != game.players:
            game = Game(agent.game.players, layouts_of(game))
        agent = _fitted(agent, game)
    except (JungleError, KeyboardInterrupt):
        raise
    except BaseException as error:
        reason = f"{type(error).__name__}: {error}"
        raise JungleError(f"its factory raised {reason}") from error
    if not callable(getattr(agent, "act", None)):
        raise JungleError(f"its factory returned {agent!r}, which has no act method")
    return agent


def _check_options(factory: Factory, options: dict[str, Any]) -> None:
    parameters = list(inspect.signature(factory).parameters.values())
    if any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters):
        return
    known = [parameter.name for parameter in parameters[2:]]
    for option in options:
        if option not in known:
            hint = suggest(option, known) if known else "it takes none"
            raise JungleError(f"unknown option {option!r}: {hint}")
