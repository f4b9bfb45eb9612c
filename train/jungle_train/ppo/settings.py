"""The settings of `jungle-ppo`."""

from dataclasses import dataclass

from jungle_train.runs.settings import RunSettings


@dataclass(frozen=True)
class PpoSettings(RunSettings):
    """Train an agent with masked PPO, and score it against the bots."""

    opponents: tuple[str, ...] = ("greedy",)
    """The mix that fills the other seats: any agents, and `self` for the learner's snapshots."""
    reward: str = "margin=0.3,win=0.5"
    """win, stars or margin, or a weighted sum of them."""
    steps: int = 4_000_000
    """The learner's decisions, rounded up to whole rollouts."""
    envs: int = 512
    """Games played side by side."""
    rollout_steps: int = 32
    """Steps in each game between two updates."""
    minibatch: int = 1024
    """Steps for each gradient step."""
    epochs: int = 2
    """Passes over each rollout."""
    hidden: tuple[int, ...] = (256, 128)
    """The widths of the hidden layers. The policy and the value share the first."""
    learning_rate: float = 0.002
    """Falls to zero over the last --decay of the run."""
    decay: float = 0.8
    """The share of the run in which the learning rate falls; 0 keeps it constant."""
    gamma: float = 1.0
    """The discount for each of the learner's decisions."""
    gae_lambda: float = 0.5
    """The λ of the advantages. A low one keeps the luck of later rolls out of them."""
    clip_range: float = 0.2
    """How far an action's probability ratio may move from 1 and still be rewarded."""
    entropy_bonus: float = 0.01
    """The weight of the policy's entropy in the loss."""
    pool_size: int = 8
    """How many snapshots `self` draws from."""
    snapshot_steps: int = 500_000
    """Steps between two snapshots."""
