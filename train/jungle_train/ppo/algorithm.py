"""PPO that learns from every seat and uses several cores.

The whole loop is in this file: `updates` plays a rollout and trains on it. `MaskablePPO` supplies
only the policy, the hyperparameters with their schedules, and the seeding. Its `learn`, its env
and its rollout buffer are not used.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from torch import Tensor, nn

from jungle_env import Game, Positions
from jungle_env.envs import spaces
from jungle_env.runtime.threads import in_slices
from jungle_train.ppo.first_layers import UserNetwork
from jungle_train.ppo.games import TrainingGames
from jungle_train.ppo.network import MaskedPolicy
from jungle_train.ppo.rollouts import Rollout, collect_rollout
from jungle_train.ppo.teacher import Teacher
from jungle_train.runs.devices import can_fuse
from jungle_train.runs.muon import Muon

Item = TypeVar("Item")
Result = TypeVar("Result")
# Computes one term of a minibatch's loss, and what that adds to the metrics.
Term = Callable[[], tuple[Tensor, Tensor]]

# Work is cut into pieces of a fixed size, so that the result does not depend on the threads.
PIECE = 1024
_METRICS = ("policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction")


class EverySeatPPO(MaskablePPO):
    """Trains in the environments `games`, which have the observations and actions of `game`.

    Each thread takes whole pieces of a minibatch. On a network this small, that scales far better
    than PyTorch's way of parallelising each operation.
    """

    policy: MaskedPolicy

    def __init__(
        self,
        game: Game,
        games: list[TrainingGames],
        muon: bool,
        threads: int,
        warm_up: int,
        weight_decay: float,
        teacher: Teacher | None,
        **options: Any,
    ) -> None:
        super().__init__(MaskedPolicy, None, _init_setup_model=False, **options)  # type: ignore[arg-type]
        self.observation_space = spaces.observation_box(game, "float32")
        self.action_space, self.n_envs = spaces.action_space(game), 0
        torch.set_num_threads(2)  # Fixed, as the orthogonal initialisation rounds differently on 1.
        self._setup_model()
        self.set_logger(Logger(None, []))
        self._games, self._warm_up, self._threads = games, warm_up, threads
        self._teacher = teacher
        # A user's module may keep state, as batch normalisation does.
        self._is_ours = not isinstance(self.policy.features_extractor, UserNetwork)
        self._in_pieces = self._is_ours and self.device.type == "cpu"
        # Fused Adam walks raw memory, and a user's parameters may have any strides.
        adam: dict[str, Any] = {"eps": 1e-5, "fused": self._is_ours and can_fuse(self.device)}
        matrices = self.policy.hidden_matrices() if muon else []
        self.policy.optimizer = Muon(
            self.policy.parameters(), matrices, self._map, weight_decay, **adam
        )

    def updates(self, done: int, total: int, seed: int) -> Iterator[dict[str, float]]:
        """Learn from step `done` to step `total`, and yield the metrics after each update."""
        self.set_random_seed(seed)
        self._rng = np.random.default_rng(seed)
        for games in self._games:
            games.start(int(self._rng.integers(2**63)))
        self.num_timesteps = done
        torch.set_num_threads(1 if self._in_pieces else self._threads)
        while self.num_timesteps < total:
            self._collect_rollout()
            self._update_current_progress_remaining(self.num_timesteps, total)
            self.train()
            yield self.logger.name_to_value

    def _collect_rollout(self) -> None:
        self.policy.set_training_mode(False)
        play = partial(
            collect_rollout,
            self.policy,
            steps=self.n_steps,
            gamma=self.gamma,
            gae_lambda=self.gae_lambda,
        )
        for games in self._games:
            games.positions = [] if self._teacher else None
        # An outside agent may not be safe on threads.
        compiled = all(agent.is_compiled for agent in self._games[0].seating.agents)
        parts = self._map(play, self._games) if compiled else list(map(play, self._games))
        self._rollout = Rollout(*map(torch.cat, zip(*parts, strict=True)))
        self.num_timesteps += len(self._rollout.actions)
        if self._teacher:
            groups = [Positions.concatenate(games.positions or []) for games in self._games]
            self.logger.record("train/teacher_cost", self._teacher.label(self._rollout, groups))

    def train(self) -> None:
        policy, rollout = self.policy, self._rollout
        policy.set_training_mode(True)
        self._update_learning_rate(policy.optimizer)
        self._record_rollout()
        advantages = rollout.advantages
        advantages.sub_(advantages.mean()).div_(advantages.std(correction=0) + 1e-8)
        self._is_warm = self.num_timesteps > self._warm_up
        chosen = policy.parameters() if self._is_warm else policy.critic_parameters()
        parameters = [parameter for parameter in chosen if parameter.requires_grad]
        metrics = [
            self._gradient_step(rows, parameters)
            for _ in range(self.n_epochs)
            for rows in self._minibatches()
        ]
        for name, value in zip(_METRICS, torch.stack(metrics).mean(0).tolist(), strict=True):
            self.logger.record(f"train/{name}", value)

    def _minibatches(self) -> list[Tensor]:
        order = torch.from_numpy(self._rng.permutation(len(self._rollout.actions)))
        parts = list(order.split(self.batch_size))
        if len(parts[-1]) == 1 and not self._is_ours:  # Batch normalisation needs two rows.
            parts[-2:] = [torch.cat(parts[-2:])]
        return parts

    def _gradient_step(self, rows: Tensor, parameters: list[nn.Parameter]) -> Tensor:
        differentiate = self._backward_in_pieces if self._in_pieces else self._backward
        metrics = differentiate(self._terms(rows), parameters)
        nn.utils.clip_grad_norm_(parameters, self.max_grad_norm)
        self.policy.optimizer.step()
        return metrics

    def _terms(self, rows: Tensor) -> list[Term]:
        """Split the loss of a minibatch, and of the labels that are learned with it, in pieces."""
        size, terms = PIECE if self._in_pieces else sys.maxsize, list[Term]()
        if self._teacher and self._teacher.reuse and self._is_warm:
            labels = self._teacher.sample(len(rows) * self._teacher.reuse, self._rng)
            terms += [
                partial(self._teacher_loss, piece, len(labels)) for piece in labels.split(size)
            ]
        return terms + [partial(self._loss, piece, len(rows)) for piece in rows.split(size)]

    def _backward(self, terms: list[Term], parameters: list[nn.Parameter]) -> Tensor:
        """Call `backward`, as hooks, checkpointing and unused parameters require."""
        self.policy.optimizer.zero_grad()
        for term in terms:
            loss, metrics = term()
            loss.backward(inputs=None if self._is_warm else parameters)
        return metrics

    def _backward_in_pieces(self, terms: list[Term], parameters: list[nn.Parameter]) -> Tensor:
        def differentiate(term: Term) -> tuple[Tensor, ...]:
            loss, metrics = term()
            return metrics, *torch.autograd.grad(loss, parameters, materialize_grads=True)

        pieces = self._map(differentiate, terms)
        metrics, *gradients = (sum(rest, first) for first, *rest in zip(*pieces, strict=True))
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.grad = gradient.contiguous()
        return metrics

    def _teacher_loss(self, rows: Tensor, minibatch: int) -> tuple[Tensor, Tensor]:
        assert self._teacher is not None
        return self._teacher.loss(self.policy, rows) / minibatch, torch.zeros(len(_METRICS))

    def _loss(self, rows: Tensor, minibatch: int) -> tuple[Tensor, Tensor]:
        """Return what these rows add to their minibatch's loss and to its metrics."""
        batch = self._rollout.rows(rows)
        log_probs, values = self.policy.outputs(batch.observations, batch.masks)
        actions, old_log_probs, advantages, returns, weights = (
            x.to(self.device) for x in batch[2:]
        )
        log_ratio = log_probs.gather(1, actions) - old_log_probs
        ratio, clip = log_ratio.exp(), self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        clipped = ratio.clamp(1 - clip, 1 + clip)
        policy_loss = -torch.minimum(advantages * ratio, advantages * clipped).sum()
        value_loss = ((values - returns).square() * weights).sum()
        # `softmax`, because `exp` of a masked logit is many times slower.
        entropy_loss = (log_probs.softmax(1) * log_probs).sum()
        loss = policy_loss + self.vf_coef * value_loss + self.ent_coef * entropy_loss
        with torch.no_grad():
            changes = (ratio - 1 - log_ratio).sum(), (clipped != ratio).sum()
            metrics = torch.stack([policy_loss, value_loss, entropy_loss, *changes])
        return loss / minibatch, metrics / minibatch

    def _record_rollout(self) -> None:
        rollout = self._rollout
        spread = rollout.returns[:, 0].var(correction=0)
        unexplained = rollout.advantages.var(correction=0) / (spread + 1e-12)
        self.logger.record("train/explained_variance", 1 - unexplained.item())
        if returns := [value for games in self._games for value in games.finished_returns]:
            self.logger.record("train/return", np.mean(returns))
        for games in self._games:
            games.finished_returns.clear()

    def _map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        results: dict[int, Result] = {}

        def work_on(part: slice) -> None:
            if self._in_pieces and torch.get_num_threads() > 1:
                torch.set_num_threads(1)  # Each thread has a setting of its own.
            results.update((index, work(items[index])) for index in range(part.start, part.stop))

        in_slices(work_on, len(items), self._threads if self._in_pieces else 1, 1)
        return [results[index] for index in range(len(items))]
