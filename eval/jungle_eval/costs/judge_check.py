"""Measuring a judge: its costs against what agents lose by play, and against rollouts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from jungle_env import Game
from jungle_env.runtime.progress import Advance, advancing
from jungle_env.stepping.agents import AgentLike
from jungle_eval.costs.mistakes import count_costs
from jungle_eval.costs.played_games import PlayedGamesJob
from jungle_eval.costs.rollouts import RolloutJob
from jungle_eval.costs.tally import CostTally, Interval
from jungle_eval.runner.plan import match_plan
from jungle_eval.runner.run import Progress, Runner
from jungle_eval.stats.intervals import t_half_width

# A judge's threshold is the lowest of these above which rollouts confirm this share of the cost.
THRESHOLDS = (0.03, 0.04, 0.06, 0.1)
CONFIRMED_SHARE = 0.8
# For the same time, many moves with few rollouts each give a narrower interval than the reverse.
ROLLOUTS = 6
# No report has this seed by chance, so a user's games are not those of the check.
_SEED = 2**61 + 1
_CHUNK_GAMES = 32
_EVERY_DECISION = 10**9


class Gap(NamedTuple):
    """What an agent lost by play against the judge, and what the judge charged it for that."""

    games: int
    lost_by_play: Interval
    cost: Interval

    @property
    def size(self) -> float:
        return self.cost[0] - self.lost_by_play[0]


class Confirmation(NamedTuple):
    """The mean cost of the moves above a threshold: as the judge claims it, and by rollouts."""

    threshold: float
    moves: int
    claimed: float
    by_rollouts: Interval

    @property
    def share(self) -> float:
        return self.by_rollouts[0] / self.claimed if self.moves else 0.0

    @property
    def is_convincing(self) -> bool:
        """Whether enough is confirmed, with a confidence interval above half of the claim."""
        return self.share >= CONFIRMED_SHARE and (self.by_rollouts[1] or 0) > self.claimed / 2


class Measurement(NamedTuple):
    gaps: dict[str, Gap]
    confirmation: Confirmation

    @property
    def error(self) -> float:
        return max(abs(gap.size) for gap in self.gaps.values())


@dataclass(frozen=True)
class JudgeCheck:
    """Plays agents against a judge in one game. The results do not depend on `threads`."""

    judge: AgentLike
    game: Game
    threads: int = 1
    seed: int = _SEED

    def measure(self, policy: AgentLike, games: int, advance: Advance) -> Measurement:
        """Find the error and the threshold, with the bots and a policy network as the agents."""
        # `mcts` is slow, and the judge itself loses nothing, which takes few games to show.
        agents: Mapping[str, tuple[AgentLike, int]] = {
            "greedy": ("greedy", games),
            "heuristic": ("heuristic", games),
            "mcts": ("mcts", games // 2),
            "policy": (policy, games),
            "itself": (self.judge, games // 8),
        }
        stage, gaps = f"measuring with {self.game.players} players", {}
        total = 1.5 * sum(count for _, count in agents.values())  # A third goes on rollouts.
        for name, (agent, count) in agents.items():
            gaps[name] = self.gap(agent, count, advancing(advance, stage, count / total))
        costs = [
            self.rolled_out_mistakes(agent, games // 4, progress=advancing(advance, stage, 1 / 6))
            for agent in ("heuristic", policy)
        ]
        found = [confirmation(np.vstack(costs), threshold) for threshold in THRESHOLDS]
        enough = (one for one in found if one.is_convincing)
        return Measurement(gaps, next(enough, found[-1]))

    def gap(self, agent: AgentLike, games: int, progress: Progress | None = None) -> Gap:
        """Measure an agent's regret and its actual loss against the judge, in the same games."""
        _, tally = self._play(agent, games, 0, progress)
        equal_share, (score, low, high) = 1 / self.game.players, tally.score()
        if agent is self.judge:
            score = low = high = equal_share
        assert low is not None and high is not None
        lost = equal_share - score, equal_share - high, equal_share - low
        return Gap(tally.games, lost, tally.lost())

    def rolled_out_mistakes(
        self,
        agent: AgentLike,
        moves: int,
        threshold: float = THRESHOLDS[0],
        progress: Progress | None = None,
    ) -> np.ndarray:
        """Roll out an agent's first moves above a threshold, in at most as many games.

        Each row has a move's cost as the judge claims it, and then by its rollouts.
        """
        job, tally = self._play(agent, moves, _EVERY_DECISION)
        mistakes = [one for one in tally.costliest if -one.gain > threshold]
        first = sorted(mistakes, key=lambda one: (one.game, one.struct))[:moves]
        runner = Runner(threads=self.threads, progress=progress)
        checks = RolloutJob(job.judge, first, ROLLOUTS, self.seed).costs(runner)
        costs = [(-one.gain, check[0]) for one, check in zip(first, checks, strict=True)]
        return np.reshape(costs, (-1, 2))

    def _play(
        self, agent: AgentLike, games: int, top: int, progress: Progress | None = None
    ) -> tuple[PlayedGamesJob, CostTally]:
        games = max(games, 2 * self.game.players)  # Two blocks are the fewest for an interval.
        plan = match_plan(agent, self.judge, self.game, games, self.seed)
        job = PlayedGamesJob(replace(plan, chunk_games=_CHUNK_GAMES), self.judge, top, None)
        return job, count_costs(Runner(threads=self.threads, progress=progress), job)


def confirmation(costs: np.ndarray, threshold: float) -> Confirmation:
    """Average the rows of `rolled_out_mistakes` that are above a threshold."""
    claimed, found = costs[costs[:, 0] > threshold].T
    if len(found) < 2:
        return Confirmation(threshold, 0, 0.0, (0.0, None, None))
    mean = float(found.mean())
    half = float(t_half_width(np.var(found - claimed, ddof=1) / len(found), len(found) - 1))
    interval = mean, mean - half, mean + half
    return Confirmation(threshold, len(found), float(claimed.mean()), interval)


def in_points(interval: Sequence[float | None]) -> str:
    """Format a mean and its confidence interval in points of win probability."""
    mean, low, high = (f"{100 * (value or 0):z.1f}" for value in interval)
    return mean if low == high else f"{mean} ({low} to {high})"
