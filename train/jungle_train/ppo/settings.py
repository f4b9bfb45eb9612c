"""The settings of `jungle ppo`."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from jungle_train.runs.settings import RunSettings

if TYPE_CHECKING:
    from jungle_train.runs.start import Start

# The opponents that are the learner itself: as it is now, and as it was.
LEARNER, SELF = "learner", "self"
_SHORT_RUN = 1_500_000
_TAUGHT_RUN = 2_000_000


@dataclass(frozen=True)
class PpoSettings(RunSettings):
    """Train an agent with masked PPO, and score it against the bots."""

    METHOD, UNIT = "ppo", "steps"
    FORMAT_1: ClassVar[dict[str, Any]] = {
        "features": False,
        "optimizer": "adam",
        "value_weight": 0.5,
    }

    threads: int = 2
    """Threads that play and learn. Unless --network is given, their number changes no result."""
    opponents: tuple[str, ...] = (LEARNER,)
    """The opponents to draw from: any agents, `learner` for self-play that learns from
    every seat, and `self` for frozen snapshots of the learner."""
    reward: str = "margin=0.3,win=0.5"
    """The reward: win, stars or margin, or a weighted sum of them for reward shaping."""
    steps: int = 18_000_000
    """Total timesteps, counted in the learner's decisions and rounded up to whole rollouts."""
    envs: int = 2048
    """The number of vectorized environments. Under 1.5 million --steps, the default is smaller."""
    rollout_steps: int = 16
    """Steps in each environment between two updates."""
    minibatch: int = 4096
    """The minibatch size. Under 1.5 million --steps, the default is smaller."""
    epochs: int = 1
    """Optimisation epochs over each rollout."""
    hidden: tuple[int, ...] = (128, 64)
    """The widths of the hidden layers. The policy and the critic share the first."""
    features: bool = True
    """Give the network counts derived from the observation, and not the observation itself."""
    network: str | None = None
    """Your own PyTorch module in place of the hidden layers, as file.py:factory."""
    optimizer: Literal["muon", "adam"] = "muon"
    """The optimiser of the hidden layers' weights. All other parameters use Adam."""
    learning_rate: float = 0.012
    """The initial learning rate. It falls linearly to zero over the last --decay of the run."""
    weight_decay: float = 0.0
    """Weight decay, as in AdamW, of the parameters that use Adam."""
    decay: float = 1.0
    """The share of the run in which the learning rate falls; 0 keeps it constant."""
    warm_up: int = 0
    """Steps at the start in which only the critic learns, up to half of the run."""
    gamma: float = 1.0
    """The discount factor, applied at each of the learner's decisions."""
    gae_lambda: float = 0.75
    """The λ of generalised advantage estimation. A low one filters out the noise of later rolls."""
    clip_range: float = 0.2
    """PPO's clipping range: how far an action's probability ratio may usefully move from 1."""
    entropy_bonus: float = 0.12
    """The entropy coefficient: the weight of the policy's entropy in the loss."""
    value_weight: float = 4.0
    """The value loss coefficient, which sets how much the critic shapes the shared layer."""
    pool_size: int = 8
    """The size of the opponent pool: how many snapshots `self` draws from."""
    snapshot_steps: int = 500_000
    """Steps between two snapshots for the opponent pool."""
    teacher: str | None = None
    """Also learn from this judge's cost of every action: `judge` for the game's own, or any agent
    with win probabilities. The defaults of --steps and the hyperparameters then differ."""
    teacher_signal: Literal["all", "taken"] = "all"
    """With `taken`, the learner gets only the cost of its own action, in place of the reward."""
    teacher_weight: float = 10.0
    """The weight of the teacher's loss beside PPO's. With `taken`, it scales the reward."""
    teacher_reuse: int = 8
    """How often each label is learned from, on average, in an epoch."""

    def defaults_for_length(self) -> dict[str, Any]:
        """Return smaller rollouts for a short run, so that it gets 64 to 128 updates if it can."""
        if self.teacher is not None and self.teacher_signal == "all":
            return self._defaults_with_teacher()
        if self.steps >= _SHORT_RUN:
            return {}
        envs = 2 ** (max(self.steps // 1024, 64).bit_length() - 1)
        return {"envs": envs, "minibatch": max(2 * envs, 256)}

    def _defaults_with_teacher(self) -> dict[str, Any]:
        """Labels are dear, so take many small steps, which grow with the root of the length."""
        steps = max(self.steps, 1)
        minibatch = 2 ** round(math.log2(min(max(math.sqrt(steps) / 3, 32), 512)))
        return {
            "steps": _TAUGHT_RUN,
            "envs": minibatch,
            "minibatch": minibatch,
            "rollout_steps": 8,
            "hidden": (256, 128),
            "optimizer": "adam",
            "learning_rate": 0.006,
            # A short run would learn its few labels by heart.
            "weight_decay": round(min(0.3, 100 / math.sqrt(steps)), 3),
            "teacher_reuse": 8 if steps < _SHORT_RUN else 4,
            "entropy_bonus": 0.0,
        }

    def defaults_after(self, start: "Start") -> dict[str, Any]:
        """Keep the policy's shape, lower the learning rate, and train the critic alone first."""
        defaults: dict[str, Any] = {"learning_rate": 0.0003, "warm_up": 500_000}
        if self.teacher is not None:  # Its labels need no critic.
            defaults |= {"learning_rate": 0.002, "warm_up": 0}
        if not start.weights.header.traits.has_module:
            defaults["hidden"] = tuple(len(bias) for _, bias in start.weights.layers[:-1])
        return defaults
