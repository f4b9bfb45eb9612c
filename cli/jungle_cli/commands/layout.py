"""The command line for layouts. It imports late, so that --help does not wait for Numba."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import tyro

from jungle_cli.errors import BAD_INPUT, plain_errors, print_error, say
from jungle_cli.progress_bar import progress_bar

LayoutName = Annotated[tyro.conf.Positional[str], tyro.conf.arg(metavar="LAYOUT")]


@dataclass(frozen=True)
class New:
    """Write a commented layout to edit, or a random one."""

    file: Annotated[tyro.conf.Positional[Path], tyro.conf.arg(metavar="FILE.toml")]
    """Where to write it. A file that exists is never replaced."""
    like: Annotated[str | None, tyro.conf.arg(metavar="LAYOUT")] = None
    """The layout to start from, standard unless given. With --seed, only its prizes and bunches
    move, so the observation and the actions stay the same."""
    seed: Annotated[int | None, tyro.conf.arg(metavar="INT")] = None
    """Make a random layout. A seed always gives the same one."""
    name: Annotated[str | None, tyro.conf.arg(metavar="TEXT")] = None
    """The name that users and records see. By default, from the seed or the file's name."""

    def run(self) -> None:
        from jungle_env import JungleError, load_layout, random_layout
        from jungle_env.files.disk import write_atomically
        from jungle_env.layouts.reading import MAX_NAME_LENGTH
        from jungle_env.layouts.writing import to_toml

        # The suffix also keeps the file from hiding behind a shipped name.
        if self.file.suffix.lower() != ".toml":
            raise JungleError(f"{self.file}: the name of a new layout file must end in .toml")
        if self.seed is None:
            start = load_layout("standard" if self.like is None else self.like)
            layout = replace(start, name=self.file.stem[:MAX_NAME_LENGTH])
        else:
            layout = random_layout(self.seed, self.like)
        if self.name is not None:
            layout = replace(layout, name=self.name)
        write_atomically(self.file, to_toml(load_layout(layout)), overwrite=False)
        say(f"Wrote {self.file}")
        say(f"Next: jungle layout check {shlex.quote(str(self.file))}")


@dataclass(frozen=True)
class Check:
    """List every fault of each layout, or else summarise it. Any fault makes the exit status 2."""

    layouts: Annotated[tyro.conf.Positional[tuple[str, ...]], tyro.conf.arg(metavar="LAYOUT...")]
    """Layout files or shipped names."""

    def run(self) -> None:
        from jungle_cli.layout_summary import summary
        from jungle_env import JungleError, LayoutError, load_layout

        if not self.layouts:
            raise JungleError("name at least one layout")
        all_valid = True
        for source in self.layouts:
            try:
                lines = summary(load_layout(source))
            except LayoutError as error:
                all_valid, faults = False, len(error.faults)
                print_error(f"{error}\n{source}: {faults} fault{'s' * (faults != 1)}", error)
            else:
                say(f"{source}: valid", *(f"  {line}" for line in lines))
        if not all_valid:
            raise SystemExit(BAD_INPUT)


@dataclass(frozen=True)
class Show:
    """Draw the sheet and the dice, to compare with the printed ones or to print."""

    layout: LayoutName
    """A layout file or a shipped name."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="FILE")] = None
    """An .svg file, or with the render extra a .png. By default, an .svg in this folder that is
    named after the layout's file."""
    overwrite: bool = False
    """Replace the picture if it exists."""

    def run(self) -> None:
        from jungle_env import JungleError, load_layout
        from jungle_env.drawing.composition import draw_layout
        from jungle_env.drawing.raster import to_png
        from jungle_env.files.disk import GIVE_OVERWRITE, write_atomically

        svg = draw_layout(load_layout(self.layout))
        out = self.out or Path(f"{Path(self.layout).stem}.svg")
        if out.suffix.lower() not in (".svg", ".png"):
            raise JungleError(f"{out}: the name of a picture must end in .svg or .png")
        picture = to_png(svg) if out.suffix.lower() == ".png" else svg
        write_atomically(out, picture, self.overwrite, GIVE_OVERWRITE)
        say(f"Wrote {out}")


@dataclass(frozen=True)
class Balance:
    """Simulate games, and report their length, stars, endings, ties and seat advantage."""

    layout: LayoutName
    """A layout file, a shipped name, or a family such as standard@0:256."""
    agent: str = "heuristic"
    """The agent in every seat, named as for jungle tournament."""
    players: int = 2
    """The number of players: 2, 3 or 4."""
    games: int = 10_000
    """The number of games to simulate, each with its own dice."""
    seed: int = 0
    """Seeds the dice and the agent's own random numbers."""
    max_rounds: int = 200
    """A longer game is cut off and scored by its stars so far."""

    def run(self) -> None:
        from rich.console import Console

        from jungle_env import Game
        from jungle_eval.layout_balance import report, self_play_plan, simulate

        game = Game(self.players, self.layout)
        plan = self_play_plan(game, self.agent, self.games, self.seed, self.max_rounds)
        with progress_bar("Playing") as progress:
            tally = simulate(plan, progress)
        Console().print(report(plan, tally))


def main(arguments: Sequence[str] | None = None) -> None:
    command = tyro.cli(
        New | Check | Show | Balance,
        args=arguments,
        description="Write, check, draw and try out layouts: the dice and the score sheet.",
        config=(tyro.conf.FlagCreatePairsOff,),
    )

    with plain_errors():
        command.run()
