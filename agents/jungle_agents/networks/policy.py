"""An agent that plays by a policy network, without PyTorch."""

from typing import Self

import numpy as np

from jungle_agents.kernels.dense import SCRATCH
from jungle_agents.kernels.policies import Policy, choose_by_policy, play_on_by_policy
from jungle_agents.kernels.policy_features import COUNT, TERM
from jungle_agents.kernels.prize_features import PRIZE_FEATURES
from jungle_agents.networks.agent import NetworkAgent
from jungle_agents.networks.policy_features import policy_features
from jungle_agents.networks.weights_file import Layers, Weights, packed
from jungle_agents.scratch import scratch
from jungle_env import Game
from jungle_env.kernels.opponents import Seats
from jungle_env.kernels.schema import Array
from jungle_env.runtime.interrupts import in_short_calls

_NO_FEATURES = np.zeros(0, COUNT), np.zeros(0, TERM), np.zeros(0, PRIZE_FEATURES)


class PolicyAgent(NetworkAgent):
    """Plays by a ReLU network. One kernel picks the action, so `logits` is not needed."""

    games_worth_a_thread = 96
    _observation_type = np.int8

    def __init__(self, layers: Layers, game: Game, seed: int, *, sample: bool = False) -> None:
        super().__init__(game, seed, sample)
        self.set_layers(layers)

    @classmethod
    def from_weights(cls, weights: Weights, game: Game, seed: int, *, sample: bool = False) -> Self:
        return cls(weights.layers, game, seed, sample=sample)

    def set_layers(self, layers: Layers) -> None:
        """Play by this network from now on."""
        needed = len(self.game.observation_names), len(self.game.action_names)
        self._strips, self._sizes = packed(layers, *needed)

    def play_on(self, seats: Seats, indices: Array) -> None:
        seats = seats._replace(layouts=self._described(seats.layouts))
        names = self.game.observation_names, self.game.action_names
        policy, rows = self._policy(), [np.empty(len(each), np.int8) for each in names]
        in_short_calls(
            lambda part: play_on_by_policy(policy, seats, indices[part], *rows), len(indices), 512
        )

    def _choose(self, observations: Array, masks: Array, keys: Array) -> Array:
        actions = np.empty(len(keys), np.int64)
        choose_by_policy(self._policy(), observations, masks, keys, actions)
        return actions

    def _policy(self) -> Policy:
        memory = np.empty(self._sizes[0], np.int8), scratch("dense", SCRATCH)
        return Policy(self._strips, self._sizes, self._sample, *self._features(), *memory)

    def _features(self) -> tuple[Array, Array, Array]:
        return _NO_FEATURES


class FeaturePolicyAgent(PolicyAgent):
    """Plays by a network that reads the features of `policy_features.py`."""

    def set_layers(self, layers: Layers) -> None:
        needed = policy_features(self.game).size(), len(self.game.action_names)
        self._strips, self._sizes = packed(layers, *needed)

    def _features(self) -> tuple[Array, Array, Array]:
        features = policy_features(self.game)
        return features.counts, features.terms, features.prizes
