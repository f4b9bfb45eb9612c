"""The picture of a run's scores."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from jungle_env.support.files import replacing


def draw_learning_curve(path: Path, rows: list[dict[str, Any]], unit: str, games: int) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot()
    for name in (name for name in rows[-1] if name.endswith("/score")):
        stem = name.removesuffix("/score")
        points = [row for row in rows if name in row]
        done, score, low, high = (
            [row[key] for row in points] for key in (unit, name, f"{stem}/low", f"{stem}/high")
        )
        opponent, players = stem.split("/")
        axes.plot(done, score, marker=".", label=f"against {opponent}, {players[0]} players")
        axes.fill_between(done, low, high, alpha=0.2, linewidth=0)
    axes.set(xlabel=f"training {unit}", ylabel="score", ylim=(0, 1), xlim=(0, None))
    axes.set_title(f"Score with its 95% interval, {games:,} unseen games a point", fontsize=11)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=130)
