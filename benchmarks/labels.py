"""Time `win_chances(positions)` beside another checkout: python benchmarks/labels.py --help"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median

import tyro

# The decisions of 64 games of the judge against itself. It prints their labels a second.
TIMING = """
import sys, time
import numpy as np
from jungle_agents import win_chances
from jungle_env import Game, Positions

positions, met = Positions.new(Game(), 64).advance(0), []
while len(positions):
    met.append(positions)
    positions = positions.apply(np.nanargmax(win_chances(positions), 1)).advance(0)
    positions = positions[~positions.is_terminal]
decisions, threads = Positions.concatenate(met), int(sys.argv[1])
start = time.perf_counter()
win_chances(decisions, **({"threads": threads} if threads > 1 else {}))
print(len(decisions) / (time.perf_counter() - start))
"""


def rate(checkout: Path, threads: int) -> float:
    path = os.pathsep.join(str(checkout / folder) for folder in (".", "agents"))
    command = [sys.executable, "-P", "-c", TIMING, str(threads)]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}))


def main(other: Path, /, rounds: int = 5) -> None:
    """Divide this checkout's rate by that of the other on one thread. They take turns."""
    here = Path(__file__).parents[1]
    rates = [(rate(other, 1), rate(here, 1), rate(here, 2)) for _ in range(rounds)]
    for threads in 1, 2:
        ratios = [row[threads] / row[0] for row in rates]
        print(
            f"{threads} thread(s): {median(row[threads] for row in rates):,.0f} labels a second, "
            f"{median(ratios):.2f} times the other's ({min(ratios):.2f} to {max(ratios):.2f})"
        )


if __name__ == "__main__":
    tyro.cli(main)
