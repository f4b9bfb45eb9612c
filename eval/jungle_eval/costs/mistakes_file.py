"""Reading mistakes.json."""

from dataclasses import replace

from jungle_env import JungleError
from jungle_env.files.disk import PathLike, expecting, read_bytes, user_path
from jungle_env.files.json_text import convert, parse_versioned
from jungle_eval.mistake_report import FORFEIT, FORMAT, MistakeReport
from jungle_eval.results import MAX_FILE_BYTES

MISTAKES_FILE = "mistakes.json"


def load_mistakes(path: PathLike) -> MistakeReport:
    """Open a report that `mistakes` saved.

    Args:
        path: A mistakes.json of at most 64 MiB, or the folder that holds it.

    Returns:
        The report, equal to the one that `mistakes` returned.

    Raises:
        JungleError: The file cannot be read, is damaged, or needs a newer version.
    """
    file = user_path(path)
    file = file / MISTAKES_FILE if file.is_dir() else file
    with expecting("a report of mistakes", file):
        content = read_bytes(file, MAX_FILE_BYTES)
        document = parse_versioned(content, str(file), MAX_FILE_BYTES, FORMAT)
        report = convert(document, MistakeReport, str(file))
    if "lost_per_decision" not in document and (
        decisions := sum(report.decisions_by_phase.values())
    ):
        report = replace(report, lost_per_decision=report.lost / decisions)
    try:
        report.to_json()
        for mistake in report.costliest:
            report.state(mistake).apply(mistake.better)
            if mistake.played != FORFEIT:
                report.state(mistake).apply(mistake.played)
    except ValueError as error:
        raise JungleError(f"{file}: {error}") from None
    return report
