"""The results of a tournament. The fields are also the keys of results.json."""

import json
from dataclasses import asdict, dataclass, field

from jungle_env import JungleError
from jungle_env.errors import suggest

RESULTS_FILE = "results.json"
MAX_FILE_BYTES = 2**26
FORMAT = 4
# Going through this many layouts takes a few seconds.
MAX_COMPARED_LAYOUTS = 100_000


@dataclass(frozen=True)
class Score:
    """A score with its 95% confidence interval.

    Attributes:
        games: The number of games behind the score.
        score: The mean, from 0 to 1.
        low: The lower end of the interval.
        high: The upper end of the interval.
    """

    games: int
    score: float
    low: float
    high: float


@dataclass(frozen=True)
class ScoreWithForfeits(Score):
    """A `Score` from games in which an illegal move forfeits.

    Attributes:
        forfeits: The number of games that the agent lost by an illegal move.
        opponent_forfeits: The number of games that the opponent lost in that way.
    """

    forfeits: int
    opponent_forfeits: int


@dataclass(frozen=True)
class Margin:
    """A mean lead in stars with its 95% confidence interval.

    Attributes:
        stars: The mean lead, which is negative for an agent that trails.
        low: The lower end of the interval, or None if only one block was played.
        high: The upper end of the interval, or None if only one block was played.
    """

    stars: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Rating:
    """A rating on the Elo scale with its 95% confidence interval.

    Attributes:
        elo: The points above `Results.anchor`.
        low: The lower end of the interval, or None if the games set no such bound.
        high: The upper end of the interval, or None if the games set no such bound.
    """

    elo: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Habits:
    """An agent's style of play, as means over all the seats that it held.

    Attributes:
        rounds: The length of its games in rounds, without forfeited ones. It is 0 if all were.
        colors: The share of each colour among the colour decisions that offered a choice.
        stars: The stars a game from each colour's prizes, and under "big" from big stars. A game
            that it forfeited gives none, and one that another agent forfeited is left out.
        endings: The share of games that ended by its own big star of each colour, by other
            players' big stars alone ("others"), and at the round limit ("truncated"). If any game
            of the tournament was forfeited, there are also "forfeited" and "opponent_forfeited".
    """

    rounds: float
    colors: dict[str, float]
    stars: dict[str, float]
    endings: dict[str, float]


@dataclass(frozen=True)
class Standing(Score):
    """One agent's result: a `Score` that is its mean share of the win.

    Attributes:
        margin: Its lead in stars over the other agents' seats.
        label: Its name in this tournament.
        spec: The text that named it, or None if it was given as a Python object.
        sha256: The hash of its weights or bot file, or None if it has no such file.
        rating: Its rating.
        habits: How it plays.
        option_sha256: The hash of each file or folder that an option names, by the option's name.
        forfeits: The number of games that it lost by an illegal move.
        prompt_version: The version of its prompt if it is a `TextAgent`, or else None.
        facts: Empty unless it called a language model. Then it has the `reading` of its answers,
            "lenient" or "strict", and the `calls` in these games. `chat` adds its `model`, and the
            `prompt_tokens` and `completion_tokens`, with thinking, that the server reported. If it
            did not always, `calls_without_tokens` says how often.
    """

    margin: Margin
    label: str
    spec: str | None
    sha256: str | None
    rating: Rating
    habits: Habits
    option_sha256: dict[str, str] = field(default_factory=dict)
    forfeits: int = 0
    prompt_version: int | None = None
    facts: dict[str, str | int] = field(default_factory=dict)


@dataclass(frozen=True)
class Pair(Score):
    """Two agents' result: a `Score` of how often `a` finished ahead of `b`, a tie counting half.

    Attributes:
        margin: The lead of `a` over `b` in stars.
        a: The label of the agent from whose side the result is seen.
        b: The label of the other agent.
    """

    margin: Margin
    a: str
    b: str

    def reversed(self) -> "Pair":
        """See the same games from the side of `b`.

        Returns:
            A pair in which `a` and `b` have changed places.
        """
        stars, low, high = self.margin.stars, self.margin.low, self.margin.high
        margin = Margin(0 - stars, high and -high, low and -low)
        return Pair(self.games, 1 - self.score, 1 - self.high, 1 - self.low, margin, self.b, self.a)


