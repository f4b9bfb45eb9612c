"""Is one agent better than another? Games are played until a sequential test can say."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from jungle_env import AgentError, Game, JungleError
from jungle_env.errors import whole_number
from jungle_env.game import LayoutLike
from jungle_env.kernels.schema import Array
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.settings import MAX_ROUNDS
from jungle_env.support.process_state import PROCESS_LOCK
from jungle_eval.results import Score
from jungle_eval.schedule.entrants import labelled
from jungle_eval.schedule.plan import Plan, round_robin
from jungle_eval.stats.sequential import SequentialTest, Verdict
from jungle_eval.stats.tally import UNIT, block_totals
from jungle_eval.storage.folder import save_position
from jungle_eval.workers.jobs import Job

MAX_GAMES = 10**7
_FIRST_BATCH_GAMES = 32


@dataclass(frozen=True)
class Comparison(Score):
    """What `compare` found: a `Score` of how often the agent finished ahead, and a verdict.

    The interval allows for the test's stopping early. A comparison is true if the agent is better.

    Attributes:
        verdict: "better", "not better", or "undecided" if the games ran out first.
    """

    verdict: Verdict

    def __bool__(self) -> bool:
        """True if the agent is better, so that `assert compare(new, old)` means what it says."""
        return self.verdict == "better"


class _GrowingPlan(Plan):
    """Small first chunks let the test stop early, and larger ones later keep a long test fast."""

    def blocks_of(self, chunk: int) -> Array:
        step = max(1, _FIRST_BATCH_GAMES // len(self.orders))
        first = step * chunk * (chunk + 1) // 2
        return np.arange(first, min(first + step * (chunk + 1), self.blocks))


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
) -> Comparison:
    """Test whether `agent` finishes ahead of `opponent` more often than `threshold`.

    Games are played only until the answer is clear.

    Args:
        agent: Anything that `jungle_agents.load` takes.
        opponent: The agent to beat.
        gain: The smallest lead in score over `threshold` that must not be missed.
        threshold: The score to exceed. With 0.48, the test asks whether the agent is at most
            2 points worse.
        alpha: The highest chance of "better" if the true score is at most `threshold`.
        beta: The highest chance of "not better" if it is at least `threshold + gain`.
        max_games: The games after which the verdict is "undecided", rounded up to whole blocks.
            The limit is 10 million.
        players: The number of seats in a game, which the two agents fill in every way.
        layout: A shipped layout's name, the path of a layout file, or a `Layout`.
        seed: The seed of the dice and of the agents' own random numbers.
        progress: A function that is called with the games played and the most that may be
            played, after each batch of games.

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
    with PROCESS_LOCK:
        game, entrants = Game(players, layout), (labelled(agent), labelled(opponent))
        seatings = round_robin(2, game.players)
        plan = _GrowingPlan(game, entrants, *seatings, max_games, seed, MAX_ROUNDS)
        job = Job(plan)
    block_games, chunk = len(plan.orders), 0
    while test.verdict == "undecided" and test.blocks < plan.blocks:
        try:
            outcomes = job.outcomes(chunk)
        except AgentError as error:
            save_position(error, None)
            raise
        test.add(block_totals(plan, outcomes)["score 0 1"] / (block_games * UNIT))
        chunk += 1
        if progress:
            progress(test.blocks * block_games, plan.total_games)
    return Comparison(test.blocks * block_games, *test.score(), test.verdict)
