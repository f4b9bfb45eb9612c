"""Preparing a run's output folder, and saving the position in which an agent failed."""

import tempfile
from itertools import chain, count
from pathlib import Path

from jungle_env import AgentError, JungleError
from jungle_env.files.disk import PathLike, clear_leftovers, user_path, write_atomically


def prepare_folder(out: PathLike) -> Path:
    """Check before any game that the folder is writable, and remove half-written files."""
    folder = user_path(out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise JungleError(f"{folder}: cannot be the output folder: {error.strerror}") from None
    clear_leftovers(folder)
    return folder


def save_position(error: AgentError, folder: Path | None) -> None:
    """Save the position in which an agent failed, and add its path to the error."""
    try:
        folder = folder or Path(tempfile.mkdtemp(prefix="junglefeest-"))
        numbered = (folder / f"position-{number}.json" for number in count(2))
        path = next(one for one in chain([folder / "position.json"], numbered) if not one.exists())
        write_atomically(path, error.position, overwrite=False)
    except OSError as failure:
        error.add_note(f"its position could not be saved ({failure}): {error.position}")
    else:
        error.add_note(f"its position is saved in {path}; game.state_from_json reads it")
