"""Who takes part in a tournament, and under which label."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from jungle_agents import built_in_names
from jungle_agents.specs import parse_spec
from jungle_env import Game, JungleError
from jungle_env.opponents import AgentLike

MAX_AGENTS = 64

Agents = Iterable[AgentLike] | Mapping[str, AgentLike] | None

# An equals sign after a comma, a colon or a slash belongs to an option or a path.
_LABELLED = re.compile(r"([^=,:/\\]+)=(.+)", re.DOTALL)


@dataclass(frozen=True)
class Entrant:
    label: str
    source: AgentLike

    @property
    def spec(self) -> str | None:
        """The text that names the agent, unless it was given as an object."""
        return os.fsdecode(self.source) if isinstance(self.source, str | os.PathLike) else None

    def file_hash(self) -> str | None:
        """The SHA-256 of its weights or its bot file."""
        if self.spec is None or (path := parse_spec(self.spec).path) is None:
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def enter(agents: Agents, game: Game) -> tuple[Entrant, ...]:
    """At least two entrants with distinct labels. The built-in agents join fewer than two."""
    if isinstance(agents, Mapping):
        entrants = [Entrant(str(label), source) for label, source in agents.items()]
    elif isinstance(agents, Iterable) and not isinstance(agents, str):
        entrants = [labelled(source) for source in agents]
    else:
        entrants = [] if agents is None else [labelled(agents)]
    if len(entrants) > MAX_AGENTS:
        raise JungleError(f"a tournament takes at most {MAX_AGENTS} agents, not {len(entrants)}")
    if len(entrants) < 2:
        named = [(entrant.spec or "").strip().lower() for entrant in entrants]
        entrants += [Entrant(name, name) for name in built_in_names(game) if name not in named]
    return _told_apart(entrants)


def labelled(source: AgentLike) -> Entrant:
    if isinstance(source, os.PathLike):
        return Entrant(os.fsdecode(source), source)
    if not isinstance(source, str):
        return Entrant(getattr(source, "__name__", type(source).__name__), source)
    if (parts := _LABELLED.fullmatch(source)) and not _names_a_file(source):
        return Entrant(parts[1].strip() or parts[2], parts[2])
    return Entrant(source, source)


def _names_a_file(text: str) -> bool:
    """Sweeps name their run folders like `lr=0.001`."""
    with suppress(JungleError, OSError, RuntimeError):
        return (path := parse_spec(text).path) is not None and path.is_file()
    return False


def _told_apart(entrants: list[Entrant]) -> tuple[Entrant, ...]:
    given = {entrant.label for entrant in entrants}
    distinct: dict[str, Entrant] = {}
    for entrant in entrants:
        label, number = entrant.label, 1
        while label in distinct or (number > 1 and label in given):
            number += 1
            label = f"{entrant.label} #{number}"
        distinct[label] = Entrant(label, entrant.source)
    return tuple(distinct.values())
