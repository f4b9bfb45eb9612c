"""The command line that tells an agent what its decisions cost."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import tyro

from jungle_cli.arguments import quoted
from jungle_cli.errors import plain_errors

_Number = Annotated[int | None, tyro.conf.arg(metavar="INT")]
_Agent = Annotated[str | None, tyro.conf.arg(metavar="AGENT")]


@dataclass(frozen=True)
class Options:
    """Measure the win chance that an agent gives away, and show its costliest decisions."""

    agent: Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="AGENT|RECORDS")]
    """An agent, named as in a tournament, or a file of records, plain or packed with gzip."""
    opponent: _Agent = None
    """The agent in all other seats. Unless given, it is the judge, so that the score checks the
    cost."""
    games: _Number = None
    """Games to play, rounded up to a multiple of the players. 1000 unless given."""
    players: _Number = None
    """Seats in a game: 2, 3 or 4. 2 unless given. For records, judge only such games."""
    layout: Annotated[str | None, tyro.conf.arg(metavar="LAYOUT")] = None
    """A shipped layout, the path of a layout file, or a family such as standard@0:256. standard
    unless given. For records, judge only the games on it."""
    seed: _Number = None
    """Fixes the dice and the agents' own random numbers. 0 unless given."""
    judge: _Agent = None
    """An agent with win chances. Unless given, it is the game's default judge. For a layout that
    has none, jungle judge makes one."""
    name: Annotated[str | None, tyro.conf.arg(metavar="NAME")] = None
    """Whose decisions in the records to judge. Unless given, the first game's first player."""
    top: int = 5
    """How many of the costliest decisions to show, up to 100."""
    rollouts: int = 0
    """Check each of those by playing it, and the better move, to the end this many times."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="FOLDER")] = None
    """A folder for mistakes.json and mistakes.html."""
    overwrite: tyro.conf.FlagCreatePairsOff[bool] = False
    """Replace an earlier report in --out."""
    resume: tyro.conf.FlagCreatePairsOff[bool] = False
    """Go on from the games of a language model that the same command saved in --out."""
    on_illegal: Literal["raise", "forfeit"] = "raise"
    """Whether an illegal move is an error, or loses the agent that game and all its win chance."""
    workers: _Number = None
    """Processes that play and judge at once. One unless given."""
    concurrency: int = 1
    """With a language model, games to keep going at once in one process, up to 1000."""


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = tyro.cli(Options, args=arguments)
    command = quoted("jungle mistakes", arguments)
    with plain_errors():
        _run(options, command)


def _run(options: Options, command: str) -> None:
    from rich.console import Console

    from jungle_cli.progress_bar import progress_bar
    from jungle_env.errors import printable
    from jungle_eval.costs.mistakes import PAGE_FILE, mistakes
    from jungle_eval.reports.terminal import table

    with progress_bar("Judging") as progress:
        report = mistakes(**vars(options), progress=progress, command=command)
    Console().print(table(report))
    if options.out:
        print(f"\nThe report is saved as {printable(str(options.out / PAGE_FILE))}, and as JSON")
