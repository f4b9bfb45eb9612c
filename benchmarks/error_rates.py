"""Simulate ratings, methods and sequential tests whose truth is known.

python benchmarks/error_rates.py [RUNS]
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests/support"))

from simulation import method_coverage, rating_coverage, sequential_rates


def main(runs: int) -> None:
    for elos, players, blocks in [
        ((0, 0), 2, 200),
        ((0, 0, 0, 0), 2, 200),
        ((0, 0, 0), 3, 200),
        ((0, 0, 0, 0), 4, 100),
        ((200, 100, -300, 0), 2, 20),
        ((200, 100, -300, 0), 4, 20),
        ((-800, 50, 0), 2, 100),
        ((-800, 50, 0), 3, 100),
    ]:
        coverage = rating_coverage(elos, players, blocks, runs)
        print(f"ratings {elos}, {players} players, {blocks} blocks: {coverage:.1%}")
    for case in [
        ((3, 1), 0, 100),
        ((3, 3), 0, 100),
        ((3, 1), 0, 0),
        ((3, 1), 200, 50),
        ((5, 1), 600, 50),
    ]:
        score, rating = method_coverage(*case, 300, runs)
        print(f"method (seeds, lead, spread) {case}: score {score:.1%}, rating {rating:.1%}")
    for score, swept in [(0.5, 0), (0.5, 1), (0.52, 0), (0.52, 1), (0.51, 0), (0.6, 0), (0.9, 0)]:
        print(f"sequential, score {score}, swept {swept}: {sequential_rates(score, swept, runs)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
