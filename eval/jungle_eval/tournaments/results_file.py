"""Saving and reading results.json."""

from pathlib import Path

from jungle_env import JungleError
from jungle_env.files.disk import PathLike, expecting, read_bytes, user_path, write_atomically
from jungle_env.files.json_text import convert, parse_versioned
from jungle_eval.reports.writing import write_missing_reports
from jungle_eval.results import FORMAT, MAX_FILE_BYTES, RESULTS_FILE, Results, twin_labels


def save_results(results: Results, folder: Path) -> None:
    """Write results.json and the reports. A finished tournament keeps the files that it has."""
    path = folder / RESULTS_FILE
    if not path.exists():
        write_atomically(path, results.to_json(), overwrite=False)
    elif (saved := load_results(path)).pairs == results.pairs:
        results = saved
    else:
        raise JungleError(f"{path}: differs from the results of the saved games; move it away")
    write_missing_reports(results, folder)


def load_results(path: PathLike) -> Results:
    """Open the results that a tournament saved.

    Args:
        path: A results.json of at most 64 MiB, or the tournament's folder.

    Returns:
        The results, equal to those that `tournament` returned.

    Raises:
        JungleError: The file cannot be read, is damaged, or needs a newer version.
    """
    file = user_path(path)
    file = file / RESULTS_FILE if file.is_dir() else file
    with expecting("a tournament's results file", file):
        return _read(file)


def _read(file: Path) -> Results:
    document = parse_versioned(read_bytes(file, MAX_FILE_BYTES), str(file), MAX_FILE_BYTES, FORMAT)
    results = convert(document, Results, str(file))
    try:
        results.to_json()
    except ValueError:
        raise JungleError(f"{file}: holds a number that is not finite") from None
    named = {label for pair in results.pairs for label in (pair.a, pair.b)}
    labels = sorted(agent.label for agent in results.agents)
    if not named or sorted(named) != labels:
        raise JungleError(f"{file}: `pairs` and `agents` do not name the same agents")
    gaps = results.generalisation.agents if results.generalisation else ()
    met = {(pair.a, pair.b) for pair in results.pairs}
    if results.generalisation and met != {
        (gap.label, name) for gap in gaps for name in twin_labels(gap.opponent)
    }:
        raise JungleError(f"{file}: `generalisation` and `pairs` do not name the same agents")
    return results
