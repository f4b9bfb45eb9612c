"""The agent that plays for a Stable-Baselines3 model."""

from collections.abc import Callable
from typing import Any

from jungle_agents.networks.agent import NetworkAgent
from jungle_agents.networks.sb3.inputs import Inputs
from jungle_env import Game, JungleError
from jungle_env.kernels.schema import Array

# From a model's inputs and boolean masks to a tensor of logits or Q-values.
Rater = Callable[[Any, Array], Any]


class ModelAgent(NetworkAgent):
    """Plays a model's deterministic choice among the legal actions."""

    def __init__(self, rate: Rater, inputs: Inputs, game: Game, seed: int) -> None:
        super().__init__(game, seed)
        self.rate, self._inputs = rate, inputs

    def logits(self, observations: Array, masks: Array) -> Array:
        is_legal = masks != 0
        try:
            ratings = self.rate(self._inputs(observations, is_legal), is_legal)
        except JungleError:
            raise
        except Exception as error:
            raise JungleError(f"the model raised {type(error).__name__}: {error}") from error
        if ratings.isnan().any():
            raise JungleError("the model rates an action as NaN")
        return ratings.cpu().numpy()
