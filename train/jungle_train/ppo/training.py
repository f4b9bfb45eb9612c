"""Masked PPO against a mix of opponents."""

from collections.abc import Callable

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from jungle_agents.policy import PolicyAgent
from jungle_agents.weights_file import Layers
from jungle_env import Game, JungleError
from jungle_env.errors import whole_number
from jungle_env.stepping.settings import parse_reward
from jungle_train.ppo.network import FirstLayer, MaskedPolicy, input_scales
from jungle_train.ppo.settings import PpoSettings
from jungle_train.ppo.snapshots import SnapshotPool
from jungle_train.ppo.vec_env import VersusVecEnv
from jungle_train.runs import checkpoints, checks
from jungle_train.runs.devices import can_fuse, checked_device
from jungle_train.runs.final_scores import show_final_scores
from jungle_train.runs.run import decayed, open_run, seed_for
from jungle_train.runs.settings import flag

SELF = "self"


def train(settings: PpoSettings) -> None:
    games = checks.check_run_settings(settings)
    learner = PpoLearner(settings, games)
    opponents = [name for name in settings.opponents if not _is_self(name)]
    with open_run(settings, "ppo", games, learner, settings.steps, "steps", opponents) as run:
        with run.watching():
            learner.learn(run.done, run.report)
        show_final_scores(run, opponents)


class PpoLearner:
    kind = "policy"

    def __init__(self, settings: PpoSettings, games: list[Game]) -> None:
        _check(settings)
        self._settings = settings
        self._pool = SnapshotPool(settings.pool_size)
        self.env = VersusVecEnv(
            num_envs=settings.envs,
            opponents=[self._pool.seat if _is_self(name) else name for name in settings.opponents],
            players=settings.players,
            layout=games[0].layout,
            reward=parse_reward(settings.reward),
        )
        device = checked_device(settings.device, settings.bfloat16)
        self.model = MaskablePPO(
            MaskedPolicy,
            self.env,
            learning_rate=self._learning_rate,
            n_steps=settings.rollout_steps,
            batch_size=settings.minibatch,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.entropy_bonus,
            stats_window_size=1000,
            policy_kwargs={
                "features_extractor_class": FirstLayer,
                "features_extractor_kwargs": {
                    "scales": input_scales(games),
                    "width": settings.hidden[0],
                },
                "net_arch": list(settings.hidden[1:]),
                "half_precision": settings.bfloat16,
                "activation_fn": torch.nn.ReLU,
                "optimizer_kwargs": {"eps": 1e-5, "fused": can_fuse(device)},
            },
            seed=seed_for(settings, "network"),
            device=device,
        )
        self.model.set_logger(Logger(None, []))

    def learn(self, done: int, report: Callable[[int, dict[str, float]], None]) -> None:
        """Go on after `done` steps, and report after each update."""
        # A resumed run must not meet the games of its start again.
        seed = seed_for(self._settings, f"training from step {done}")
        self.model.set_random_seed(seed)
        self._generator = np.random.default_rng(seed)
        if not self._pool.snapshots:
            self._pool.add(self.layers())
        self._pool.deal(self._generator)

        def after_update() -> None:
            self._refresh_pool()
            report(self.model.num_timesteps, self._measures())

        self.model.num_timesteps = done
        self.model.learn(
            self._settings.steps - done,
            AfterEachUpdate(after_update),
            log_interval=None,  # type: ignore[arg-type]
            reset_num_timesteps=False,
        )

    def layers(self) -> Layers:
        assert isinstance(self.model.policy, MaskedPolicy)
        return self.model.policy.layers()

    def agent(self, game: Game) -> PolicyAgent:
        return PolicyAgent(self.layers(), game, 0)

    def tensors(self) -> checkpoints.Tensors:
        policy = self.model.policy
        return checkpoints.learner_tensors(policy, policy.optimizer) | self._pool.tensors()

    def restore(self, tensors: checkpoints.Tensors) -> None:
        checkpoints.restore_learner(self.model.policy, self.model.policy.optimizer, tensors)
        try:
            self._pool.restore(tensors, self.layers())
        except (KeyError, ValueError) as error:
            raise JungleError(f"{checkpoints.FILE} has a damaged opponent pool: {error}") from None

    def _learning_rate(self, remaining: float) -> float:
        settings = self._settings
        # Counted from before the rollout, or the last update would have a rate of zero.
        remaining += settings.envs * settings.rollout_steps / settings.steps
        return decayed(settings.learning_rate, settings.decay, remaining)

    def _refresh_pool(self) -> None:
        settings = self._settings
        if any(map(_is_self, settings.opponents)):
            rollout = settings.envs * settings.rollout_steps
            if self.model.num_timesteps % settings.snapshot_steps < rollout:
                self._pool.add(self.layers())
            self._pool.deal(self._generator)

    def _measures(self) -> dict[str, float]:
        measures = {name: float(value) for name, value in self.model.logger.name_to_value.items()}
        if episodes := self.model.ep_info_buffer:
            measures["train/return"] = float(np.mean([episode["r"] for episode in episodes]))
        return {name: float(f"{value:.5g}") for name, value in measures.items()}


class AfterEachUpdate(BaseCallback):
    """Stable-Baselines3 has no hook there, but a rollout or the end follows every update."""

    def __init__(self, action: Callable[[], None]) -> None:
        super().__init__()
        self._action = action

    def _on_rollout_start(self) -> None:
        if self.n_calls:
            self._action()

    _on_training_end = _on_rollout_start

    def _on_step(self) -> bool:
        return True


def _is_self(opponent: str) -> bool:
    return opponent.strip().lower() == SELF


def _check(settings: PpoSettings) -> None:
    for name in ("steps", "envs", "rollout_steps", "epochs", "pool_size", "snapshot_steps"):
        whole_number(flag(name), getattr(settings, name), 1)
    whole_number("--minibatch", settings.minibatch, 2)
    if settings.envs * settings.rollout_steps % settings.minibatch == 1:
        raise JungleError("--minibatch leaves a last batch of one step, which PPO cannot normalise")
    checks.check_fractions(
        settings, "learning_rate", "decay", "gamma", "gae_lambda", "clip_range", "entropy_bonus"
    )
    checks.check_hidden(settings.hidden)
