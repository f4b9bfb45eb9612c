"""The agents that take part in a tournament, and their labels."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from jungle_agents import TurnSearch, built_in_names
from jungle_agents.loading.default_judge import names_judge, resolved_name
from jungle_agents.loading.specs import Spec, parse_spec
from jungle_agents.loading.user_bots import PrivateBot
from jungle_agents.networks.sb3.agent import ModelAgent
from jungle_agents.networks.sb3.archive import is_model_file
from jungle_agents.networks.sb3.live import LiveModel, LivePolicy, RecurrentAgent, as_factory
from jungle_agents.networks.user_networks import ModuleAgent
from jungle_agents.networks.weights_file import Header, read_header
from jungle_agents.solver.cache import is_table_file
from jungle_env import Game, JungleError
from jungle_env.stepping.agents import AgentLike

MAX_AGENTS = 64

Agents = Iterable[AgentLike] | Mapping[str, AgentLike | Sequence[AgentLike]] | None

# An equals sign after a comma, a colon or a slash belongs to an option or a path.
_LABELLED = re.compile(r"([^=,:/\\]+)=(.+)", re.DOTALL)


@dataclass(frozen=True)
class Entrant:
    """An agent in a tournament. Entrants with the same `method` are its training seeds.

    A language model has a `prompt_version`, and other `facts` that the results record. A relative
    path in `source` starts from `folder`.
    """

    label: str
    source: AgentLike
    method: str | None = None
    prompt_version: int | None = None
    facts: dict[str, str | int] = field(default_factory=dict, hash=False)
    folder: Path = field(default_factory=Path.cwd, compare=False)

    @property
    def spec(self) -> str | None:
        """The text that names the agent, unless it was given as an object."""
        return os.fsdecode(self.source) if isinstance(self.source, str | os.PathLike) else None

    @property
    def is_outside(self) -> bool:
        """Whether the agent runs a user's code."""
        source = self.source if self.spec is None else parse_spec(self.spec, self.folder)
        if isinstance(source, Spec):
            return source.kind in ("module", "file") or source.network is not None
        if isinstance(source, ModelAgent):
            return isinstance(source.rate, LivePolicy)
        is_ours = type(source).__module__.startswith("jungle_agents.")
        wrappers = LiveModel, RecurrentAgent, ModuleAgent, PrivateBot, TurnSearch
        return not is_ours or isinstance(source, wrappers)


def enter(agents: Agents, game: Game, fewest: int = 2) -> tuple[Entrant, ...]:
    """Make entrants with distinct labels, and add the built-in agents if there are too few."""
    if isinstance(agents, Mapping):
        entrants = [entrant for item in agents.items() for entrant in _under_label(*item)]
    elif isinstance(agents, Iterable) and not isinstance(agents, str):
        entrants = _listed(list(agents))
    else:
        entrants = [] if agents is None else [labelled(agents)]
    if len(entrants) > MAX_AGENTS:
        raise JungleError(f"a tournament takes at most {MAX_AGENTS} agents, not {len(entrants)}")
    if len(entrants) < fewest:
        named = [(entrant.spec or "").strip().lower() for entrant in entrants]
        entrants += [Entrant(name, name) for name in built_in_names(game) if name not in named]
    return _with_distinct_labels([resolved(entrant, game) for entrant in entrants])


def labelled(source: AgentLike) -> Entrant:
    """Make an entrant from `label=agent`, or label an agent with its own name."""
    if isinstance(source, os.PathLike):
        return Entrant(os.fsdecode(source), source)
    if not isinstance(source, str):
        return Entrant(getattr(source, "__name__", type(source).__name__), as_factory(source))
    if (parts := _LABELLED.fullmatch(source)) and not _names_a_file(source):
        return Entrant(parts[1].strip() or parts[2], parts[2])
    return Entrant(source, source)


def resolved(entrant: Entrant, game: Game) -> Entrant:
    """Replace `judge` by what it stands for on this machine, so that all workers get the same."""
    if entrant.spec is None or not names_judge(entrant.spec):
        return entrant
    return replace(entrant, source=resolved_name(entrant.spec, game))


def _names_a_file(text: str) -> bool:
    """Tell whether the text is a path, since sweeps name their run folders like `lr=0.001`."""
    with suppress(JungleError, OSError, RuntimeError):
        return (path := parse_spec(text).path) is not None and path.is_file()
    return False


def _under_label(label: object, sources: AgentLike | Sequence[AgentLike]) -> list[Entrant]:
    seeds = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not seeds:
        raise JungleError(f"the method {label!r} has no agents")
    method = str(label) if len(seeds) > 1 else None
    return [Entrant(str(label), as_factory(seed), method) for seed in seeds]


def _listed(sources: list[AgentLike]) -> list[Entrant]:
    """Make entrants from a list, in which agents that share a label are one method."""
    entrants = [labelled(source) for source in sources]
    written = [
        entrant.label if isinstance(source, str) and entrant.source != source else None
        for entrant, source in zip(entrants, sources, strict=True)
    ]
    uses = Counter(written)
    return [
        replace(entrant, method=label) if uses[label] > 1 else entrant
        for entrant, label in zip(entrants, written, strict=True)
    ]


def _with_distinct_labels(entrants: list[Entrant]) -> tuple[Entrant, ...]:
    given = {entrant.label for entrant in entrants}
    methods = {entrant.method for entrant in entrants}
    distinct: dict[str, Entrant] = {}
    for entrant in entrants:
        label, number = entrant.label, 0 if entrant.method else 1
        while label in distinct or label in methods or (label != entrant.label and label in given):
            number += 1
            label = f"{entrant.label} #{number}"
        distinct[label] = replace(entrant, label=label)
    return tuple(distinct.values())


def weights_specs(entrants: Sequence[Entrant]) -> dict[str, Spec]:
    """Return the entrants that are weights files or Stable-Baselines3 models, by label."""
    specs = {one.label: parse_spec(one.spec, one.folder) for one in entrants if one.spec}
    return {label: spec for label, spec in specs.items() if spec.path and not spec.factory}


def headers_of(specs: Mapping[str, Spec]) -> dict[str, Header]:
    """Read the headers of our own weights files, which must have been loaded once already."""
    paths = {label: spec.path for label, spec in specs.items() if spec.path}
    return {
        label: read_header(path)
        for label, path in paths.items()
        if not is_model_file(path) and not is_table_file(path)
    }


def teachers_of(entrants: Sequence[Entrant]) -> dict[str, str]:
    """Name the teacher of each entrant whose weights file says that it was taught, by label."""
    trainings = {label: one.training for label, one in headers_of(weights_specs(entrants)).items()}
    return {label: str(one["taught_by"]) for label, one in trainings.items() if "taught_by" in one}


def sides(entrants: Sequence[Entrant]) -> dict[str, list[int]]:
    """Group the entrants' indices by method, or by label if they belong to no method."""
    found: dict[str, list[int]] = {}
    for number, entrant in enumerate(entrants):
        found.setdefault(entrant.method or entrant.label, []).append(number)
    return found
