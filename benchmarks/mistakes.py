"""Check and time the counting of mistakes: python benchmarks/mistakes.py --help"""

import tempfile
import time
from pathlib import Path
from statistics import median

import tyro

from jungle_eval import mistakes, score, tournament

AGENTS = "random", "greedy", "heuristic"
# Each judge with a layout, the players and the games.
ESTIMATING_JUDGES = [
    ("expert", "standard", 2, 400),
    ("expert", "standard", 4, 200),
    ("mcts", "patterns", 2, 16),
]


def identity(layout: str = "mini", games: int = 10_000) -> None:
    """The games needed go with the square of an interval's width."""
    for agent in AGENTS:
        report = mistakes(agent, "perfect", games, layout=layout, judge="perfect")
        wins = score(agent, "perfect", games, layout=layout)
        saving = ((wins.high - wins.low) / (report.high - report.low)) ** 2
        print(
            f"{agent}: one half minus the cost {0.5 - report.lost:.2%} "
            f"({0.5 - report.high:.2%} to {0.5 - report.low:.2%}), "
            f"score {wins.score:.2%} ({wins.low:.2%} to {wins.high:.2%}), "
            f"{games:,} games, {saving:.0f} times fewer games"
        )


def cpu_seconds(function, *arguments, **options) -> float:
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def speed(small_layout: str = "mini", repeats: int = 3) -> None:
    """The agents' own time is that of the same games without a judge."""
    for judge, layout, players, games in [("perfect", small_layout, 2, 4000), *ESTIMATING_JUDGES]:
        game = {"players": players, "layout": layout}
        mistakes("greedy", judge, 8, judge=judge, **game)  # Warm up.
        played, read = [], []
        with tempfile.TemporaryDirectory() as folder:
            tournament(["greedy", "heuristic"], games, out=folder, records=True, **game)
            records = Path(folder, "records.jsonl")
            share = games / len(records.read_bytes().splitlines())
            for _ in range(repeats):
                playing = cpu_seconds(score, judge, judge, games, **game)
                both = cpu_seconds(mistakes, "greedy", "greedy", games, judge=judge, **game)
                agents = cpu_seconds(score, "greedy", "greedy", games, **game)
                played.append((both - agents) / playing)
                read.append(share * cpu_seconds(mistakes, records, judge=judge) / playing)
        print(
            f"{judge}, {layout}, {players} players, {games:,} games: judging takes "
            f"{spread(played)} times as long as playing, and {spread(read)} from records"
        )


def spread(ratios: list[float]) -> str:
    return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def coverage(layout: str = "mini", runs: int = 300) -> None:
    """How often the intervals of short runs hold the cost that a long one finds."""
    truth = mistakes("heuristic", "greedy", 100_000, layout=layout, seed=runs, judge="perfect").lost
    for games in 20, 200:
        reports = (
            mistakes("heuristic", "greedy", games, layout=layout, seed=seed, judge="perfect", top=0)
            for seed in range(runs)
        )
        covered = sum(report.low <= truth <= report.high for report in reports)
        print(f"{games} games: {covered} of {runs} intervals hold the cost")


if __name__ == "__main__":
    tyro.extras.subcommand_cli_from_dict({run.__name__: run for run in (identity, speed, coverage)})
