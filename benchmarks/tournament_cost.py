"""What a tournament adds to playing its games, and its peak memory as it grows."""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median

import numpy as np
import tyro

from jungle_env import Game
from jungle_env.stepping.agents import SeatedAgent
from jungle_env.stepping.many_games import BatchStepper
from jungle_env.stepping.settings import Settings
from jungle_eval import tournament
from jungle_eval.runner.plan import CHUNK_GAMES


def bare_seconds(names: tuple[str, str], games: int) -> float:
    """The time to play the games in full batches, keeping nothing."""
    game, start = Game(), time.perf_counter()
    agents = [SeatedAgent(name, game, 0) for name in names]
    for first in range(0, games, CHUNK_GAMES):
        slots = BatchStepper(game, min(CHUNK_GAMES, games - first), Settings())
        slots.seed_agents(first)
        slots.start_with(first + slots.all)
        while slots.movers.max() >= 0:
            for seat, agent in enumerate(agents):
                if len(turns := np.flatnonzero(slots.movers == seat)):
                    slots.play(turns, agent.act_in(slots, turns))
    return time.perf_counter() - start


def tournament_seconds(names: tuple[str, str], games: int, workers: int = 1) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        tournament(names, games, out=folder, workers=workers)
        return time.perf_counter() - start


def peak_megabytes(games: int, workers: int) -> list[float]:
    """Of this process, and of the largest of its workers."""
    tournament_seconds(("random", "random"), games, workers)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return [
        resource.getrusage(who).ru_maxrss / unit
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    ]


def main(repeats: int = 3, memory: bool = True, scale: float = 1) -> None:
    """Print both tables. `scale` multiplies the games of the timed runs."""
    if memory:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            fresh.submit(peak_megabytes, 2, 1).result()  # Compiling takes memory of its own.
        print("| games | workers | peak MiB | of a worker |\n|---|---|---|---|")
        for workers in 1, 2:
            for games in 100_000, 1_000_000:
                with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                    own, worker = fresh.submit(peak_megabytes, games, workers).result()
                of_worker = f"{worker:.0f}" if workers > 1 else ""
                print(f"| {games:,} | {workers} | {own:.0f} | {of_worker} |")

    print("\n| agents | games | bare play | tournament | added |\n|---|---|---|---|---|")
    for names, usual in (("random", "random"), 300_000), (("greedy", "heuristic"), 10_000):
        games = max(2, int(usual * scale))
        tournament_seconds(names, 2)  # Loads the kernels.
        runs = [
            (bare_seconds(names, games), tournament_seconds(names, games)) for _ in range(repeats)
        ]
        bare, whole = map(median, zip(*runs, strict=True))
        print(
            f"| {', '.join(names)} | {games:,} | {bare:.2f} s | {whole:.2f} s "
            f"| {whole / bare - 1:.0%} |"
        )


if __name__ == "__main__":
    tyro.cli(main)
