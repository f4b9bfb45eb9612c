"""The report of an agent's regret. The fields are also the keys of mistakes.json."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from jungle_env import Game, LayoutFamily, State
from jungle_env.layouts.family import parse_seeds
from jungle_env.layouts.loading import layout_from_dict

FORMAT = 4

# What a mistake has `played` in place of an illegal move.
FORFEIT = "forfeit"


@dataclass(frozen=True)
class Mistake:
    """A decision in which the judge preferred another move.

    Attributes:
        game: The number of the game, counting from 1. In a file it counts every record.
        agents: The name of each seat in that game.
        position: The position as JSON. `MistakeReport.state` turns it into a `State`.
        played: The name of the action that was played, or "forfeit" for an illegal move.
        better: The name of the judge's best action.
        played_chance: The win probability after the action played, from 0 to 1.
        better_chance: The win probability after the best action.
        cost: The difference between the two, which is the decision's regret.
        is_mistake: Whether the cost is above the report's `threshold`. Below it, the judge cannot
            tell which move is better. A forfeit is always a mistake.
        rollout_cost: The same difference by playing both moves to the end on the same dice, or
            None without rollouts.
        rollout_low: The lower end of its 95% confidence interval.
        rollout_high: The upper end.
    """

    game: int
    agents: tuple[str, ...]
    position: str
    played: str
    better: str
    played_chance: float
    better_chance: float
    cost: float
    is_mistake: bool = True
    rollout_cost: float | None = None
    rollout_low: float | None = None
    rollout_high: float | None = None


@dataclass(frozen=True)
class MistakeReport:
    """An agent's regret, as `mistakes` measured it.

    A decision's cost, or regret, is the best win probability minus that of the move made.

    Figures for a game are for one seat, even if the agent held several.

    Attributes:
        agent: The name of the agent whose decisions were judged.
        judge: The name of the judge.
        exact: Whether the judge is perfect. If not, the costs are estimates: see `judge_error`.
        games: The number of games that were judged.
        lost: The mean regret of a game: the win probability that the agent gave away in it.
        low: The lower end of its 95% confidence interval, or None if all games had the same dice.
        high: The upper end of the interval, or None if all the games had the same dice.
        by_phase: The same mean, split by the `State.phase` of the decisions.
        by_stage: The same mean, split into `early`, `middle` and `late`. The stage changes when
            any player has a third, and then two thirds, of the cells for a big star.
        decisions_by_phase: The mean number of decisions in a game, split by phase. A forced move
            is no decision.
        decisions_by_stage: The same number, split by stage.
        costliest: The costliest decisions, worst first, without repeats.
        unfinished: How many of the games stopped before the rules ended them, other than by a
            forfeit.
        left_out: How many games of a file were not judged.
        others: The names of up to 64 other agents in the games.
        players: The number of seats in a game.
        layout: The name of the layout, or of the family.
        layout_fingerprint: The fingerprint of that layout or family.
        records: The file that was judged, or None if the games were played.
        seed: The seed of the games that were played, or None for a file.
        sources: How the `agent`, `opponent` and `judge` were named, with their files' SHA-256.
        command: The command line that made the report, if any.
        versions: The versions of the environment, of Python and of the libraries.
        layout_document: The whole layout, so that the positions can be opened anywhere. For a
            family, it is the layout that is shuffled.
        forfeits: How many of the games the agent lost by an illegal move. Each such move costs all
            the win probability that the agent had.
        opponent_forfeits: How many of the games another agent lost in that way.
        prompt_version: The version of the agent's prompt if it is a `TextAgent`. It is None for
            other agents and for a file.
        opponent_prompt_version: The same for the opponent.
        layout_seeds: The seeds of a family, such as `0:256`, or None for a single layout.
        score: The agent's mean share of the win in the same games. A report that was stored
            before format 3 has None.
        score_low: The lower end of its 95% confidence interval, if there is one.
        score_high: The upper end.
        intervals_by_phase: The 95% confidence interval of each cost in `by_phase`, as
            `(low, high)`. Both are None if all the games had the same dice.
        judge_error: The largest error that has been measured in this judge's cost of a game. It
            is 0 for `perfect`, and None if it has not been measured on this game.
        threshold: The cost above which a move is called a mistake. It changes no total. If it is
            None, as it has not been measured, every move with a cost is called one.
        lost_in_mistakes: The part of `lost` that lies in the moves called mistakes.
        judge_cannot_rank: Whether the judge is known to give weaker agents lower costs.
        opponent_is_judge: Whether the agent held one seat of each game, and the judge all others.
            The cost should then be what the agent scores below an equal share, so with `explored`
            moves it is False.
        rollouts: How often each of `costliest` and its better move were played to the end.
        overlap: In sentences, how many of the layouts played each network was trained on. It
            leaves out the judge as opponent, and is empty for a file.
        facts: For a language model, the same facts as in a tournament's `Standing`. It is empty
            for a file.
        opponent_facts: The same for the opponent.
        lost_per_decision: The mean regret of a decision, or 0 if there were none. A forfeit cuts a
            game short and so caps `lost`, but not this.
        per_decision_low: The lower end of its 95% confidence interval, if there is one. A report
            that was stored before format 4 has None.
        per_decision_high: The upper end.
        judge_command: The command that makes a better judge for this game, if this one is poor or
            its error here is unknown, and otherwise None.
        explored: How many moves of all seats in the judged games were the random ones of
            `jungle records make --explore`. They are no decisions, and cost nothing.
        judged_seats: The number of seats that the agent held, over all the games. It is `games`
            unless it held several in a recorded game. Before format 4 it is None.
        taught_by: The teacher of the agent and of its opponent, by label, as in `Results`. It is
            empty for a file.
    """

    agent: str
    judge: str
    exact: bool
    games: int
    lost: float
    low: float | None
    high: float | None
    by_phase: dict[str, float]
    by_stage: dict[str, float]
    decisions_by_phase: dict[str, float]
    decisions_by_stage: dict[str, float]
    costliest: tuple[Mistake, ...] = field(repr=False)
    unfinished: int
    left_out: int
    others: tuple[str, ...]
    players: int
    layout: str
    layout_fingerprint: str
    records: str | None
    seed: int | None
    sources: dict[str, str] = field(repr=False)
    command: str | None = field(repr=False)
    versions: dict[str, str] = field(repr=False)
    layout_document: dict[str, Any] = field(repr=False)
    forfeits: int = 0
    opponent_forfeits: int = 0
    prompt_version: int | None = None
    opponent_prompt_version: int | None = None
    layout_seeds: str | None = field(default=None, repr=False)
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None
    intervals_by_phase: dict[str, tuple[float | None, float | None]] = field(default_factory=dict)
    judge_error: float | None = None
    threshold: float | None = None
    lost_in_mistakes: float | None = None
    judge_cannot_rank: bool = False
    opponent_is_judge: bool = False
    rollouts: int = 0
    overlap: tuple[str, ...] = ()
    facts: dict[str, str | int] = field(default_factory=dict)
    opponent_facts: dict[str, str | int] = field(default_factory=dict)
    lost_per_decision: float = 0.0
    per_decision_low: float | None = None
    per_decision_high: float | None = None
    judge_command: str | None = field(default=None, repr=False)
    explored: int = 0
    judged_seats: int | None = None
    taught_by: dict[str, str] = field(default_factory=dict)

    def state(self, mistake: Mistake) -> State:
        """Open the position of a mistake.

        Args:
            mistake: An entry of `costliest`.

        Returns:
            The position in which the agent had to decide, on the layout of its game.

        Raises:
            JungleError: The position is not one of this report's game.
        """
        layout, seeds = layout_from_dict(self.layout_document, "layout_document"), self.layout_seeds
        game = Game(self.players, LayoutFamily(parse_seeds(seeds), layout) if seeds else layout)
        return game.state_from_json(mistake.position)

    def to_json(self) -> str:
        """Write the report as JSON.

        Returns:
            The text of a mistakes.json, which `load_mistakes` opens.
        """
        return json.dumps({"format": FORMAT} | asdict(self), indent=2, allow_nan=False) + "\n"
