"""Gather the learning curves of some runs of train/ppo.py into one table and one chart."""

import csv
import json
from pathlib import Path

import tyro
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from jungle_env.support.files import replacing

MEASURES = ("score", "low", "high")


def main(runs: tyro.conf.Positional[tuple[Path, ...]], out: Path = Path("docs/data")) -> None:
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.add_subplot(xlabel="training steps", ylabel="score against greedy")
    table: list[tuple[object, ...]] = [("protocol", "seed", "steps", "games", *MEASURES)]
    for run in runs:
        settings = json.loads((run / "settings.json").read_text())["settings"]
        rows = csv.DictReader((run / "progress.csv").read_text().splitlines())
        points = [
            (int(row["steps"]), *(float(row[f"greedy/2p/{name}"]) for name in MEASURES))
            for row in rows
            if row["greedy/2p/score"]
        ]
        protocol, seed, games = (settings[key] for key in ("protocol", "seed", "evaluation_games"))
        table += [(protocol, seed, steps, games, *scores) for steps, *scores in points]
        steps, score, low, high = zip(*points, strict=True)
        axes.plot(steps, score, marker=".", label=f"seed {seed}")
        axes.fill_between(steps, low, high, alpha=0.15, linewidth=0)

    axes.set_title(f"Protocol {protocol}: 95% intervals, {games:,} games a point", fontsize=11)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    out.mkdir(parents=True, exist_ok=True)
    with replacing(out / "ppo_curves.svg") as path, rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
    with replacing(out / "ppo_curves.csv") as path, path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(table)


if __name__ == "__main__":
    tyro.cli(main)
