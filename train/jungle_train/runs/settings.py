"""The settings that every training command has. Each field is a flag."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

if TYPE_CHECKING:
    from jungle_train.runs.start import Start


@dataclass(frozen=True)
class RunSettings:
    # The command's name, and the setting that is the run's length.
    METHOD: ClassVar[str]
    UNIT: ClassVar[str]
    # The values of the settings that a settings.json up to this format does not list.
    FORMAT_1: ClassVar[dict[str, Any]] = {}
    FORMAT_2: ClassVar[dict[str, Any]] = {}

    config: Path | None = None
    """A file of hyperparameters: JSON, TOML or a run's settings.json. Other flags override it."""
    init: str | None = None
    """Fine-tune a shipped agent, a weights file or a run folder, instead of a new network."""
    players: tuple[int, ...] = (2,)
    """The numbers of players that the network trains with. Repeat one to give it more games."""
    layout: str = "standard"
    """A shipped layout's name, the path of a layout file, or a family such as standard@0:256."""
    seed: int = 0
    """Seeds the network's initial weights and all the dice."""
    out: Path | None = None
    """The run folder, which must be new or empty. By default, the next free one under runs/."""
    resume: bool = False
    """Continue from the last checkpoint in --out, or else in the newest run under runs/."""
    device: str = "cpu"
    """Where PyTorch runs: cpu, cuda, mps, or auto."""
    threads: int = 1
    """Threads for learning and scoring. A seed gives the same run only with the same number."""
    bfloat16: bool = False
    """Learn in half precision: about twice as fast on hardware that has it, slower elsewhere."""
    evaluations: int = 20
    """Points on the learning curve. Each also saves a checkpoint and the agent so far."""
    keep_snapshots: bool = False
    """Keep the agent of each evaluation, as a weights file in the run's folder `snapshots`."""
    evaluation_games: int = 2000
    """Games against greedy in each evaluation."""
    protocol: str | None = None
    """Evaluate on the reserved dice of a standard protocol: v1, or unseen-v1 on its unseen
    layouts."""
    judge: str | None = None
    """Also log the cost (regret) of a game and of each kind of decision in each evaluation, by
    this judge. With no name, or with `default`, it is the judge that `jungle mistakes` uses."""
    judged_games: int = 200
    """Games against greedy that the judge analyses in each evaluation."""
    final_games: int = 10_000
    """Games for each opponent and number of players in the final evaluation."""

    def defaults_for_length(self) -> dict[str, Any]:
        """Return the defaults that differ for a run of this length."""
        return {}

    def defaults_after(self, start: "Start") -> dict[str, Any]:
        """Return the defaults that differ for a run that fine-tunes this agent."""
        return {}


Settings = TypeVar("Settings", bound=RunSettings)


def flag(name: str) -> str:
    """Spell a setting's name as its flag."""
    return "--" + name.replace("_", "-")
