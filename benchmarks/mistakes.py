"""Check and time the counting of mistakes: python benchmarks/mistakes.py [PART...]

The parts are `identity`, `speed` and `coverage`. With none named, all are run.
"""

import sys
import time
from statistics import median

from jungle_eval import mistakes, score

AGENTS = "random", "greedy", "heuristic"
# Each judge with a layout, the players, and games enough for about half a second.
JUDGES = [
    ("perfect", "mini", 2, 10_000),
    ("expert", "standard", 2, 400),
    ("expert", "standard", 4, 200),
    ("mcts", "patterns", 2, 100),
]


def identity(games: int = 40_000) -> None:
    """The games needed go with the square of an interval's width."""
    for agent in AGENTS:
        report = mistakes(agent, "perfect", games, layout="mini")
        wins = score(agent, "perfect", games, layout="mini")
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


def speed(repeats: int = 3) -> None:
    """The agents' own time is that of the same games without a judge."""
    for judge, layout, players, games in JUDGES:
        game = {"players": players, "layout": layout}
        mistakes("greedy", games=8, judge=judge, **game), score(judge, judge, 8, **game)  # Warm up.
        ratios = []
        for _ in range(repeats):
            judging = cpu_seconds(mistakes, "greedy", "greedy", games, judge=judge, **game)
            judging -= cpu_seconds(score, "greedy", "greedy", games, **game)
            ratios.append(judging / cpu_seconds(score, judge, judge, games, **game))
        print(
            f"{judge}, {layout}, {players} players, {games:,} games: judging takes "
            f"{median(ratios):.2f} times as long as playing "
            f"({min(ratios):.2f} to {max(ratios):.2f})"
        )


def coverage(runs: int = 300) -> None:
    """How often the intervals of short runs hold the cost that a long one finds."""
    truth = mistakes("heuristic", games=200_000, layout="mini", seed=runs, top=0).lost
    for games in 20, 200:
        reports = (
            mistakes("heuristic", games=games, layout="mini", seed=seed, top=0)
            for seed in range(runs)
        )
        covered = sum(report.low <= truth <= report.high for report in reports)
        print(f"{games} games: {covered} of {runs} intervals hold the cost")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (identity, speed, coverage)}
    for name in sys.argv[1:] or parts:
        parts[name]()
