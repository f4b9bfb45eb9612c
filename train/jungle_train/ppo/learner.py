"""Putting PPO together from its settings: the network, the games and the opponents."""

import sys
from collections import Counter
from typing import Any

import numpy as np
import torch

from jungle_agents.kernels.dense import MAX_WIDTH
from jungle_agents.loading.built_in import most_players_first
from jungle_agents.loading.user_networks import make_network
from jungle_agents.networks.policy_features import policy_features
from jungle_agents.networks.user_networks import (
    ModuleAgent,
    module_tensors,
    restore_module,
)
from jungle_agents.networks.weights_file import CHECKPOINT_PREFIX, Layers
from jungle_env import Game, JungleError
from jungle_env.kernels.schema import Array
from jungle_env.layout import MAX_PLAYERS
from jungle_env.stepping.settings import parse_reward
from jungle_train.ppo.algorithm import PIECE, EverySeatPPO
from jungle_train.ppo.first_layers import FeatureLayer, FirstLayer, ObservationLayer, UserNetwork
from jungle_train.ppo.games import TrainingGames
from jungle_train.ppo.opponent_pool import OpponentPool
from jungle_train.ppo.settings import LEARNER, SELF, PpoSettings
from jungle_train.ppo.teacher import Teacher
from jungle_train.runs import checkpoints
from jungle_train.runs.devices import checked_device
from jungle_train.runs.run import Report, linear_decay
from jungle_train.runs.seeding import seed_for
from jungle_train.runs.start import Start, wrong_kind


