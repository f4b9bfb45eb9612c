"""The settings of `jungle value`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from jungle_train.runs.settings import RunSettings

if TYPE_CHECKING:
    from jungle_train.runs.start import Start


@dataclass(frozen=True)
class ValueSettings(RunSettings):
    """Learn the value of the position after a turn (the afterstate), by TD(λ) in self-play."""

    METHOD, UNIT = "value", "games"
    FORMAT_2: ClassVar[dict[str, Any]] = {
        "sheet_hidden": (),
        "exploration": 0.0,
        "weight_decay": 0.0,
        "optimizer": "adam",
    }

    evaluations: int = 10
    """Points on the learning curve. Each also saves a checkpoint and the agent so far."""
    evaluation_games: int = 500
    """Games against greedy in each evaluation. They take about as long as training games."""
    final_games: int = 1000
    """Games for each opponent and number of players in the final evaluation."""
    games: int = 60_000
    """Games of self-play, rounded up to whole updates."""
    games_per_update: int = 100
    """Games of self-play between two updates of the network."""
    sheet_hidden: tuple[int, ...] = (192, 32)
    """The widths of the layers that read each sheet. With none, the network is like that of
    `expert`, which values equivalent moves differently. With --init, they are that network's."""
    hidden: tuple[int, ...] = (64, 32)
    """The widths of the hidden layers that follow. With --init, they are that network's."""
    exploration: float = 0.04
    """The noise on the win probabilities in a turn that explores. With 0, the network sees only
    its own best moves, and misjudges all others."""
    trace_decay: float = 0.5
    """The λ of TD(λ): 0 learns from the next turn's estimate alone, 1 from the result alone."""
    memory: int = 200_000
    """The size of the replay buffer, in turns."""
    reuse: int = 2
    """The replay ratio: how often a turn is learnt from, on average."""
    minibatch: int = 1024
    """The minibatch size, in turns."""
    optimizer: Literal["muon", "adam"] = "muon"
    """The optimiser of the hidden layers' weights, except the first sheet layer's. All other
    parameters use AdamW."""
    learning_rate: float = 0.003
    """The initial learning rate, which falls linearly to zero over the last --decay of the run.
    With --init of the same layout, the default is 0.0001."""
    weight_decay: float = 0.05
    """Weight decay of the AdamW optimiser."""
    decay: float = 0.9
    """The share of the run in which the learning rate falls; 0 keeps it constant."""

    def defaults_after(self, start: "Start") -> dict[str, Any]:
        # The full learning rate would undo what the end of the source's run has settled.
        return self.widths_of(start) | ({"learning_rate": 0.0001} if start.fits else {})

    @staticmethod
    def widths_of(start: "Start") -> dict[str, Any]:
        """Return the widths of the source's layers. Of a pair of networks, the first is trained."""
        sheet, later = start.weights.value_networks[0]
        return {
            "sheet_hidden": tuple(len(bias) for _, bias in sheet),
            "hidden": tuple(len(bias) for _, bias in later[:-1]),
        }