@dataclass(frozen=True)
class Versus(Score):
    """A method's result: a `Score` of how often it finished ahead of one opponent.

    Attributes:
        opponent: The label of another method, or of an agent outside any method.
    """

    opponent: str


@dataclass(frozen=True)
class Method:
    """Several training seeds taken together. Its intervals include the spread between them.

    Attributes:
        label: The label under which the seeds were entered.
        seeds: The label of each seed in `Results.agents`.
        rating: The mean rating of the seeds.
        against: Its score against each method or other agent that all its seeds met.
    """

    label: str
    seeds: tuple[str, ...]
    rating: Rating
    against: tuple[Versus, ...]


@dataclass(frozen=True)
class MixedMethod:
    """A method whose agents' files show that they are not the seeds of one experiment.

    Attributes:
        label: The method's label.
        differences: What they differ in besides their seed, such as "learning_rate".
        repeats: The labels of those with the file, or the settings and seed, of an earlier one.
    """

    label: str
    differences: tuple[str, ...]
    repeats: tuple[str, ...]


@dataclass(frozen=True)
class Overlap:
    """The number of evaluation layouts that are also among an agent's training layouts.

    Under a protocol with seen and unseen layouts, only the unseen ones count as played.

    Attributes:
        label: The agent's label.
        trained_on: The layout or family that its weights file names.
        played: The number of layouts that were played, each seed counting once.
        shared: How many of those it was trained on. Both are None if this was not checked,
            because it was trained on more than 100,000 layouts, or as many were played.
        shared_in_family: The same count for the whole family that the games drew from, or None
            if there is no family or it was not checked.
        has_init: Whether its training began from other weights, whose layouts are not known.
    """

    label: str
    trained_on: str
    played: int | None
    shared: int | None
    shared_in_family: int | None
    has_init: bool


@dataclass(frozen=True)
class Gap:
    """The generalisation gap: how much better an agent or method does on its training layouts.

    A method's figures are the means over its seeds, and its intervals include their spread.

    Attributes:
        label: The label of the agent or method.
        opponent: The protocol's name for the opponent, such as "greedy".
        seen: How often it finished ahead on the protocol's training layouts.
        unseen: How often it finished ahead on the protocol's test layouts, on the same dice.
        gap: The seen score minus the unseen one, from -1 to 1.
        low: The lower end of the gap's 95% confidence interval.
        high: The upper end of the gap's 95% confidence interval.
        spread: The standard deviation of the gap between a method's seeds, or None for an agent.
    """

    label: str
    opponent: str
    seen: Score
    unseen: Score
    gap: float
    low: float
    high: float
    spread: float | None


@dataclass(frozen=True)
class Generalisation:
    """The scores on training and test layouts. `Results.layout` names the training layouts.

    Attributes:
        unseen_layout: The name of the family of test layouts.
        unseen_fingerprint: That family's `fingerprint`.
        trained_on: By each entered agent's label, the family that its weights file names, or None
            if it has no such file. Built-in agents that were never trained are left out.
        agents: The result of each entered agent against each opponent.
        methods: The same for the agents that were entered under a shared label.
    """

    unseen_layout: str
    unseen_fingerprint: str
    trained_on: dict[str, str | None]
    agents: tuple[Gap, ...]
    methods: tuple[Gap, ...]


@dataclass(frozen=True)
class Length:
    """How long the games were, without the forfeited ones.

    Attributes:
        rounds: The mean number of rounds, or 0 if every game was forfeited.
        low: The lower end of its 95% confidence interval, or None if too few games were played out.
        high: The upper end of the interval, or None if too few games were played out.
        counts: The number of games of 0, 1, 2... rounds. Games of over 200 count as 200.
    """

    rounds: float
    low: float | None
    high: float | None
    counts: tuple[int, ...]


