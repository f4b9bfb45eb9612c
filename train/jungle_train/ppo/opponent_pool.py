"""The opponent called `self`: past versions of the learner."""

from collections.abc import Callable

import numpy as np
import torch

from jungle_agents.networks.policy import PolicyAgent
from jungle_agents.networks.weights_file import Layers
from jungle_env import Game
from jungle_train.runs.checkpoints import Tensors


class OpponentPool:
    """Holds the snapshots. All `self` seats of a group play the same one, as one batch."""

    def __init__(self, size: int, make_agent: Callable[[Game, int], PolicyAgent]) -> None:
        self._size, self._make_agent = size, make_agent
        self.policies: list[Layers] = []
        self._seated: list[PolicyAgent] = []

    def seat(self, game: Game, seed: int) -> PolicyAgent:
        """Make an agent, which plays a snapshot once `resample` has been called."""
        self._seated.append(self._make_agent(game, seed))
        return self._seated[-1]

    def add(self, layers: Layers) -> None:
        self.policies = [*self.policies, layers][-self._size :]

    def resample(self, rng: np.random.Generator) -> None:
        """Give each seated agent a policy, drawn at random."""
        for agent in self._seated:
            agent.set_layers(self.policies[rng.integers(len(self.policies))])

    def tensors(self) -> Tensors:
        return {
            f"pool/{at}/{layer}/{part}": torch.as_tensor(array)
            for at, layers in enumerate(self.policies)
            for layer, arrays in enumerate(layers)
            for part, array in zip(("weight", "bias"), arrays, strict=True)
        }

    def restore(self, tensors: Tensors, like: Layers) -> None:
        def array(name: str, model: np.ndarray) -> np.ndarray:
            return tensors[name].numpy().reshape(model.shape)

        self.policies = [
            [
                (array(f"pool/{at}/{layer}/weight", weight), array(f"pool/{at}/{layer}/bias", bias))
                for layer, (weight, bias) in enumerate(like)
            ]
            for at in range(self._size)
            if f"pool/{at}/0/weight" in tensors
        ]
