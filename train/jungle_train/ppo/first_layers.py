"""The features extractor that PPO's policy and critic share: ours, or the user's module."""

import numpy as np
import torch
from gymnasium.spaces import Box
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from jungle_agents.networks.policy import FeaturePolicyAgent, PolicyAgent
from jungle_agents.networks.policy_features import policy_features
from jungle_agents.networks.weights_file import Layers
from jungle_env import Game
from jungle_env.layout import MAX_PLAYERS
from jungle_train.runs.layers import to_numpy
from jungle_train.runs.sparse_layer import sparse_product

_STARS_PER_UNIT = 4
# About one over the root of the number of features that are on.
_FEATURE_SCALE = 0.15


class FirstLayer(BaseFeaturesExtractor):
    kind: str
    """The kind of weights file that the policy is saved as."""
    agent_class: type[PolicyAgent]

    def layers(self) -> Layers:
        """Export this part for a weights file, with inputs for all four seats."""
        return []

    def set_layers(self, layers: Layers) -> None:
        """Load what `layers` exported."""


class FeatureLayer(FirstLayer):
    """A ReLU layer on the derived features of the first `players` seats."""

    kind, agent_class = "feature-policy", FeaturePolicyAgent

    def __init__(self, space: Box, game: Game, players: int, width: int) -> None:
        super().__init__(space, width)
        self._features, self._players = policy_features(game), players
        self.weight = nn.Parameter(
            torch.randn(self._features.size(players), width) * _FEATURE_SCALE
        )
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, observations: Tensor) -> Tensor:
        entries = np.ascontiguousarray(observations.cpu(), np.int8)
        inputs = self._features.of(entries, self._players)
        return sparse_product(inputs, self.weight).add_(self.bias).relu_()

    def layers(self) -> Layers:
        empty_seats = self._features.size() - len(self.weight)
        return [(np.pad(to_numpy(self.weight), ((0, empty_seats), (0, 0))), to_numpy(self.bias))]

    def set_layers(self, layers: Layers) -> None:
        ((weight, bias),) = layers
        self.load_state_dict(_tensors(weight=weight[: len(self.weight)], bias=bias))


class ObservationLayer(FirstLayer):
    """A ReLU layer on the observation itself, without the sheets of seats that are never taken."""

    kind, agent_class = "policy", PolicyAgent
    used: Tensor
    scales: Tensor

    def __init__(self, space: Box, game: Game, players: int, width: int) -> None:
        super().__init__(space, width)
        names, self._entries = game.observation_names, len(game.observation_names)
        empty_sheets = tuple(f"sheet:{seat}:" for seat in range(players, MAX_PLAYERS))
        used = [entry for entry, name in enumerate(names) if not name.startswith(empty_sheets)]
        scales = [1 / _STARS_PER_UNIT if names[at].startswith("stars") else 1.0 for at in used]
        self.register_buffer("used", torch.tensor(used), persistent=False)
        self.register_buffer("scales", torch.tensor(scales), persistent=False)
        self.linear = nn.Linear(len(used), width)

    def forward(self, observations: Tensor) -> Tensor:
        inputs = observations.to(self.used.device).index_select(1, self.used).float()
        weight = self.linear.weight * self.scales
        return nn.functional.linear(inputs, weight, self.linear.bias).relu_()

    def layers(self) -> Layers:
        weight = np.zeros((self._entries, self.features_dim), np.float32)
        weight[to_numpy(self.used)] = to_numpy(self.linear.weight * self.scales).T
        return [(weight, to_numpy(self.linear.bias))]

    def set_layers(self, layers: Layers) -> None:
        ((weight, bias),) = layers
        unscaled = weight[to_numpy(self.used)].T / to_numpy(self.scales)
        self.linear.load_state_dict(_tensors(weight=unscaled, bias=bias))


class UserNetwork(FirstLayer):
    kind = "module"
    anchor: Tensor

    def __init__(self, space: Box, module: nn.Module, width: int) -> None:
        super().__init__(space, width)
        self.module = module
        # It follows the network to its device, even if the module has no parameters.
        self.register_buffer("anchor", torch.zeros(0), persistent=False)

    def forward(self, observations: Tensor) -> Tensor:
        # A copy, since the module may change its input in place.
        return self.module(observations.to(self.anchor, copy=True))


def _tensors(**arrays: np.ndarray) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
