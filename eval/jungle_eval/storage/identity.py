"""What must stay the same for a tournament to be resumed."""

import hashlib
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jungle_agents.specs import parse_spec
from jungle_env import ENV_VERSION
from jungle_eval.schedule.entrants import Entrant
from jungle_eval.workers.jobs import Job

RELEASE = "junglefeest's version"


def identity(job: Job) -> dict[str, Any]:
    """Each setting that the games depend on, under the name that a refusal gives it."""
    plan = job.plan
    settings = {
        RELEASE: version("junglefeest"),
        "the environment's version": ENV_VERSION,
        "--protocol": plan.protocol,
        "--players": plan.game.players,
        "--layout": f"{plan.game.layout.name} {plan.game.layout.fingerprint}",
        "--games": plan.games,
        "--seed": plan.seed,
        "--max-rounds": plan.max_rounds,
        "--records": job.keeps_records,
        "the list of agents": [entrant.label for entrant in plan.entrants],
    }
    for entrant in plan.entrants:
        settings[f"agent {entrant.label!r}"] = entrant.spec
        settings[f"the method of agent {entrant.label!r}"] = entrant.method
        settings[f"the file of agent {entrant.label!r}"] = _file_hash(entrant)
    return settings | {"the number of chunks": plan.chunks}


def differences(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """Another release is not one of them, since it may well play the same games."""
    return [
        f"{name} has changed from {before[name]!r} to {value!r}"
        for name, value in now.items()
        if name != RELEASE and name in before and before[name] != value
    ]


def _file_hash(entrant: Entrant) -> str | None:
    if entrant.spec is None or (spec := parse_spec(entrant.spec)).kind != "module":
        return entrant.file_hash()
    source = Path(getattr(sys.modules.get(spec.target), "__file__", None) or "")
    return hashlib.sha256(source.read_bytes()).hexdigest() if source.is_file() else None
