"""Writing a tournament's files without ever replacing an earlier one."""

import tempfile
from itertools import count
from pathlib import Path

from jungle_env import AgentError, JungleError
from jungle_env.support.files import PathLike, write_atomically
from jungle_eval.reports.writing import write_reports
from jungle_eval.results import Results

RESULTS_FILE = "results.json"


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


def save_results(results: Results, folder: Path, again: bool = False) -> None:
    """`again` says that any results in the folder are this very tournament's."""
    path = folder / RESULTS_FILE
    try:
        if again:
            write_atomically(path, results.to_json())
        elif _write_new(path, results.to_json()) != path:
            return  # The reports belong to the results that came first.
    except OSError as error:
        error.add_note(f"the results could not be saved, so here they are:\n{results.to_json()}")
        raise
    write_reports(results, folder)


def save_position(error: AgentError, folder: Path | None) -> None:
    """Keep the position in which an agent failed, and say on the error where it is."""
    try:
        folder = folder or Path(tempfile.mkdtemp(prefix="junglefeest-"))
        path = _write_new(folder / "position.json", error.position)
    except OSError as failure:
        error.add_note(f"its position could not be saved ({failure}): {error.position}")
    else:
        error.add_note(f"its position is saved in {path}; game.state_from_json reads it")
