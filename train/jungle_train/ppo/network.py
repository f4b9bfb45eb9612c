"""PPO's network, and its translation into a weights file."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from jungle_agents.weights_file import Layers
from jungle_env import Game
from jungle_env.kernels.schema import Array
from jungle_env.layout import MAX_PLAYERS
from jungle_train.runs.devices import precision
from jungle_train.runs.layers import to_layer, to_numpy

_ILLEGAL_LOGIT = -1e8
_STARS_PER_UNIT = 4


def input_scales(games: list[Game]) -> Array:
    """What each entry of an observation is multiplied by: 0 for a seat that is never taken."""
    empty_seats = range(max(game.players for game in games), MAX_PLAYERS)
    unused = tuple(f"sheet:{seat}:" for seat in empty_seats)
    return np.array(
        [
            0 if name.startswith(unused) else 1 / _STARS_PER_UNIT if name.startswith("stars") else 1
            for name in games[0].observation_names
        ],
        np.float32,
    )


class FirstLayer(BaseFeaturesExtractor):
    """The widest and costliest layer, so the policy and the value share it."""

    used: Tensor
    scales: Tensor

    def __init__(self, space: Box, scales: Array, width: int) -> None:
        super().__init__(space, width)
        self.entries = len(scales)
        self.register_buffer("used", torch.as_tensor(np.flatnonzero(scales)), persistent=False)
        self.register_buffer("scales", torch.as_tensor(scales[scales != 0]), persistent=False)
        self.linear = nn.Linear(len(self.used), width)

    def forward(self, observations: Tensor) -> Tensor:
        inputs = observations.index_select(1, self.used).float()
        weight = self.linear.weight * self.scales
        return nn.functional.linear(inputs, weight, self.linear.bias).relu_()


class MaskedPolicy(MaskableActorCriticPolicy):
    """The stock policy, without the distribution objects that take up half of its time."""

    features_extractor: FirstLayer

    def __init__(self, *arguments: Any, half_precision: bool, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.half_precision = half_precision

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._outputs(obs, action_masks)
        if deterministic:
            actions = log_chances.argmax(1)
        else:
            # Inverting the running total is several times faster than torch.multinomial.
            totals = log_chances.exp().cumsum(1)
            mark = (1 - torch.rand_like(values)) * totals[:, -1:]
            actions = (totals < mark).sum(1)
        return actions, values, log_chances.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_chances, values = self._outputs(obs, action_masks)
        entropy = -(log_chances.softmax(1) * log_chances).sum(1)
        return values, log_chances.gather(1, actions[:, None])[:, 0], entropy

    def layers(self) -> Layers:
        """The policy alone, taking whole observations."""
        first = self.features_extractor
        weight = np.zeros((first.entries, first.features_dim), np.float32)
        weight[first.used.cpu()] = to_numpy(first.linear.weight * first.scales).T
        rest = [part for part in self.mlp_extractor.policy_net if isinstance(part, nn.Linear)]
        return [(weight, to_numpy(first.linear.bias)), *map(to_layer, [*rest, self.action_net])]

    def _outputs(self, observations: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        with precision(self.device, self.half_precision):
            for_policy, for_value = self.mlp_extractor(self.features_extractor(observations))
        logits = self.action_net(for_policy.float())
        if masks is not None:
            logits = logits + (1 - torch.as_tensor(masks).to(logits)) * _ILLEGAL_LOGIT
        return logits.log_softmax(1), self.value_net(for_value.float())
