"""A run's folder, in which no file ever replaces an earlier one."""

import tempfile
from itertools import count
from pathlib import Path

from jungle_env import AgentError, JungleError
from jungle_env.files.disk import PathLike, clear_leftovers, write_atomically


def prepare_folder(out: PathLike) -> Path:
    """Refuse an unusable folder now and not after the games, and clear what a kill left in it."""
    folder = Path(out).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise JungleError(f"{folder}: cannot be the output folder: {error.strerror}") from None
    clear_leftovers(folder)
    return folder


def write_new(path: Path, text: str) -> Path:
    """Write to `path`, or to a numbered name beside it if another run has taken that."""
    for number in count(2):
        try:
            write_atomically(path, text, overwrite=False)
            break
        except FileExistsError:
            path = path.with_stem(f"{path.stem.partition('-')[0]}-{number}")
    return path


def save_position(error: AgentError, folder: Path | None) -> None:
    """Keep the position in which an agent failed, and say on the error where it is."""
    try:
        folder = folder or Path(tempfile.mkdtemp(prefix="junglefeest-"))
        path = write_new(folder / "position.json", error.position)
    except OSError as failure:
        error.add_note(f"its position could not be saved ({failure}): {error.position}")
    else:
        error.add_note(f"its position is saved in {path}; game.state_from_json reads it")