@dataclass(frozen=True)
class Results:
    """The results of a tournament, with the settings that reproduce it.

    Attributes:
        command: The command line that began the tournament, if there was one.
        protocol: The name of the standard protocol, if one was played. If there are `forfeits`,
            these are its games but not its result, because a protocol has no forfeits.
        versions: The versions of the environment, Python, junglefeest and its numerical libraries.
        layout: The name of the layout or family.
        layout_fingerprint: Its `fingerprint`.
        players: The number of seats in a game.
        max_rounds: The round after which a game was cut off.
        seed: The seed of the dice and the agents. A protocol has its own dice, and 0 here.
        blocks: The number of dice seeds (common random numbers), each played in every seating.
        games: The number of games in all.
        truncated: The number of games that were cut off and scored by their stars so far.
        agents: Each agent's result, in the order of entry.
        pairs: The result of every two agents that met, in the order of entry.
        methods: The results of the agents that were entered under a shared label.
        anchor: The label of the agent or method that is rated 0.
        seats: Each seat's share of the win.
        length: How long the games were.
        family_size: The number of layouts in the family, or None for a single layout. Each block
            draws one, so the intervals are for the mean over the whole family.
        generalisation: The scores on seen and unseen layouts, if the protocol has both. Each
            opponent then stands twice in `agents` and `pairs`, as in "greedy (seen)" and
            "greedy (unseen)", and the ratings come from the unseen layouts alone.
        overlaps: The overlap with training, for each agent that was named by its weights file.
        mixed_methods: The methods whose agents differ in more than their training seed.
        taught_by: The teacher of each agent whose weights file names one, by the agent's label.
            Such an agent learned from a judge's costs, and not from rewards alone.
    """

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
    family_size: int | None = None
    generalisation: Generalisation | None = None
    overlaps: tuple[Overlap, ...] = ()
    mixed_methods: tuple[MixedMethod, ...] = ()
    taught_by: dict[str, str] = field(default_factory=dict)

    @property
    def forfeits(self) -> int:
        """The number of games that ended by an illegal move. `agents` says whose they were."""
        return sum(agent.forfeits for agent in self.agents)

    def agent(self, label: str) -> Standing:
        """Look up one agent's result.

        Args:
            label: The agent's label.

        Returns:
            Its entry in `agents`.

        Raises:
            JungleError: No agent has this label.
        """
        standings = {standing.label: standing for standing in self.agents}
        if label not in standings:
            raise JungleError(f"no agent has the label {label!r}: {suggest(label, standings)}")
        return standings[label]

    def pair(self, a: str, b: str) -> Pair:
        """Look up the result of two agents, in either order.

        Args:
            a: The label of the agent from whose side the result is seen.
            b: The label of the other agent.

        Returns:
            How often `a` finished ahead of `b`, and by how many stars.

        Raises:
            JungleError: A label is unknown, both are the same, or the two did not meet.
        """
        if self.agent(a) is self.agent(b):
            raise JungleError(f"a pair needs two agents, not {a!r} twice")
        for pair in self.pairs:
            if {pair.a, pair.b} == {a, b}:
                return pair if pair.a == a else pair.reversed()
        raise JungleError(f"{a!r} and {b!r} did not meet")

    def method(self, label: str) -> Method:
        """Look up the result of the agents that were entered under one label.

        Args:
            label: The label that they share.

        Returns:
            Their entry in `methods`.

        Raises:
            JungleError: No two agents share this label.
        """
        for method in self.methods:
            if method.label == label:
                return method
        raise JungleError(f"no method has the label {label!r}: several agents must share it")

    def gap(self, label: str, opponent: str = "greedy") -> Gap:
        """Look up the scores on seen and unseen layouts, and the gap between them.

        Args:
            label: The label of an entered agent, or of a method.
            opponent: One of the protocol's opponents.

        Returns:
            The entry in `generalisation`.

        Raises:
            JungleError: No unseen layouts were played, or the label or the opponent is unknown.
        """
        if self.generalisation is None:
            raise JungleError("these results have no unseen layouts: play the protocol unseen-v1")
        gaps: dict[str, dict[str, Gap]] = {}
        for gap in *self.generalisation.agents, *self.generalisation.methods:
            gaps.setdefault(gap.label, {})[gap.opponent] = gap
        if label not in gaps:
            raise JungleError(f"nothing was entered as {label!r}: {suggest(label, gaps)}")
        if opponent not in gaps[label]:
            raise JungleError(f"unknown opponent {opponent!r}: {suggest(opponent, gaps[label])}")
        return gaps[label][opponent]

    def to_json(self) -> str:
        """Write the results as JSON.

        Returns:
            The text of a results.json, which `load_results` opens.
        """
        return json.dumps({"format": FORMAT} | asdict(self), indent=2, allow_nan=False) + "\n"


def twin_labels(opponent: str) -> tuple[str, str]:
    """Name a protocol's opponent on seen layouts and on unseen ones."""
    return f"{opponent} (seen)", f"{opponent} (unseen)"
