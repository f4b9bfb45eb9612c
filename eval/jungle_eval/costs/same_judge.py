"""Telling whether an opponent is the judge, however the two are named."""

import hashlib
from contextlib import suppress

from jungle_agents.agent import JudgingAgent
from jungle_agents.loading.default_judge import resolved_name
from jungle_agents.loading.specs import JUDGE, parse_spec
from jungle_env import Game, JungleError
from jungle_eval.costs.judge import Judge
from jungle_eval.runner.entrants import Entrant


def is_judge(entrant: Entrant, judge: Judge) -> bool:
    """Tell whether the two are the same object, built-in agent or file, with the same options."""
    return _identity(entrant, judge.game) == _identity(judge.entrant, judge.game)


def names_of(judge: Judge) -> set[str]:
    """List the names that stand for the judge in a record, in lower case."""
    names = [judge.entrant.label, judge.entrant.spec, judge.agent().name]
    with suppress(JungleError):  # The game may have no default judge.
        if is_judge(Entrant(JUDGE, JUDGE), judge):
            names.append(JUDGE)
    return {name.lower() for name in names if name}


def _identity(entrant: Entrant, game: Game) -> object:
    name = entrant.source.name if isinstance(entrant.source, JudgingAgent) else entrant.spec
    if name is None:
        return id(entrant.source)
    spec = parse_spec(resolved_name(name, game), entrant.folder)
    content = hashlib.sha256(spec.path.read_bytes()).digest() if spec.path else spec.target
    return content, spec.factory, spec.options
