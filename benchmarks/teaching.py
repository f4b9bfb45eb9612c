"""Compare learning from rewards and from a judge's costs: python benchmarks/teaching.py --help"""

import csv
import tempfile
import time
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tyro
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

import jungle_eval
import jungle_train
from jungle_env.files.disk import replacing, write_atomically

SIGNALS: dict[str, dict[str, Any]] = {
    "all": {"teacher": "judge"},
    "taken": {"teacher": "judge", "teacher_signal": "taken"},
    "reward": {},
}
LABELS = {"all": "costs of all actions", "taken": "cost of the action taken", "reward": "reward"}
# The number of seeds for each length. Each is a run of its own, with the defaults for that length.
SEEDS = {
    "all": {20_000: 1, 100_000: 3, 500_000: 1, 2_000_000: 3},
    "taken": {20_000: 1, 100_000: 1, 500_000: 1},
    "reward": {20_000: 1, 100_000: 1, 500_000: 1, 2_000_000: 1, 18_000_000: 1},
}
GAMES = 20_000


class Row(NamedTuple):
    signal: str
    steps: int
    seed: int
    cpu_seconds: int
    opponent: str
    games: int
    score: float
    low: float
    high: float


def measure(signal: str, steps: int, seed: int, runs: Path) -> list[Row]:
    """Score a run, which is trained first unless `runs` has it."""
    run = runs / f"{signal}-{steps}-{seed}"
    if not (timing := run / "cpu_seconds.txt").exists():
        options = SIGNALS[signal] | {"evaluations": 1, "evaluation_games": 2, "final_games": 2}
        with tempfile.TemporaryDirectory() as warm_up:  # So that imports are not timed.
            jungle_train.train_ppo(out=warm_up, steps=512, **options)
        began = time.process_time()
        jungle_train.train_ppo(out=run, steps=steps, seed=seed, **options)
        write_atomically(timing, f"{time.process_time() - began:.0f}\n")
    rows = []
    for opponent in "greedy", "ppo-v2":
        found = jungle_eval.score(run, opponent, GAMES)
        figures = (round(figure, 5) for figure in (found.score, found.low, found.high))
        rows.append(Row(signal, steps, seed, int(timing.read_text()), opponent, GAMES, *figures))
        print(*rows[-1], flush=True)
    return rows


def draw(path: Path, rows: list[Row]) -> None:
    """Plot the mean over seeds. The intervals are about as high as the markers."""
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "teaching", "font.size": 12}
    with rc_context(style), replacing(path) as scratch:
        figure = Figure(figsize=(8, 4.4), layout="constrained")
        by_steps, by_time = figure.subplots(1, 2, sharey=True)
        for signal, label in LABELS.items():
            own = [row for row in rows if (row.signal, row.opponent) == (signal, "greedy")]
            means = [
                np.mean([(row.steps, row.cpu_seconds, row.score) for row in seeds], axis=0)
                for _, seeds in groupby(own, lambda row: row.steps)
            ]
            steps, seconds, scores = np.transpose(means)
            by_steps.plot(steps, scores, "o-", markersize=4, label=label)
            by_time.plot(seconds, scores, "o-", markersize=4)
        for axes, name in (by_steps, "decisions"), (by_time, "CPU seconds"):
            axes.set(xscale="log", xlabel=name)
            axes.xaxis.set_major_formatter(EngFormatter())
            axes.grid(alpha=0.3)
        by_steps.set_ylabel("score against greedy")
        by_steps.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        figure.legend(loc="outside upper center", ncols=3, frameon=False)
        figure.savefig(scratch, metadata={"Date": None})


def main(runs: Path = Path("runs/teaching"), out: Path = Path("docs/data")) -> None:
    """Train what `runs` lacks, and write teaching.csv and teaching.svg."""
    rows = [
        row
        for signal, lengths in SEEDS.items()
        for steps, seeds in lengths.items()
        for seed in range(seeds)
        for row in measure(signal, steps, seed, runs)
    ]
    with replacing(out / "teaching.csv") as path, path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([Row._fields, *rows])
    draw(out / "teaching.svg", rows)


if __name__ == "__main__":
    tyro.cli(main)
