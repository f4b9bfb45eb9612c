"""What a tournament found. The fields are also the keys of results.json."""

import json
import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from itertools import combinations

import numpy as np

from jungle_env import ENV_VERSION, JungleError
from jungle_env.errors import suggest
from jungle_eval.intervals import mean_interval, score_interval
from jungle_eval.plan import Plan
from jungle_eval.tally import UNIT, Tally

FORMAT = 1


@dataclass(frozen=True)
class Score:
    """A score from 0 to 1, with its 95% interval."""

    games: int
    score: float
    low: float
    high: float


@dataclass(frozen=True)
class Margin:
    """A mean lead in stars, with its 95% interval if there was more than one block."""

    stars: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Standing(Score):
    """An agent's mean share of the win, and its lead over the other agents' seats."""

    margin: Margin
    label: str
    spec: str | None
    sha256: str | None


@dataclass(frozen=True)
class Pair(Score):
    """How often `a` finished ahead of `b`, a tie counting half, and by how many stars."""

    margin: Margin
    a: str
    b: str

    def reversed(self) -> "Pair":
        stars, low, high = self.margin.stars, self.margin.low, self.margin.high
        margin = Margin(0 - stars, high and -high, low and -low)
        return Pair(self.games, 1 - self.score, 1 - self.high, 1 - self.low, margin, self.b, self.a)


@dataclass(frozen=True)
class Results:
    """`agents` and `pairs` are in the order of entry."""

    command: str | None
    versions: dict[str, str]
    layout: str
    layout_fingerprint: str
    players: int
    max_rounds: int
    seed: int
    blocks: int
    games: int
    truncated: int
    agents: tuple[Standing, ...]
    pairs: tuple[Pair, ...]

    def agent(self, label: str) -> Standing:
        standings = {standing.label: standing for standing in self.agents}
        if label not in standings:
            raise JungleError(f"no agent has the label {label!r}: {suggest(label, standings)}")
        return standings[label]

    def pair(self, a: str, b: str) -> Pair:
        """The result of two agents, seen from `a`."""
        if self.agent(a) is self.agent(b):
            raise JungleError(f"a pair needs two agents, not {a!r} twice")
        pair = next(pair for pair in self.pairs if {pair.a, pair.b} == {a, b})
        return pair if pair.a == a else pair.reversed()

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT} | asdict(self), indent=2, allow_nan=False) + "\n"


def summarize(
    plan: Plan, tally: Tally, hashes: Sequence[str | None], command: str | None
) -> Results:
    entrants = plan.entrants
    standings = [
        Standing(*measured(plan, tally, number), entrant.label, entrant.spec, hashes[number])
        for number, entrant in enumerate(entrants)
    ]
    pairs = [
        Pair(*measured(plan, tally, a, b), entrants[a].label, entrants[b].label)
        for a, b in combinations(range(len(entrants)), 2)
    ]
    versions = {name: version(name) for name in ("junglefeest", "numpy", "numba", "scipy")}
    return Results(
        command=command,
        versions={"environment": ENV_VERSION, "python": platform.python_version(), **versions},
        layout=plan.game.layout.name,
        layout_fingerprint=plan.game.layout.fingerprint,
        players=plan.game.players,
        max_rounds=plan.max_rounds,
        seed=plan.seed,
        blocks=tally.games // len(plan.seatings),
        games=tally.games,
        truncated=tally.truncated,
        agents=tuple(standings),
        pairs=tuple(pairs),
    )


def measured(plan: Plan, tally: Tally, *entrants: int) -> tuple[int, float, float, float, Margin]:
    """The games, score, low, high and margin of one entrant, or of one against another."""
    line_ups = int((np.isin(plan.line_ups, entrants).sum(axis=1) == len(entrants)).sum())
    block_games = line_ups * len(plan.orders)
    who = " ".join(map(str, entrants))
    scores, margins = tally.sums[f"score {who}"], tally.sums[f"margin {who}"]
    margin = Margin(*mean_interval(margins, block_games * UNIT))
    return scores[0] * block_games, *score_interval(scores, block_games * UNIT), margin
