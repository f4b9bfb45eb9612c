"""The settings of `jungle-value`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from jungle_train.runs.settings import RunSettings

if TYPE_CHECKING:
    from jungle_agents.weights_file import Header, Layers


@dataclass(frozen=True)
class ValueSettings(RunSettings):
    """Learn the value of the position after a turn, by temporal differences in self-play."""

    games: int = 60_000
    """Games of self-play, rounded up to whole updates."""
    games_per_update: int = 100
    """Games played with one version of the network."""
    hidden: tuple[int, ...] = (256, 64)
    """The widths of the hidden layers. With --init, they are that network's."""
    trace_decay: float = 0.5
    """The λ of TD(λ): 0 learns from the next turn's estimate alone, 1 from the result alone."""
    memory: int = 200_000
    """How many of the latest turns are learnt from."""
    reuse: int = 2
    """How often a turn is learnt from, on average."""
    minibatch: int = 512
    """Turns for each gradient step."""
    learning_rate: float = 0.002
    """Falls to zero over the last --decay of the run. With --init, the default is 0.0001."""
    decay: float = 0.9
    """The share of the run in which the learning rate falls; 0 keeps it constant."""

    @classmethod
    def defaults_after(cls, header: "Header", layers: "Layers") -> dict[str, Any]:
        if header.kind != "value":  # The learner refuses it by its kind, not by its widths.
            return {}
        # The full rate would undo what the end of the source's run has settled.
        return {"hidden": tuple(len(bias) for _, bias in layers[:-1]), "learning_rate": 0.0001}
