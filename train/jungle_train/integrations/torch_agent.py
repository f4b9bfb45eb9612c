"""Any PyTorch network as an agent."""

from collections.abc import Callable
from typing import Any

import numpy as np

from jungle_env import State
from jungle_env.errors import import_extra
from jungle_env.kernels.schema import Array

torch = import_extra("torch", "train")


class TorchAgent:
    """Plays the legal action that `network` rates highest.

    `network` maps a float32 CPU tensor of observations to a logit or a value for each action.
    """

    def __init__(self, network: Callable[[Any], Any]) -> None:
        self.network = network

    def act(self, state: State) -> int:
        mask = np.zeros((1, len(state.game.action_names)), np.int8)
        mask[0, state.legal_actions()] = 1
        return int(self.act_batch(state.observation()[None], mask)[0])

    def act_batch(self, observations: Array, masks: Array) -> Array:
        with torch.no_grad():
            ratings = self.network(torch.tensor(observations, dtype=torch.float32))
        # Made finite, so that a legal action rated minus infinity still beats an illegal one.
        return np.where(masks, ratings.nan_to_num().cpu().numpy(), -np.inf).argmax(axis=1)
