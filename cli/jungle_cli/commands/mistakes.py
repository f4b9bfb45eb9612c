"""The command line that tells an agent what its decisions cost."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import tyro

from jungle_cli.arguments import quoted
from jungle_cli.errors import plain_errors, say
from jungle_cli.progress_bar import progress_bar

_Number = Annotated[int | None, tyro.conf.arg(metavar="INT")]
_Agent = Annotated[str | None, tyro.conf.arg(metavar="AGENT")]


@dataclass(frozen=True)
class Options:
    """Measure the cost (regret) of an agent's decisions in win probability, and show the worst."""

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="AGENT|RECORDS")]
    """An agent, named as in a tournament, or a file of records, plain or packed with gzip."""
    opponent: _Agent = None
    """The agent in all other seats. The default is the judge, because the agent's score can then
    be checked against its cost."""
    games: _Number = None
    """Games to play, 1000 by default, rounded up to a multiple of the number of players."""
    players: _Number = None
    """The number of players: 2 (the default), 3 or 4. For records, judge only such games."""
    layout: Annotated[str | None, tyro.conf.arg(metavar="LAYOUT")] = None
    """A shipped layout, the path of a layout file, or a family such as standard@0:256. The
    default is standard. For records, judge only the games on it."""
    seed: _Number = None
    """Seeds the dice and the agents' own random numbers. The default is 0."""
    judge: _Agent = None
    """The agent whose win probabilities value each move. Unless given, it is the game's default
    judge. For a layout that has none, jungle judge makes one."""
    name: Annotated[str | None, tyro.conf.arg(metavar="NAME")] = None
    """The player to judge in the records. The default is the first game's first player."""
    top: int = 5
    """How many of the costliest decisions to show, up to 100."""
    rollouts: int = 0
    """Check each shown decision with this many rollouts of the move made and the judge's move."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="FOLDER")] = None
    """A folder for mistakes.json, mistakes.html and decisions.csv, with a row for each decision."""
    overwrite: tyro.conf.FlagCreatePairsOff[bool] = False
    """Replace an earlier report in --out."""
    resume: tyro.conf.FlagCreatePairsOff[bool] = False
    """Continue from a language model's games, which the same command saved in --out."""
    on_illegal: Literal["raise", "forfeit"] = "raise"
    """Whether an illegal move is an error, or a lost game that costs the whole win probability."""
    workers: _Number = None
    """The number of worker processes that play and judge. The default is 1."""
    concurrency: int = 1
    """With a language model, how many games to play at once in one process, up to 1000."""


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = tyro.cli(Options, args=arguments)
    command = quoted("jungle mistakes", arguments)
    with plain_errors():
        from rich.console import Console

        from jungle_eval.costs.mistakes import PAGE_FILE, mistakes
        from jungle_eval.reports.terminal import table

        with progress_bar("Judging") as progress:
            report = mistakes(**vars(options), progress=progress, command=command)
        Console().print(table(report))
        if options.out:
            say("", f"The report is saved as {options.out / PAGE_FILE}, and as JSON and CSV")
