"""Drawing learning curves."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from jungle_env.files.disk import replacing
from jungle_env.kernels.schema import Array
from jungle_train.runs.file_names import COST_COLUMNS, SCORE_COLUMNS
from jungle_train.runs.settings import RunSettings

DOTS_PER_INCH = 130

Numbers = Sequence[float] | Array


def draw_learning_curve(path: Path, rows: list[dict[str, Any]], settings: RunSettings) -> None:
    panels = {SCORE_COLUMNS: f"Score with its 95% interval, {settings.evaluation_games:,} unseen"}
    if settings.judge:
        panels[COST_COLUMNS] = f"Cost with its 95% interval, {settings.judged_games:,} unseen"
    figure = Figure(figsize=(7, 4 * len(panels)), layout="constrained")
    for index, (columns, title) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(len(panels), 1, index)
        for name in (name for name in rows[-1] if name.endswith(f"/{columns[0]}")):
            opponent, players, _ = name.split("/")
            keys = settings.UNIT, *(f"{opponent}/{players}/{column}" for column in columns)
            done, mean, low, high = ([row[key] for row in rows if name in row] for key in keys)
            label = f"against {opponent}, {players[0]} players"
            draw_band(axes, done, mean, low, high, label=label)
        is_score = columns == SCORE_COLUMNS
        label_axes(axes, settings.UNIT, "score" if is_score else "win chance given away in a game")
        axes.set_ylim((0, 1) if is_score else (min(0, axes.get_ylim()[0]), axes.get_ylim()[1]))
        axes.set_title(f"{title} games a point", fontsize=11)
        axes.legend(loc="lower right" if is_score else "upper right")
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=DOTS_PER_INCH)


def draw_band(
    axes: Axes, done: Numbers, score: Numbers, low: Numbers, high: Numbers, **style: Any
) -> None:
    """Draw a line of scores inside its confidence interval."""
    (line,) = axes.plot(done, score, marker=".", **style)
    if len(done) == 1:  # A band would have no width.
        axes.vlines(done, low, high, color=line.get_color(), alpha=0.3, linewidth=4)
    axes.fill_between(done, low, high, color=line.get_color(), alpha=0.2, linewidth=0)


def label_axes(axes: Axes, unit: str, score: str) -> None:
    """Label the axes. This fixes their range, so call it after drawing the lines."""
    axes.set(xlabel=f"training {unit}", ylabel=score, xlim=(0, None))
    if unit != "seconds":
        axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
