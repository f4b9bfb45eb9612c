"""The command line of `jungle curves`."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from jungle_cli.errors import plain_errors
from jungle_env.files.disk import user_path


@dataclass(frozen=True)
class Options:
    """Plot learning curves: each run's win rate against greedy, by steps and by time.

    Runs that differ only in their seed become one line, with a 95% confidence interval.
    """

    runs: Annotated[tyro.conf.Positional[tuple[Path, ...]], tyro.conf.arg(metavar="RUN...")]
    """Run folders of jungle ppo or jungle value, finished or not."""
    out: Path = Path("curves.png")
    """The picture, whose name ends in .png or .svg."""
    cost: bool = False
    """Plot the cost (regret) of a game and of each kind of decision, in place of the score. Runs
    log it with --judge."""
    overwrite: bool = False
    """Replace the picture if it exists."""


def main(arguments: Sequence[str] | None = None) -> None:
    options = tyro.cli(Options, args=arguments, config=(tyro.conf.FlagCreatePairsOff,))
    with plain_errors():
        _plot(options)


def _plot(options: Options) -> None:
    from jungle_env.errors import JungleError, import_extra, printable
    from jungle_env.files.disk import GIVE_OVERWRITE, check_destination, replacing
    from jungle_train.curves.lines import across_seeds, gather, read_run

    out = user_path(options.out)
    if out.suffix.lower() not in (".png", ".svg"):
        raise JungleError(f"--out must end in .png or .svg, unlike {out}")
    if not options.runs:
        raise JungleError("name at least one run folder, as in: jungle curves runs/ppo-1")
    check_destination(out, options.overwrite, GIVE_OVERWRITE)
    runs = [read_run(user_path(path), options.cost) for path in options.runs]
    measure = "cost" if options.cost else "score"
    for run in runs:
        if not run.curves:
            print(
                printable(f"{run.folder}: has no {measure}s yet, and is left out"), file=sys.stderr
            )
    if not (lines := gather(run for run in runs if run.curves)):
        advice = "; train with --judge" * options.cost
        raise JungleError(f"none of these runs has a {measure} in its progress.csv{advice}")
    picture = import_extra("jungle_train.curves.picture", "train")
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out, options.overwrite, GIVE_OVERWRITE) as scratch:
        picture.draw_lines(scratch, lines, costs=options.cost)
    for line in lines:
        print(printable(line.label))
        for players in sorted({players for run in line.runs for players in run.curves}):
            if len((curve := across_seeds(line.seeds(players), options.cost)).done):
                print(
                    f"  {players} players: {curve.score[-1]:.1%} ({curve.low[-1]:.1%} to "
                    f"{curve.high[-1]:.1%}) after {curve.done[-1]:,.0f} {line.unit} "
                    f"and {curve.seconds[-1]:,.0f} s"
                )
    print(printable(f"The picture is {out}"))
