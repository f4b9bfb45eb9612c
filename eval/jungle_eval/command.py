"""The tournament's command line."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro


@dataclass(frozen=True)
class Options:
    """Play agents against each other on paired dice, and print scores with 95% intervals."""

    agents: Annotated[tyro.conf.Positional[tuple[str, ...]], tyro.conf.arg(metavar="AGENT")] = ()
    """A built-in name, a weights file or run folder, module:factory or path/bot.py:factory.
    Options follow commas and a label may lead: bold=heuristic,ending=5. With fewer than two
    agents, the built-in ones join."""
    games: int = 2000
    """Games for each line-up of agents, rounded up to whole blocks."""
    players: int = 2
    """Seats in a game: 2, 3 or 4."""
    layout: str = "standard"
    """A shipped layout or the path of a layout file."""
    seed: int = 0
    """Fixes the dice and the agents' own random numbers."""
    max_rounds: int = 200
    """A longer game is cut off and scored by its stars so far."""
    out: Path | None = None
    """A folder for results.json. One that already holds results is refused."""


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    options = tyro.cli(Options, args=arguments)

    # Imported late, so that --help does not wait for Numba.
    from jungle_env.commands import plain_errors

    with plain_errors():
        _run(options, shlex.join(["jungle-tournament", *arguments]))


def _run(options: Options, command: str) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from jungle_env import JungleError
    from jungle_eval.running import tournament
    from jungle_eval.terminal import printable, table

    stderr = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        task = bar.add_task("Playing", total=None)
        try:
            results = tournament(
                **vars(options),
                progress=lambda played, total: bar.update(task, completed=played, total=total),
                command=command,
            )
        except JungleError as error:
            # The message may quote a file's name or an agent's own words.
            lines = "\n".join([str(error), *getattr(error, "__notes__", ())]).split("\n")
            raise JungleError("\n".join(map(printable, lines))) from error
    Console().print(table(results))
    if options.out:
        print(f"\nThe results are saved in {printable(str(options.out))}")
