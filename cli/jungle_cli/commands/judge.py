"""`jungle judge`. It imports late, so that --help does not wait for Numba."""

import atexit
import gc
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from jungle_cli.commands.layout import LayoutName
from jungle_cli.errors import plain_errors


@dataclass(frozen=True)
class Judge:
    """Make a layout's default judge, which gives win probabilities, and measure its accuracy.

    A small game is solved. For any other, two value networks train on every core, which takes
    five minutes or more on two and needs the extra `train`.
    """

    layout: LayoutName
    """A layout file, a shipped name, or a family such as my.toml@0:256."""
    players: Annotated[tuple[int, ...] | None, tyro.conf.arg(metavar="INT [INT ...]")] = None
    """One number of players or several. The default is 2, or those of the stopped run."""
    games: Annotated[int | None, tyro.conf.arg(metavar="INT")] = None
    """Games of self-play for each network: 60,000 by default, and 15,000 more for each further
    number of players. With --resume, a finished judge trains further, up to this total."""
    out: Annotated[Path | None, tyro.conf.arg(metavar="FILE")] = None
    """Also write a copy to share. Its path works wherever a judge or an agent is named."""
    resume: bool = False
    """Continue a stopped run, or start from the layout's existing judge."""
    overwrite: bool = False
    """Replace --out. Without --resume, replace the layout's judge or stopped run too."""


def main(arguments: Sequence[str] | None = None) -> None:
    command = tyro.cli(Judge, args=arguments)

    # Collecting PyTorch's and Numba's objects at exit would hold up the end after Ctrl-C.
    atexit.register(gc.freeze)
    with plain_errors():
        from jungle_train.judge.making import train_judge

        train_judge(**vars(command))
