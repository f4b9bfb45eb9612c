"""The weights of the static evaluation, by which `mcts` judges a position on any layout."""

from dataclasses import dataclass

import numpy as np

from jungle_agents.kernels.static_evaluation import EVALUATION_WEIGHTS
from jungle_env.kernels.schema import Array
from jungle_env.layout import MAX_BUNCH


@dataclass(frozen=True)
class EvaluationWeights:
    """The weights, in stars. All but `joker_left` are rounded from `benchmarks/tune_mcts.py`."""

    # A prize that takes an effort of 1 counts half.
    flower_effort: float = 0.88
    fountain_effort: float = 0.6
    coconut_effort: float = 0.28
    bunch_effort: float = 0.3
    banana_effort: float = 0.59
    """For each banana of a bunch after the first."""
    star: float = 1.0
    green_bonus: float = 0.53
    blue_bonus: float = 0.7
    pink_bonus: float = 0.32
    purple_bonus: float = 0.05
    """For each of its bananas."""
    die_left: float = 0.11
    """To each player who has yet to take a turn with it."""
    joker_left: float = 0.25
    next_roll: float = 0.39
    spread: float = 0.68
    """How uncertain the result is one cell from the end."""
    horizon: float = 0.42
    """The number of cells from the end at which prospects count half."""

    def compiled(self) -> Array:
        weights = np.zeros(1, EVALUATION_WEIGHTS)
        for name in ("banana_effort", "die_left", "joker_left", "next_roll", "spread", "horizon"):
            weights[name] = getattr(self, name)
        purple_bonuses = [self.purple_bonus * size for size in range(1, MAX_BUNCH + 1)]
        worths = [self.green_bonus, self.blue_bonus, self.pink_bonus, *purple_bonuses, self.star]
        efforts = self.flower_effort, self.fountain_effort, self.coconut_effort, self.bunch_effort
        weights["reward_worth"], weights["cell_effort"] = worths, efforts
        return weights
