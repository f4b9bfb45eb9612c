"""The command line for data sets of prompts. Late imports let --help answer without Numba."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from jungle_cli.errors import plain_errors
from jungle_cli.progress_bar import progress_bar


@dataclass(frozen=True)
class Prompts:
    """Write decisions with the cost of each legal move, to train and test language models on."""

    out: Annotated[Path, tyro.conf.arg(metavar="FOLDER")]
    """Where to save train.jsonl, and test.jsonl with the layout's 1,000 fixed positions."""
    count: int = 10_000
    """How many rows train.jsonl is to hold, up to 1,000,000."""
    layout: str = "standard"
    """A shipped layout, the path of a layout file, or a family such as standard@0:256. The costs
    are exact on mini with 2 players."""
    players: int = 2
    """Seats in a game: 2, 3 or 4."""
    seed: int = 0
    """Draws the training positions. The test split does not depend on it."""
    prompt_version: int = 2
    """1 has the rules, and 2 is compact."""
    judge: Annotated[str, tyro.conf.arg(metavar="AGENT")] = "default"
    """An agent with win chances. The default is the game's own judge, which is shipped or which
    `jungle judge` makes. It changes the costs, but not the positions."""
    overwrite: bool = False
    """Replace the files if they exist."""

    def run(self) -> None:
        from jungle_env import Game
        from jungle_env.errors import printable
        from jungle_eval.data_sets.prompts import write_prompts

        game = Game(self.players, self.layout)
        with progress_bar("Judging positions") as progress:
            written, judge = write_prompts(
                game,
                self.out,
                self.count,
                self.seed,
                self.prompt_version,
                self.judge,
                self.overwrite,
                progress,
            )
        for path, rows in written.items():
            print(printable(f"{path}: {rows:,} row{'s' * (rows != 1)}, with costs by {judge}"))


def main(arguments: Sequence[str] | None = None) -> None:
    command = tyro.cli(Prompts, args=arguments, config=(tyro.conf.FlagCreatePairsOff,))
    with plain_errors():
        command.run()
