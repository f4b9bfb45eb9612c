"""Writing results in every format that people read and quote."""

from pathlib import Path

from jungle_env.files.disk import PathLike, user_path, write_atomically
from jungle_eval.reports.csv_files import csv_files
from jungle_eval.reports.html_page import html_page
from jungle_eval.reports.latex import latex
from jungle_eval.reports.markdown import markdown
from jungle_eval.results import Results


def write_reports(results: Results, folder: PathLike, stem: str = "results") -> list[Path]:
    """Write the results as HTML, Markdown, LaTeX and CSV.

    Args:
        results: What `tournament` or `load_results` returned.
        folder: Where to write. It is created if need be, and earlier reports are replaced.
        stem: The start of every file's name, as in results.html and results-pairs.csv.

    Returns:
        The paths of the files that were written.

    Raises:
        OSError: A file cannot be written.
    """
    target = user_path(folder)
    files = _reports(results, target, stem)
    target.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        write_atomically(path, text)
    return list(files)


def write_missing_reports(results: Results, folder: Path) -> None:
    """Write the reports that are missing. One that exists may have been edited, and is kept."""
    for path, text in _reports(results, folder, "results").items():
        if not path.exists():
            write_atomically(path, text)


def _reports(results: Results, folder: Path, stem: str) -> dict[Path, str]:
    texts = {".html": html_page(results), ".md": markdown(results), ".tex": latex(results, stem)}
    texts |= {f"-{name}.csv": text for name, text in csv_files(results).items()}
    return {folder / (stem + ending): text for ending, text in texts.items()}
