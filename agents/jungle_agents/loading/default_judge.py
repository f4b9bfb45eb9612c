"""Choosing a game's default judge, for which the agent name `judge` stands."""

import re
from functools import lru_cache

from jungle_agents.loading.built_in import names_for
from jungle_agents.loading.kept_judges import family_judge, how_to_make_judge, own_judge
from jungle_agents.loading.specs import JUDGE, parse_spec
from jungle_agents.solver.cache import is_cached
from jungle_agents.solver.size import single_game
from jungle_env import Game, JungleError
from jungle_env.internal import layouts_of

# `expert-general` also fits `standard`, so it comes last.
_SHIPPED = ("expert-v2", "expert-patterns", "expert-mini", "expert-general")
_NAME = re.compile(rf"\s*{JUDGE}\s*(,.*)?", re.IGNORECASE | re.DOTALL)
_BUDGET = re.compile(r",\s*budget\s*=\s*\d+\s*(?=,|$)")


def default_judge(game: Game) -> str:
    """Return the name or path of the game's judge, or raise an error on how to train one."""
    if judge := find_judge(game):
        return judge
    raise JungleError(
        f"there is no judge for the layout {layouts_of(game).name!r} with {game.players} players. "
        + how_to_make_judge(game)
    )


def find_judge(game: Game) -> str | None:
    """Return the name or path of the game's judge, or None if it has none."""
    shipped = _shipped_judge(game)
    if shipped == "perfect" or is_cached(game):
        return "perfect"
    return own_judge(game) or shipped or family_judge(game)


def names_judge(name: str) -> bool:
    """Whether an agent's name is `judge`, with or without options, and no file has that name."""
    return bool(_NAME.fullmatch(name)) and parse_spec(name).kind == "built_in"


def resolved_name(name: str, game: Game) -> str:
    """Replace `judge` in an agent's name by the name or path of the game's default judge."""
    if not names_judge(name):
        return name
    judge, options = default_judge(game), name.strip()[len(JUDGE) :].strip()
    # One name may serve several games, and a solved game needs no rollouts.
    return judge + (_BUDGET.sub("", options) if judge == "perfect" else options)


@lru_cache(maxsize=256)
def _shipped_judge(game: Game) -> str | None:
    if single_game(game) == Game(2, "mini"):
        return "perfect"
    fitting = names_for(game)
    return next((name for name in _SHIPPED if name in fitting), None)
