"""The settings of `jungle-value`."""

from dataclasses import dataclass

from jungle_train.runs.settings import RunSettings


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
