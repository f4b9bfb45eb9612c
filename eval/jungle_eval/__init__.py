"""Evaluation of agents: tournaments, scores with confidence intervals, and regret.

The names in `__all__` are the public interface. The modules behind them may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jungle_eval.costs.mistakes import mistakes
    from jungle_eval.costs.mistakes_file import load_mistakes
    from jungle_eval.mistake_report import Mistake, MistakeReport
    from jungle_eval.reports.terminal import table
    from jungle_eval.reports.writing import write_reports
    from jungle_eval.results import Results, Score
    from jungle_eval.tournaments.compare import Comparison, compare
    from jungle_eval.tournaments.results_file import load_results
    from jungle_eval.tournaments.tournament import score, tournament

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
    "Comparison": "tournaments.compare",
    "Mistake": "mistake_report",
    "MistakeReport": "mistake_report",
    "Results": "results",
    "Score": "results",
    "compare": "tournaments.compare",
    "load_mistakes": "costs.mistakes_file",
    "load_results": "tournaments.results_file",
    "mistakes": "costs.mistakes",
    "score": "tournaments.tournament",
    "table": "reports.terminal",
    "tournament": "tournaments.tournament",
    "write_reports": "reports.writing",
}


def __getattr__(name: str) -> Any:
    # Importing on first use spares a worker process the libraries that write reports.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
