"""The settings that must stay the same for a tournament or a training run to be resumed.

The keys are stored, and error messages use them to name what has changed.
"""

from dataclasses import replace
from importlib.metadata import version
from typing import Any

from jungle_agents.loading.specs import without_options
from jungle_agents.text.chat import INCIDENTAL_OPTIONS
from jungle_env import ENV_VERSION, JungleError
from jungle_env.internal import layouts_of
from jungle_eval.runner.bundles import Bundle
from jungle_eval.runner.entrants import Entrant
from jungle_eval.runner.jobs import Job

RELEASE = "junglefeest's version"
AGENTS = "the list of agents"
ON_ILLEGAL = "--on-illegal"
GZIP = "--gzip"
_OPTION_FILE = "the file that option"


def identity(job: Job, gzip: bool) -> dict[str, Any]:
    """Collect every setting that the games and their records depend on."""
    plan = job.plan
    layout = layouts_of(plan.game)
    settings = {
        RELEASE: version("junglefeest"),
        "the environment's version": ENV_VERSION,
        "--protocol": plan.protocol,
        "--players": plan.game.players,
        "--layout": f"{layout.name} {layout.fingerprint}",
        "--games": plan.games,
        "--seed": plan.seed,
        "--max-rounds": plan.max_rounds,
        "--records": job.keeps_records,
        GZIP: gzip,
        ON_ILLEGAL: plan.on_illegal,
        AGENTS: [entrant.label for entrant in plan.entrants],
    }
    for entrant, bundle in zip(plan.entrants, job.bundles, strict=True):
        settings[f"agent {entrant.label!r}"] = entrant.spec
        settings[f"the method of agent {entrant.label!r}"] = entrant.method
        for name, value in {"prompt version": entrant.prompt_version, **entrant.facts}.items():
            settings[f"the {name} of agent {entrant.label!r}"] = value
        settings |= _hashes(entrant.label, bundle)
    return settings | {"the number of chunks": plan.chunks}


def take_saved_names(job: Job, saved: dict[str, Any]) -> None:
    """Name each language model as the saved run did, if only options that change no answer differ.

    It still plays with today's options, which its bundle holds.
    """
    entrants = list(job.plan.entrants)
    for number, (entrant, label) in enumerate(zip(entrants, saved.get(AGENTS, ()), strict=False)):
        now, then = entrant.spec, saved.get(f"agent {label!r}")
        if not (entrant.prompt_version and now and then):
            continue
        if without_options(now, INCIDENTAL_OPTIONS) == without_options(then, INCIDENTAL_OPTIONS):
            # An agent that was given no label has its whole name for one.
            is_unlabelled = entrant.label.startswith(now) and label.startswith(then)
            entrants[number] = replace(
                entrant, source=then, label=label if is_unlabelled else entrant.label
            )
    job.plan = replace(job.plan, entrants=tuple(entrants))


def agent_files(entrant: Entrant) -> dict[str, Any]:
    """Hash the files that an agent is made from."""
    bundle = None if entrant.spec is None else Bundle(entrant.spec, None)
    if bundle:
        bundle.add_own_files()
    return _hashes(entrant.label, bundle)


def _hashes(label: str, bundle: Bundle | None) -> dict[str, Any]:
    hashes = {f"the file of agent {label!r}": bundle.sha256 if bundle else None}
    if bundle:
        for name, value in bundle.spec.options.items():
            if isinstance(value, str):
                key = f"{_OPTION_FILE} {name!r} of agent {label!r} names"
                hashes[key] = bundle.option_hashes.get(name)
        for name, digest in bundle.helper_hashes.items():
            hashes[f"the module {name} of agent {label!r}"] = digest
    return hashes


def check_unchanged(what: object, before: dict[str, Any], now: dict[str, Any]) -> None:
    """Refuse to resume if a setting has changed. Only the release may differ."""
    changes = [
        f"{name} has changed from {before[name]!r} to {value!r}"
        for name, value in now.items()
        if name != RELEASE and name in before and before[name] != value
        # A file that was not there at the start is one that the bot has written.
        if not (name.startswith(_OPTION_FILE) and before[name] is None)
    ]
    if changes:
        raise JungleError("\n  ".join([f"{what} cannot be resumed:", *changes]))
