"""The settings of the training commands. Each dataclass is a command line."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class RunSettings:
    players: tuple[int, ...] = (2,)
    """One count, or several for one network that plays them all. Repeat one for more of it."""
    layout: str = "standard"
    """A shipped layout's name, or the path of a layout file."""
    seed: int = 0
    """Fixes the network's start and all the dice."""
    out: Path | None = None
    """The run folder, which must be new or empty. By default, the next free one under runs/."""
    resume: bool = False
    """Go on from the last checkpoint in --out, or else in the newest run under runs/."""
    device: str = "cpu"
    """Where PyTorch runs: cpu, cuda, mps, or auto."""
    threads: int = 1
    """PyTorch's threads. A seed gives the same run only with the same number."""
    bfloat16: bool = False
    """Learn in half precision: about twice as fast on hardware that has it, slower elsewhere."""
    evaluations: int = 20
    """Points on the learning curve. Each also saves a checkpoint and the agent so far."""
    evaluation_games: int = 2000
    """Games against greedy for each point."""
    protocol: str | None = None
    """Play those games on the reserved dice of a standard protocol, such as v1."""
    final_games: int = 10_000
    """Games for each row of the closing table."""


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


@dataclass(frozen=True)
class ValueSettings(RunSettings):
    """Learn the value of the position after a turn, by temporal differences in self-play."""

    games: int = 60_000
    """Games of self-play, rounded up to whole updates."""
    games_per_update: int = 100
    """Games played with one version of the network."""
    hidden: tuple[int, ...] = (256, 64)
    """The widths of the hidden layers."""
    trace_decay: float = 0.5
    """The λ of TD(λ): 0 learns from the next turn's estimate alone, 1 from the result alone."""
    memory: int = 200_000
    """How many of the latest turns are learnt from."""
    reuse: int = 2
    """How often a turn is learnt from, on average."""
    minibatch: int = 512
    """Turns for each gradient step."""
    learning_rate: float = 0.002
    """Falls to zero over the last --decay of the run."""
    decay: float = 0.9
    """The share of the run in which the learning rate falls; 0 keeps it constant."""
