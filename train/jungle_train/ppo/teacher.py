"""Learning from a judge's cost of every action, on the learner's own positions, as in DAgger."""

import numpy as np
import torch
from torch import Tensor

from jungle_agents.judges.chances import costs_of, load_judge, win_chances
from jungle_agents.loading.built_in import most_players_first
from jungle_env import Game, JungleError, Positions
from jungle_train.ppo.network import MaskedPolicy
from jungle_train.ppo.rollouts import Rollout
from jungle_train.ppo.settings import PpoSettings

# The target policy is softmax(-cost / temperature), so moves that cost about the same share it.
_TEMPERATURE = 0.015
# Cross-entropy alone cares no more about a blunder than about a slip.
_EXPECTED_COST_WEIGHT = 50
_MOST_LABELS = 500_000


class Teacher:
    """Labels positions with their action costs, and keeps the latest in a replay buffer."""

    def __init__(self, settings: PpoSettings, games: list[Game]) -> None:
        try:
            self._judges = {
                game.players: load_judge(settings.teacher, game)
                for game in most_players_first(games)
            }
        except JungleError as error:
            raise JungleError(f"--teacher: {error}") from None
        self._threads, self._weight = settings.threads, settings.teacher_weight
        self.reuse = settings.teacher_reuse if settings.teacher_signal == "all" else 0
        """How often each label is learned from. With 0, the cost taken is the reward."""
        rows = max(_MOST_LABELS, settings.envs * settings.rollout_steps)
        self._observations = np.zeros((rows, len(games[0].observation_names)), np.int8)
        self._costs = np.zeros((rows, len(games[0].action_names)), np.float16)
        self._added = 0

    def label(self, rollout: Rollout, groups: list[Positions]) -> float:
        """Label a rollout, whose rows are these positions. Return its actions' mean cost."""
        judged = [(positions, self._judges[positions.game.players]) for positions in groups]
        costs = costs_of(np.vstack([win_chances(*one, threads=self._threads) for one in judged]))
        taken = torch.from_numpy(costs).gather(1, rollout.actions).float()
        if self.reuse:
            rows = (self._added + np.arange(len(costs))) % len(self._costs)
            self._observations[rows], self._costs[rows] = rollout.observations, costs
            self._added += len(rows)
        else:
            # A cost already counts the rest of the game, so it is the return, with no bootstrap.
            values, returns = rollout.returns[:, :1] - rollout.advantages, -self._weight * taken
            rollout.advantages[:], rollout.returns[:, :1] = returns - values, returns
            rollout.returns[:, 1:] = 0
        return taken.mean().item()

    def sample(self, count: int, rng: np.random.Generator) -> Tensor:
        """Draw rows of the replay buffer."""
        return torch.from_numpy(rng.integers(min(self._added, len(self._costs)), size=count))

    def loss(self, policy: MaskedPolicy, rows: Tensor) -> Tensor:
        """Sum the cross-entropy to the target policy, and the policy's expected cost."""
        observations, costs = (
            torch.from_numpy(column.take(rows.numpy(), 0))
            for column in (self._observations, self._costs)
        )
        is_legal = ~costs.isnan()
        log_probs = policy.log_probs(observations, is_legal)
        costs, is_legal = costs.to(log_probs).nan_to_num(), is_legal.to(log_probs.device)
        target = (-costs / _TEMPERATURE).masked_fill(~is_legal, -torch.inf).softmax(1)
        expected_cost = (log_probs.softmax(1) * costs).sum()
        return self._weight * (_EXPECTED_COST_WEIGHT * expected_cost - (target * log_probs).sum())
