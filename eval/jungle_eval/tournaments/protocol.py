"""The standard protocols, under which papers can compare their agents. None ever changes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from jungle_env import Game, JungleError, LayoutFamily
from jungle_env.errors import suggest, whole_number
from jungle_env.internal import is_like
from jungle_env.stepping.agents import AgentLike
from jungle_eval.overlaps import OverlapCheck
from jungle_eval.reports.remarks import overlap_remarks
from jungle_eval.results import Overlap, twin_labels
from jungle_eval.runner.entrants import Agents, Entrant, enter, labelled
from jungle_eval.runner.plan import Plan, Split, one_among_copies
from jungle_eval.tournaments.training_layouts import refuse_overlap, training_layouts


@dataclass(frozen=True)
class Protocol:
    """A fixed evaluation. With seeds, it plays on a training and a test family of `layout`."""

    layout: str
    games: int
    max_rounds: int
    opponents: Mapping[str, str]
    training_seeds: range | None = None
    test_seeds: range | None = None

    @property
    def seen(self) -> LayoutFamily | None:
        return LayoutFamily(self.training_seeds, self.layout) if self.training_seeds else None

    @property
    def unseen(self) -> LayoutFamily | None:
        return LayoutFamily(self.test_seeds, self.layout) if self.test_seeds else None


# Options are spelled out, so that retuning an agent's defaults leaves the protocol as it is.
V1_OPPONENTS = {
    "random": "random",
    "greedy": "greedy",
    "heuristic": (
        "heuristic,flower=0.25,fountain_cell=0.5,coconut=0.28,bunch=-0.03,banana=0.29,"
        "star_progress=0.37,bonus_progress=0.45,die_left=0.11,joker_left=0.25,ending=4.6"
    ),
    "expert": "expert,budget=0",
}
PROTOCOLS = {
    "v1": Protocol("standard", 10_000, 200, V1_OPPONENTS),
    "unseen-v1": Protocol(
        "standard",
        10_000,
        200,
        {name: V1_OPPONENTS[name] for name in ("random", "greedy", "heuristic")},
        training_seeds=range(256),
        test_seeds=range(2**32, 2**32 + 2**20),
    ),
}


def protocol_plan(
    name: str, agents: Agents, game: Game, games: int | None, seed: int | None, max_rounds: int
) -> Plan:
    """Plan each agent's games against the protocol's opponents, and refuse other settings."""
    name, protocol = _find(name)
    seen, unseen = protocol.seen, protocol.unseen
    plain, own = Game(game.players, protocol.layout), Game(game.players, seen or protocol.layout)
    layouts = f"{seen.name} and {unseen.name}" if seen and unseen else repr(protocol.layout)
    contradictions = {
        f"--games: it plays {protocol.games:,} an opponent": games not in (None, protocol.games),
        "--seed: its dice are reserved": seed is not None,
        f"--layout: it plays on {layouts}": game not in (plain, own),
        f"--max-rounds: its limit is {protocol.max_rounds}": max_rounds != protocol.max_rounds,
    }
    if found := [setting for setting, contradicts in contradictions.items() if contradicts]:
        raise JungleError("\n".join(f"protocol {name} fixes {setting}" for setting in found))
    opponents = [Entrant(label, spec) for label, spec in protocol.opponents.items()]
    if unseen is None:
        return _plan(name, game, _entered(agents, game, opponents), opponents, protocol.games)
    opponents = [
        replace(one, label=twin_labels(one.label)[side]) for side in (1, 0) for one in opponents
    ]
    entered = _entered(agents, own, opponents)
    split = Split(unseen, tuple(protocol.opponents), training_layouts(entered, own, unseen))
    return replace(_plan(name, own, entered, opponents, protocol.games), split=split)


def protocol_match(name: str, agent: AgentLike, opponent: str, players: int, games: int) -> Plan:
    """Plan a protocol's first games against one opponent, on its test layouts if it has any."""
    name, protocol = _find(name)
    if opponent not in protocol.opponents:
        hint = suggest(opponent, protocol.opponents)
        raise JungleError(f"protocol {name} has no opponent {opponent!r}: {hint}")
    game = Game(players, protocol.unseen or protocol.layout)
    games = whole_number("games", games, 1, protocol.games)
    opponents = [Entrant(opponent, protocol.opponents[opponent])]
    return _plan(name, game, [labelled(agent)], opponents, games)


def check_training_game(name: str, game: Game) -> None:
    """Refuse to train on a game whose agents the protocol cannot score."""
    name, protocol = _find(name)
    seen, unseen = protocol.seen, protocol.unseen
    if seen is None or unseen is None:
        if game != Game(game.players, protocol.layout):
            raise JungleError(f"--protocol plays on layout {protocol.layout!r} alone")
    elif game.family and is_like(game, Game(game.players, seen)):
        refuse_overlap(game.family, unseen, "--layout is")
    else:
        raise JungleError(
            f"--protocol {name} scores agents that are trained on a family like "
            f"{protocol.layout!r}, such as its own: give --layout {seen.name}"
        )


def training_overlap(name: str, game: Game, games: int) -> list[str]:
    """Describe the overlap of a training family with the layouts of the protocol's first games."""
    if game.family is None:
        return []
    counts = OverlapCheck(protocol_match(name, "random", "random", game.players, games)).counts
    return overlap_remarks([Overlap("this run", game.family.name, *counts(game.family), False)])


def _find(given: str) -> tuple[str, Protocol]:
    if (name := str(given).strip().lower()) not in PROTOCOLS:
        raise JungleError(f"unknown protocol {given!r}: {suggest(name, PROTOCOLS)}")
    return name, PROTOCOLS[name]


def _plan(
    name: str, game: Game, entered: list[Entrant], opponents: list[Entrant], games: int
) -> Plan:
    entrants = (*entered, *opponents)
    line_ups = np.array(list(product(range(len(entered)), range(len(entered), len(entrants)))))
    _, orders = one_among_copies(game.players)
    return Plan(game, entrants, line_ups, orders, games, 0, PROTOCOLS[name].max_rounds, name)


def _entered(agents: Agents, game: Game, opponents: list[Entrant]) -> list[Entrant]:
    """Enter the given agents, or else the built-in ones, under labels that no opponent has."""
    entered = enter(agents, game, fewest=1)
    names = {name for entrant in entered for name in (entrant.label, entrant.method)}
    renamed: dict[str | None, str] = {}
    for opponent in opponents:
        name = opponent.label
        while name in names:
            name = renamed[opponent.label] = f"{name} (entered)"
    return [
        replace(
            entrant,
            label=renamed.get(entrant.label, entrant.label),
            method=renamed.get(entrant.method, entrant.method),
        )
        for entrant in entered
    ]
