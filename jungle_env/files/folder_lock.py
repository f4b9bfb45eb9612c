"""Keeping a folder to one tournament or training run at a time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from jungle_env.errors import JungleError
from jungle_env.files.disk import clear_leftovers
from jungle_env.files.locks import file_lock

LOCK_FILE = ".lock"


@contextmanager
def locked(folder: Path, rivals: str) -> Iterator[None]:
    """Hold the folder, and remove the files that a killed run was in the middle of writing."""
    with ExitStack() as holding:
        try:
            holding.enter_context(file_lock(folder / LOCK_FILE))
        except TimeoutError:
            raise JungleError(f"{rivals} is running in {folder}") from None
        clear_leftovers(folder)
        yield
