"""The command line for data sets of prompts. Late imports let --help answer without Numba."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from jungle_cli.errors import plain_errors, say
from jungle_cli.progress_bar import progress_bar


@dataclass(frozen=True)
class Prompts:
    """Write a dataset for language models: prompts, with the cost (regret) of each legal move."""

    out: Annotated[Path, tyro.conf.arg(metavar="FOLDER")]
    """Where to save train.jsonl, and test.jsonl with the layout's 1,000 fixed positions."""
    count: int = 10_000
    """How many rows train.jsonl is to hold, up to 1,000,000."""
    layout: str = "standard"
    """A shipped layout, the path of a layout file, or a family such as standard@0:256. The costs
    are exact on mini with 2 players."""
    players: int = 2
    """The number of players: 2, 3 or 4."""
    seed: int = 0
    """Seeds the choice of training positions. The test split does not depend on it."""
    prompt_version: int = 2
    """Version 1 of the prompt includes the rules, and version 2 is compact."""
    judge: Annotated[str, tyro.conf.arg(metavar="AGENT")] = "default"
    """The agent whose win probabilities give the costs. The default is the game's own judge, which
    is shipped or made by `jungle judge`. The choice does not change the positions."""
    overwrite: bool = False
    """Replace the files if they exist."""

    def run(self) -> None:
        from jungle_eval.data_sets.prompts import write_prompts

        with progress_bar("Judging positions") as progress:
            written, judge = write_prompts(**vars(self), progress=progress)
        for path, rows in written.items():
            say(f"{path}: {rows:,} row{'s' * (rows != 1)}, with costs by {judge}")


def main(arguments: Sequence[str] | None = None) -> None:
    command = tyro.cli(Prompts, args=arguments, config=(tyro.conf.FlagCreatePairsOff,))
    with plain_errors():
        command.run()
