"""Testing whether one agent beats another, with as few games as a sequential test needs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jungle_env import Game, JungleError
from jungle_env.errors import whole_number
from jungle_env.game import LayoutLike
from jungle_env.kernels.schema import NONE
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.settings import MAX_ROUNDS
from jungle_eval.results import Score
from jungle_eval.runner.chunks import Outcomes
from jungle_eval.runner.entrants import labelled, teachers_of
from jungle_eval.runner.jobs import Job
from jungle_eval.runner.plan import Plan, round_robin
from jungle_eval.runner.run import Runner
from jungle_eval.runner.scores import UNIT, block_totals
from jungle_eval.runner.tally import (
    Tally,
    count_calls,
    counted_arrays,
    joined,
    language_model_fields,
)
from jungle_eval.stats.sequential import SequentialTest, Verdict

MAX_GAMES = 10**7
_FIRST_BATCH_GAMES = 32


@dataclass(frozen=True)
class Comparison(Score):
    """The result of `compare`: a `Score` of how often the agent finished ahead, and a verdict.

    The confidence interval allows for early stopping. A comparison is true if the agent is better.

    Attributes:
        verdict: "better", "not better", or "undecided" if the games ran out first.
        forfeits: How many of the games the agent lost by an illegal move.
        opponent_forfeits: How many the opponent lost in that way.
        prompt_version: The version of the agent's prompt if it is a `TextAgent`, or else None.
        opponent_prompt_version: The same for the opponent.
        facts: For a language model, the same facts as in a tournament's `Standing`.
        opponent_facts: The same for the opponent.
        taught_by: The teacher of each of the two that was taught, by label, as in `Results`.
    """

    verdict: Verdict
    forfeits: int = 0
    opponent_forfeits: int = 0
    prompt_version: int | None = None
    opponent_prompt_version: int | None = None
    facts: dict[str, str | int] = field(default_factory=dict, hash=False)
    opponent_facts: dict[str, str | int] = field(default_factory=dict, hash=False)
    taught_by: dict[str, str] = field(default_factory=dict, hash=False)

    def __bool__(self) -> bool:
        """True if the agent is better, so that `assert compare(new, old)` means what it says."""
        return self.verdict == "better"


class _GrowingPlan(Plan):
    """A plan whose chunks grow, so that the test can stop early and a long one stays fast."""

    def _first_block(self, chunk: int) -> int:
        return max(1, _FIRST_BATCH_GAMES // len(self.orders)) * chunk * (chunk + 1) // 2


class _ComparisonJob(Job):
    """Returns the games' outcomes in order, for as long as the test asks for more."""

    in_order = True

    def games_in(self, played: Outcomes) -> int:
        return len(played.stars)

    def play(self, chunk: int) -> Any:
        return self.outcomes(chunk)


def compare(
    agent: AgentLike,
    opponent: AgentLike = "greedy",
    *,
    gain: float = 0.02,
    threshold: float = 0.5,
    alpha: float = 0.05,
    beta: float = 0.05,
    max_games: int = 100_000,
    players: int = 2,
    layout: LayoutLike = "standard",
    seed: int = 0,
    progress: Callable[[int, int], object] | None = None,
    on_illegal: str = "raise",
    concurrency: int = 1,
) -> Comparison:
    """Test whether `agent` finishes ahead of `opponent` more often than `threshold`.

    Games are played only until the answer is clear.

    Args:
        agent: Anything that `jungle_agents.load` takes.
        opponent: The agent to beat.
        gain: The smallest lead in score over `threshold` that must not be missed.
        threshold: The score to exceed. With 0.48, the test asks whether the agent is at most
            2 points worse.
        alpha: The highest probability of "better" if the true score is at most `threshold`.
        beta: The highest probability of "not better" if it is at least `threshold + gain`.
        max_games: The games after which the verdict is "undecided", rounded up to whole blocks.
            The limit is 10 million.
        players: The number of seats in a game, which the two agents fill in every way.
        layout: A shipped layout's name, a layout file's path, a `Layout` or a `LayoutFamily`.
        seed: The seed of the dice and of the agents' own random numbers.
        progress: A function that is called with the games played and the most that may be
            played, after each batch of games. With a `TextAgent`, it is called after each game.
        on_illegal: What an illegal move does: "raise" an error, or "forfeit" the game.
        concurrency: With a `TextAgent`, how many games to keep going at once in this process, up
            to 1,000. The result does not depend on it. Games that were begun after the deciding
            one are dropped, and their calls are not counted.

    Returns:
        The verdict, and the score in the games that led to it.

    Raises:
        AgentError: An agent raised an error or played illegally. A note on the error says where
            its position is saved.
        JungleError: An argument is invalid, or an agent cannot be loaded.
    """
    test = SequentialTest(threshold, gain, alpha, beta)
    max_games = whole_number("max_games", max_games, 1, MAX_GAMES)
    if isinstance(agent, list | tuple) or isinstance(opponent, list | tuple):
        raise JungleError("compare takes two single agents; enter methods in a tournament")
    game, entrants = Game(players, layout), (labelled(agent), labelled(opponent))
    rest = *round_robin(2, game.players), max_games, seed, MAX_ROUNDS
    plan = _GrowingPlan(game, entrants, *rest, on_illegal=on_illegal)

    def after_a_batch(games: int, most: int) -> None:
        if progress and games:
            progress(games, most)

    runner = Runner(progress=after_a_batch, concurrency=concurrency)
    with runner.run(job := _ComparisonJob(plan)) as run:
        forfeits, taught_by = np.zeros(2, np.int64), teachers_of(job.plan.entrants)
        block_games, used, waiting = len(plan.orders), Tally(), []
        for chunk in run.played:
            used += count_calls(chunk)
            waiting.append(counted_arrays(chunk))
            if len((outcomes := joined(waiting)).stars) % block_games:
                continue  # The chunks are single games, and their block is not whole yet.
            earlier, waiting = test.blocks, []
            points, _, _ = block_totals(plan, outcomes)
            test.add(points[0, 1] / (block_games * UNIT))
            # Games after the deciding block are no part of the comparison.
            seats = outcomes.forfeited[: (test.blocks - earlier) * block_games]
            lost = np.flatnonzero(seats != NONE)
            forfeits += np.bincount(plan.seatings[lost % block_games, seats[lost]], minlength=2)
            if test.verdict != "undecided":
                break
    return Comparison(
        test.blocks * block_games,
        *test.score(),
        test.verdict,
        forfeits=int(forfeits[0]),
        opponent_forfeits=int(forfeits[1]),
        taught_by=taught_by,
        **language_model_fields(job.plan, used),
    )