class PpoLearner:
    def __init__(self, settings: PpoSettings, games: list[Game]) -> None:
        self._settings, self._game = settings, games[0]
        self._names = [name.strip().lower() for name in settings.opponents]
        self._pool = OpponentPool(settings.pool_size, self.agent)
        device = checked_device(settings.device, settings.bfloat16)
        # A rollout grows step by step, so one that can never fit must raise its MemoryError now.
        rollout_bytes = settings.envs * settings.rollout_steps * len(self._game.observation_names)
        np.empty(min(rollout_bytes, sys.maxsize), np.int8)
        self._games: list[TrainingGames] = []
        self.model = EverySeatPPO(
            self._game,
            self._games,
            muon=settings.optimizer == "muon",
            threads=settings.threads,
            warm_up=min(settings.warm_up, settings.steps // 2),
            weight_decay=settings.weight_decay,
            teacher=None if settings.teacher is None else Teacher(settings, games),
            learning_rate=self._learning_rate,
            n_steps=settings.rollout_steps,
            batch_size=settings.minibatch,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.entropy_bonus,
            vf_coef=settings.value_weight,
            policy_kwargs={
                **self._architecture(),
                "value_seats": MAX_PLAYERS if LEARNER in self._names else 1,
                "bfloat16": settings.bfloat16,
            },
            seed=seed_for(settings, "network"),
            device=device,
        )
        self._policy, self._first = self.model.policy, self.model.policy.features_extractor
        self.kind = self._first.kind
        self._games += self._make_games({game.players: game for game in games})

    def learn(self, done: int, report: Report) -> None:
        """Train from step `done` onwards, and report after each update."""
        # A resumed run must not meet the games of its start again.
        seed = seed_for(self._settings, f"training from step {done}")
        rng, model = np.random.default_rng(seed), self.model
        rollout = self._settings.envs * self._settings.rollout_steps

        def resample_pool(add_snapshot: bool) -> None:
            if SELF in self._names:
                if add_snapshot:
                    self._pool.add(self.layers())
                self._pool.resample(rng)

        resample_pool(not self._pool.policies)
        for metrics in model.updates(done, self._settings.steps, seed):
            resample_pool(model.num_timesteps % self._settings.snapshot_steps < rollout)
            rounded = {name: float(f"{value:.5g}") for name, value in metrics.items()}
            report(model.num_timesteps, rounded)

    def layers(self) -> Layers:
        return self._policy.layers()

    def module_tensors(self) -> dict[str, Array]:
        return module_tensors(self._first.module) if isinstance(self._first, UserNetwork) else {}

    def agent(self, game: Game, seed: int = 0) -> Any:
        if isinstance(self._first, UserNetwork):
            module, _ = make_network(str(self._settings.network), game)
            restore_module(module, self.module_tensors())
            return ModuleAgent(module, self.layers(), game, seed)
        return self._first.agent_class(self.layers(), game, seed)

    def tensors(self) -> checkpoints.Tensors:
        learner = checkpoints.learner_tensors(self._policy, self._policy.optimizer)
        return learner | self._pool.tensors()

    def restore(self, tensors: checkpoints.Tensors) -> None:
        checkpoints.restore_learner(self._policy, self._policy.optimizer, tensors)
        try:
            self._pool.restore(tensors, self.layers())
        except (KeyError, ValueError) as error:
            raise JungleError(f"the checkpoint has a damaged opponent pool: {error}") from None

    def start_from(self, start: Start) -> None:
        """Load the policy of `--init`, and its critic too if its checkpoint has one that fits."""
        header, layers, module = start.weights
        if header.kind != self.kind:
            raise JungleError(f"--init {wrong_kind(start.weights)}")
        theirs, ours = ([w.shape for w, _ in network] for network in (layers, self.layers()))
        if theirs != ours:
            raise JungleError(
                f"--init has layers of shapes {theirs}, but this run has {ours}; leave out --hidden"
            )
        if isinstance(self._first, UserNetwork):
            restore_module(self._first.module, module)
        self._policy.set_layers(layers)
        critic = {id(parameter) for parameter in self._policy.critic_parameters()}
        for name, parameter in self._policy.named_parameters():
            saved = start.checkpoint.get(CHECKPOINT_PREFIX + name)
            if id(parameter) in critic and saved is not None and saved.shape == parameter.shape:
                parameter.data.copy_(saved)

    def _architecture(self) -> dict[str, Any]:
        settings, game = self._settings, self._game
        shape: type[FirstLayer]
        if settings.network is not None:
            torch.manual_seed(seed_for(settings, "user's network"))
            module, width = make_network(settings.network, game)
            shape, options = UserNetwork, {"module": module, "width": width}
        else:
            if settings.features and policy_features(game).size() > MAX_WIDTH:
                raise JungleError(
                    "this layout has too many kinds of symbols or prizes; use --no-features"
                )
            # A network that is fine-tuned keeps what it knows of every seat.
            players = MAX_PLAYERS if settings.init else max(settings.players)
            shape = FeatureLayer if settings.features else ObservationLayer
            options = {"game": game, "players": players, "width": settings.hidden[0]}
        return {
            "features_extractor_class": shape,
            "features_extractor_kwargs": options,
            "net_arch": [] if settings.network else list(settings.hidden[1:]),
        }

    def _make_games(self, games: dict[int, Game]) -> list[TrainingGames]:
        """Share the envs among the numbers of players, in at least two groups for the threads."""
        settings, ours = self._settings, {LEARNER: None, SELF: self._pool.seat}
        opponents = [ours.get(name.strip().lower(), name) for name in settings.opponents]
        sizes = Counter(games[players] for players in np.resize(settings.players, settings.envs))
        largest = min(PIECE, -(-settings.envs // 2))
        reward = parse_reward(settings.reward)
        groups = {
            game: [
                TrainingGames(game, len(group), opponents, reward)
                for group in np.array_split(range(sizes[game]), -(-sizes[game] // largest))
            ]
            for game in most_players_first(sizes)
        }
        return [group for game in sizes for group in groups[game]]

    def _learning_rate(self, remaining: float) -> float:
        settings = self._settings
        # Counted from before the rollout, or the last update would have a rate of zero.
        remaining += settings.envs * settings.rollout_steps / settings.steps
        return linear_decay(settings.learning_rate, settings.decay, remaining)
