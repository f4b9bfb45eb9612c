"""Parsing the flags of `jungle ppo` and `jungle value`, and starting the run."""

import atexit
import gc
import sys

import tyro

from jungle_cli.arguments import with_default
from jungle_cli.errors import plain_errors
from jungle_train.runs.settings import Settings


def train(shape: type[Settings], arguments: list[str] | None) -> None:
    given = sys.argv[1:] if arguments is None else arguments
    given = with_default(given, "--judge", "default", lambda one: one[:1] not in ("", "-"))

    def with_flags(default: Settings) -> Settings:
        return tyro.cli(shape, default=default, args=given)

    # This answers --help and a wrong flag at once, before PyTorch is imported.
    with_flags(shape())

    # Collecting PyTorch's and Numba's objects at exit would hold up the end after Ctrl-C.
    atexit.register(gc.freeze)
    with plain_errors():
        from jungle_train.start_training import run_training

        run_training(shape, with_flags)
