"""What a tournament found. The fields are also the keys of results.json."""

import json
import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from itertools import combinations
from pathlib import Path

from jungle_env import ENV_VERSION, JungleError
from jungle_env.errors import suggest
from jungle_env.kernels.schema import Array
from jungle_env.support.files import PathLike, read_bytes
from jungle_env.support.json_text import check_format, convert, parse_object
from jungle_eval.schedule.entrants import sides
from jungle_eval.schedule.plan import Plan
from jungle_eval.stats.habits import Habits
from jungle_eval.stats.intervals import mean_interval, score_interval
from jungle_eval.stats.methods import method_score
from jungle_eval.stats.ratings import Rating, Ratings
from jungle_eval.stats.tally import UNIT, Tally, meetings

FORMAT = 1
MAX_FILE_BYTES = 2**23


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
    rating: Rating
    habits: Habits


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
class Versus(Score):
    """A method's score against another method, or against an agent outside any."""

    opponent: str


@dataclass(frozen=True)
class Method:
    """Training seeds taken together. Its intervals include the spread between them."""

    label: str
    seeds: tuple[str, ...]
    rating: Rating
    against: tuple[Versus, ...]


@dataclass(frozen=True)
class Length:
    """The mean rounds of a game with its 95% interval, and the games of 0, 1, 2... rounds."""

    rounds: float
    low: float | None
    high: float | None
    counts: tuple[int, ...]


@dataclass(frozen=True)
class Results:
    """`agents` and `pairs` are in the order of entry. `anchor` is the one who is rated 0."""

    command: str | None
    protocol: str | None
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
    methods: tuple[Method, ...]
    anchor: str
    seats: tuple[Score, ...]
    length: Length

    def agent(self, label: str) -> Standing:
        standings = {standing.label: standing for standing in self.agents}
        if label not in standings:
            raise JungleError(f"no agent has the label {label!r}: {suggest(label, standings)}")
        return standings[label]

    def pair(self, a: str, b: str) -> Pair:
        """The result of two agents, seen from `a`."""
        if self.agent(a) is self.agent(b):
            raise JungleError(f"a pair needs two agents, not {a!r} twice")
        for pair in self.pairs:
            if {pair.a, pair.b} == {a, b}:
                return pair if pair.a == a else pair.reversed()
        raise JungleError(f"{a!r} and {b!r} did not meet")

    def method(self, label: str) -> Method:
        for method in self.methods:
            if method.label == label:
                return method
        raise JungleError(f"no method has the label {label!r}: several agents must share it")

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT} | asdict(self), indent=2, allow_nan=False) + "\n"


def load_results(path: PathLike) -> Results:
    """Open a results.json, or the one in a tournament's folder."""
    file = Path(path).expanduser()
    file = file / "results.json" if file.is_dir() else file
    document = parse_object(read_bytes(file, MAX_FILE_BYTES), str(file), MAX_FILE_BYTES)
    check_format(document, str(file), FORMAT)
    del document["format"]
    results = convert(document, Results, str(file))
    try:
        results.to_json()
    except ValueError:
        raise JungleError(f"{file}: holds a number that is not finite") from None
    named = {label for pair in results.pairs for label in (pair.a, pair.b)}
    labels = sorted(agent.label for agent in results.agents)
    if not named or sorted(named) != labels:
        raise JungleError(f"{file}: `pairs` and `agents` do not name the same agents")
    return results


def summarize(
    plan: Plan,
    tally: Tally,
    hashes: Sequence[str | None],
    command: str | None,
    protocol: str | None = None,
) -> Results:
    entrants, block_games = plan.entrants, meetings(plan)
    ratings, anchor = Ratings(tally, block_games), _anchor(plan)
    anchored = sides(entrants)[anchor]
    standings = [
        Standing(
            *_measured(tally, block_games, number),
            entrant.label,
            entrant.spec,
            hashes[number],
            ratings.above([number], anchored),
            Habits.from_counts(tally.sums[f"habits {number}"]),
        )
        for number, entrant in enumerate(entrants)
    ]
    pairs = [
        Pair(*_measured(tally, block_games, a, b), entrants[a].label, entrants[b].label)
        for a, b in combinations(range(len(entrants)), 2)
        if block_games[a, b]
    ]
    seats = [
        Score(tally.games, *score_interval(tally.sums[f"seat {seat}"], len(plan.seatings) * UNIT))
        for seat in range(plan.game.players)
    ]
    lengths = tally.sums["lengths"]
    longest = max(rounds for rounds, games in enumerate(lengths) if games)
    mean_length = mean_interval(tally.sums["rounds"], len(plan.seatings))
    return Results(
        command=command,
        protocol=protocol,
        versions=dict(_versions()),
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
        methods=_methods(plan, tally, ratings, anchored),
        anchor=anchor,
        seats=tuple(seats),
        length=Length(*mean_length, tuple(lengths[: longest + 1])),
    )


def measured(plan: Plan, tally: Tally, *entrants: int) -> tuple[int, float, float, float, Margin]:
    """The games, score, low, high and margin of one entrant, or of one against another."""
    return _measured(tally, meetings(plan), *entrants)


def _measured(
    tally: Tally, block_games: Array, *entrants: int
) -> tuple[int, float, float, float, Margin]:
    games, who = int(block_games[entrants[0], entrants[-1]]), " ".join(map(str, entrants))
    scores, margins = tally.sums[f"score {who}"], tally.sums[f"margin {who}"]
    margin = Margin(*mean_interval(margins, games * UNIT))
    return scores[0] * games, *score_interval(scores, games * UNIT), margin


@cache
def _versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("junglefeest", "numpy", "numba", "scipy")}
    return {"environment": ENV_VERSION, "python": platform.python_version(), **packages}


def _anchor(plan: Plan) -> str:
    """The yardstick `greedy` if it plays, or else whoever was entered last."""
    for entrant in plan.entrants:
        if (entrant.spec or "").strip().lower() == "greedy" and not entrant.method:
            return entrant.label
    return plan.entrants[-1].method or plan.entrants[-1].label


def _methods(plan: Plan, tally: Tally, ratings: Ratings, anchored: list[int]) -> tuple[Method, ...]:
    named, block_games = list(sides(plan.entrants).items()), meetings(plan)
    against: dict[str, list[Versus]] = {label: [] for label, _ in named}
    for (m, (a, ours)), (n, (b, theirs)) in combinations(enumerate(named), 2):
        if pooled := tally.sums.get(f"sides {m} {n}"):
            games, score, low, high = method_score(tally, pooled, block_games, ours, theirs)
            against[a].append(Versus(games, score, low, high, b))
            against[b].append(Versus(games, 1 - score, 1 - high, 1 - low, a))
    return tuple(
        Method(
            label,
            tuple(plan.entrants[member].label for member in members),
            ratings.above(members, anchored, as_method=True),
            tuple(against[label]),
        )
        for label, members in named
        if len(members) > 1
    )
