"""The tournament's command line."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import tyro

from jungle_cli.arguments import quoted, with_default
from jungle_cli.errors import plain_errors, say
from jungle_cli.progress_bar import progress_bar

_ADDRESS = re.compile(r"auto|local|\w+://.+|.+:\d+")


@dataclass(frozen=True)
class Options:
    """Play a tournament on paired dice, and print win rates with 95% confidence intervals."""

    agents: Annotated[tyro.conf.Positional[tuple[str, ...]], tyro.conf.arg(metavar="AGENT")] = ()
    """A built-in name, a weights file or run folder, a Stable-Baselines3 model.zip, module:factory
    or path/bot.py:factory. Options follow commas, and a label may come first, as in
    bold=heuristic,ending=5. With fewer than two agents, the built-in ones are added."""
    games: Annotated[int | None, tyro.conf.arg(metavar="INT")] = None
    """Games for each line-up, 2000 by default, rounded up so that all seatings share their dice."""
    players: int = 2
    """The number of players: 2, 3 or 4."""
    layout: str = "standard"
    """A shipped layout, the path of a layout file, or a family such as standard@0:200."""
    seed: Annotated[int | None, tyro.conf.arg(metavar="INT")] = None
    """Seeds the dice and the agents' own random numbers. The default is 0."""
    max_rounds: int = 200
    """A longer game is cut off and scored by its stars so far."""
    on_illegal: Literal["raise", "forfeit"] = "raise"
    """Whether an illegal move stops the tournament with an error, or loses the agent that game."""
    out: Path | None = None
    """A folder for the results, the reports and the progress so far. One that already holds
    results is refused."""
    resume: tyro.conf.FlagCreatePairsOff[bool] = False
    """Finish the tournament that the same command began in --out."""
    records: tyro.conf.FlagCreatePairsOff[bool] = False
    """Write every game to records.jsonl in --out."""
    gzip: tyro.conf.FlagCreatePairsOff[bool] = False
    """With --records, write them compressed, as records.jsonl.gz."""
    protocol: Annotated[str | None, tyro.conf.arg(metavar="VERSION")] = None
    """Play a standard protocol, which fixes the opponents, layouts, dice and games: v1, or
    unseen-v1 for the scores on seen and unseen layouts."""
    workers: Annotated[int | None, tyro.conf.arg(metavar="INT")] = None
    """The number of worker processes. The default is 1, or with --ray one for each core."""
    concurrency: int = 1
    """With a language model, how many games to play at once in one process, up to 1000."""
    ray: Annotated[str | None, tyro.conf.arg(metavar="[ADDRESS]")] = None
    """Play on the Ray cluster at host:port, ray://host:port or auto. With no address, start a
    local one."""


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = tyro.cli(Options, args=with_default(arguments, "--ray", "local", _ADDRESS.fullmatch))
    command = quoted("jungle tournament", arguments)
    with plain_errors():
        from rich.console import Console

        from jungle_eval.reports.terminal import table
        from jungle_eval.tournaments.tournament import tournament

        with progress_bar("Playing") as progress:
            results = tournament(**vars(options), progress=progress, command=command)
        Console().print(table(results))
        if options.out:
            say("", f"The results are saved in {options.out}")
