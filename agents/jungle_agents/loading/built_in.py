"""The table of built-in agents. A new one needs an entry here and nothing else."""

from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from jungle_agents.agent import Agent
from jungle_agents.bots import GreedyBot, HeuristicBot, RandomBot
from jungle_agents.networks.weights_file import misfit, read_header
from jungle_agents.search.agents import MonteCarloAgent
from jungle_agents.solver.perfect import perfect_agent
from jungle_agents.solver.size import is_solvable
from jungle_env import Game

Factory = Callable[..., Agent]

_WEIGHTS = Path(__file__).parents[1] / "weights"
_header_of = cache(read_header)

# Weakest first. Each is a `factory(game, seed, **options)`, or the weights file of a network.
# Every factory but that of `perfect` must fit any game.
BUILT_IN_AGENTS: dict[str, Factory | Path] = {
    "random": RandomBot,
    "greedy": GreedyBot,
    "heuristic": HeuristicBot,
    "ppo-general": _WEIGHTS / "ppo-general.safetensors",
    "mcts": MonteCarloAgent,
    "ppo": _WEIGHTS / "ppo.safetensors",
    "expert-general": _WEIGHTS / "expert-general.safetensors",
    "ppo-v2": _WEIGHTS / "ppo-v2.safetensors",
    "expert": _WEIGHTS / "expert.safetensors",
    "expert-v2": _WEIGHTS / "expert-v2.safetensors",
    "expert-patterns": _WEIGHTS / "expert-patterns.safetensors",
    "expert-mini": _WEIGHTS / "expert-mini.safetensors",
    "perfect": perfect_agent,
}

# The agents of a default tournament. Published results depend on them, so none is ever added.
LINE_UP = ("random", "greedy", "heuristic", "mcts", "ppo", "expert")


def names_for(game: Game) -> list[str]:
    """List every built-in agent that can play this game, also those outside `LINE_UP`."""
    names = [
        name
        for name, entry in BUILT_IN_AGENTS.items()
        if callable(entry) or not misfit(_header_of(entry), game)
    ]
    return [name for name in names if name != "perfect" or is_solvable(game)]


def most_players_first(games: Iterable[Game]) -> list[Game]:
    """Sort games for loading, so that `perfect` refuses 3 players before it solves for 2."""
    return sorted(games, key=lambda game: -game.players)
