"""Writing a tournament's files without ever replacing an earlier one."""

import tempfile
from itertools import count
from pathlib import Path

from jungle_env import AgentError, JungleError
from jungle_env.support.files import PathLike, write_atomically
from jungle_eval.results import Results
from jungle_eval.storage.results_file import RESULTS_FILE


def prepare_folder(out: PathLike) -> Path:
    """Refuse an unusable folder now, and not after the games."""
    folder = Path(out).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise JungleError(f"{folder}: cannot be the output folder: {error.strerror}") from None
    return folder


def _write_new(path: Path, text: str) -> Path:
    """Write to `path`, or to a numbered name beside it if another run has taken that."""
    for number in count(2):
        try:
            write_atomically(path, text, overwrite=False)
            break
        except FileExistsError:
            path = path.with_stem(f"{path.stem.partition('-')[0]}-{number}")
    return path


def save_results(results: Results, folder: Path, overwrite: bool) -> bool:
    """Write results.json. False if another run took that name first, and a numbered one is used."""
    path = folder / RESULTS_FILE
    try:
        if not overwrite:
            return _write_new(path, results.to_json()) == path
        write_atomically(path, results.to_json())
    except OSError as error:
        error.add_note(f"the results could not be saved, so here they are:\n{results.to_json()}")
        raise
    return True


def save_position(error: AgentError, folder: Path | None) -> None:
    """Keep the position in which an agent failed, and say on the error where it is."""
    try:
        folder = folder or Path(tempfile.mkdtemp(prefix="junglefeest-"))
        path = _write_new(folder / "position.json", error.position)
    except OSError as failure:
        error.add_note(f"its position could not be saved ({failure}): {error.position}")
    else:
        error.add_note(f"its position is saved in {path}; game.state_from_json reads it")
