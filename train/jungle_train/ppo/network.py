"""PPO's network, and its translation from and to a weights file."""

import math
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from jungle_agents.networks.weights_file import Layers
from jungle_train.ppo.first_layers import FirstLayer, UserNetwork
from jungle_train.runs.devices import precision
from jungle_train.runs.layers import to_layer

_ILLEGAL_LOGIT = -1e8


class MaskedPolicy(MaskableActorCriticPolicy):
    """A masked policy whose critic values `value_seats` seats, counted from the mover's."""

    features_extractor: FirstLayer

    def __init__(self, *arguments: Any, value_seats: int, bfloat16: bool, **options: Any) -> None:
        # The stock initialisation would overwrite that of a user's module.
        options.update(ortho_init=False, activation_fn=nn.ReLU)
        super().__init__(*arguments, **options)
        self._half_precision = bfloat16
        self.value_net = nn.Linear(self.value_net.in_features, value_seats)
        gains = {self.mlp_extractor: math.sqrt(2), self.action_net: 0.01, self.value_net: 1.0}
        if not isinstance(self.features_extractor, UserNetwork):
            gains[self.features_extractor] = math.sqrt(2)
        for part, gain in gains.items():
            for module in part.modules():
                self.init_weights(module, gain)

    def outputs(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Return log probabilities and values. Distribution objects would double the time."""
        with precision(self.device, self._half_precision):
            for_policy, for_value = self.mlp_extractor(self.features_extractor(observations))
        return self._masked_log_probs(for_policy, masks), self.value_net(for_value.float())

    def log_probs(self, observations: Tensor, masks: Tensor) -> Tensor:
        """Return the log probabilities alone, without running the critic."""
        with precision(self.device, self._half_precision):
            for_policy = self.mlp_extractor.forward_actor(self.features_extractor(observations))
        return self._masked_log_probs(for_policy, masks)

    def _masked_log_probs(self, for_policy: Tensor, masks: Tensor) -> Tensor:
        logits = self.action_net(for_policy.float())
        return logits.masked_fill(masks.to(self.device) == 0, _ILLEGAL_LOGIT).log_softmax(1)

    def critic_parameters(self) -> list[nn.Parameter]:
        """List the parameters that only the critic uses."""
        return [*self.mlp_extractor.value_net.parameters(), *self.value_net.parameters()]

    def hidden_matrices(self) -> list[nn.Parameter]:
        hidden = *self.features_extractor.parameters(), *self.mlp_extractor.parameters()
        return [parameter for parameter in hidden if parameter.ndim == 2]

    def layers(self) -> Layers:
        """Export the policy's layers, without the critic."""
        return [*self.features_extractor.layers(), *map(to_layer, self._later_layers())]

    def set_layers(self, layers: Layers) -> None:
        later = self._later_layers()
        self.features_extractor.set_layers(layers[: -len(later)])
        for linear, (weight, bias) in zip(later, layers[-len(later) :], strict=True):
            linear.load_state_dict({"weight": torch.tensor(weight.T), "bias": torch.tensor(bias)})

    def _later_layers(self) -> list[nn.Linear]:
        parts = *self.mlp_extractor.policy_net, self.action_net
        return [part for part in parts if isinstance(part, nn.Linear)]
