"""How well agents play: tournaments, scores with intervals, and what mistakes cost.

The names in `__all__` are the public interface. The modules behind them may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jungle_eval.comparing import Comparison, compare
    from jungle_eval.judging import mistakes
    from jungle_eval.mistake_report import Mistake, MistakeReport
    from jungle_eval.reports.terminal import table
    from jungle_eval.reports.writing import write_reports
    from jungle_eval.results import Results, Score
    from jungle_eval.running import score, tournament
    from jungle_eval.storage.mistakes_file import load_mistakes
    from jungle_eval.storage.results_file import load_results

__all__ = [
    "Comparison",
    "Mistake",
    "MistakeReport",
    "Results",
    "Score",
    "compare",
    "load_mistakes",
    "load_results",
    "mistakes",
    "score",
    "table",
    "tournament",
    "write_reports",
]

_MODULES = {
    "Comparison": "comparing",
    "Mistake": "mistake_report",
    "MistakeReport": "mistake_report",
    "Results": "results",
    "Score": "results",
    "compare": "comparing",
    "load_mistakes": "storage.mistakes_file",
    "load_results": "storage.results_file",
    "mistakes": "judging",
    "score": "running",
    "table": "reports.terminal",
    "tournament": "running",
    "write_reports": "reports.writing",
}


def __getattr__(name: str) -> Any:
    # Importing on first use lets --help answer without waiting for Numba.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
