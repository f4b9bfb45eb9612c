"""A run's judges, and the hashes by which a resumed run knows that its agents are the same."""

import sys
from typing import Any

from jungle_agents.agent import JudgingAgent
from jungle_agents.judges.chances import is_default, load_judge, named_judge
from jungle_agents.loading.built_in import BUILT_IN_AGENTS, most_players_first
from jungle_agents.loading.default_judge import default_judge, names_judge
from jungle_env import Game, JungleError
from jungle_eval.data_sets.prompts_positions import picking_judge
from jungle_eval.runner.entrants import Entrant
from jungle_eval.runner.storage.identity import agent_files
from jungle_train.runs.file_names import DEFAULT_JUDGE
from jungle_train.runs.folder import find_run, read_document
from jungle_train.runs.settings import RunSettings

# Up to this format of settings.json, the default judge was the one that picks the prompts.
_LAST_WITHOUT_OWN_JUDGES = 3


def run_judges(
    settings: RunSettings, games: list[Game]
) -> tuple[dict[Game, JudgingAgent], dict[str, Any]]:
    """Return each game's judge and the judges' hashes. A whole curve has the same judges."""
    if (name := settings.judge) is None:
        return {}, {}
    is_older = settings.resume and name.strip().lower() == "default"
    is_older = is_older and read_document(find_run(settings))["format"] <= _LAST_WITHOUT_OWN_JUDGES
    judges = {}
    try:
        for game in most_players_first(games):
            named = picking_judge(game) if is_older else named_judge(name, game)
            judges[game] = load_judge(named, game)
    except JungleError as error:
        raise JungleError(f"--judge: {error}") from None
    if is_older:
        if "mcts" in map(picking_judge, games):
            print("this run goes on with mcts as its judge, whose costs are rough", file=sys.stderr)
        return judges, named_files(picking_judge(games[0]), "--judge", games)
    if is_default(name):
        return judges, _default_judges(DEFAULT_JUDGE, games)
    return judges, named_files(name, "--judge", games)


def named_files(name: str, owner: str, games: list[Game]) -> dict[str, Any]:
    """Hash the files that a name leads to. The keys are what errors call those files."""
    if is_default(name) if owner == "--teacher" else names_judge(name):
        return _default_judges(f"the file of {owner} {name!r}", games)
    files = agent_files(Entrant(name, name))
    return {key.replace(" of agent ", f" of {owner} ", 1): digest for key, digest in files.items()}


def _default_judges(what: str, games: list[Game]) -> dict[str, Any]:
    """Identify each game's default judge, by its built-in name or by the hash of its file."""
    found = {}
    for game in games:
        name = default_judge(game)
        [digest] = [name] if name in BUILT_IN_AGENTS else agent_files(Entrant(name, name)).values()
        found[f"{what} for {game.players} players"] = digest
    return found
