"""Decisions a second in random play, beside the peers: make bench"""

import json
import platform
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import contenders
import numpy as np
import tyro
from contenders import Play
from rich import box
from rich.console import Console
from rich.table import Table

from jungle_env.files.disk import write_atomically
from jungle_env.runtime.threads import usable_cores

CONNECT_FOUR = "PettingZoo connect_four_v3"
BACKGAMMON = "OpenSpiel backgammon"
PGX_CONNECT_FOUR = "Pgx connect_four"
ONE_THREAD, TWO_THREADS = "BatchEnv, 1 thread", "BatchEnv, 2 threads"
MILLION, THOUSANDS = "BatchEnv, 1,000,000 games", "BatchEnv, 4,096 games"
TWO_PROCESSES = "BatchEnv, 2 processes"
FAMILIES = {f"{THOUSANDS}, family of {count:,}": count for count in (1, 16, 256, 4096, 10**9)}
BATCH_SIZES = (256, 1024, 4096, 16_384, 65_536, 262_144)

# A side with batch sizes is timed at the best of them.
SIDES: dict[str, tuple[Callable[..., Play], tuple[int, ...]]] = {
    TWO_THREADS: (partial(contenders.batch, threads=2), BATCH_SIZES),
    TWO_PROCESSES: (contenders.two_processes, (4096,)),
    ONE_THREAD: (contenders.batch, BATCH_SIZES),
    THOUSANDS: (contenders.batch, (4096,)),
    **{name: (partial(contenders.batch, layouts=n), (4096,)) for name, n in FAMILIES.items()},
    MILLION: (contenders.batch, (1_000_000,)),
    "greedy, batched": (partial(contenders.bot, "greedy"), (1024,)),
    "heuristic, batched": (partial(contenders.bot, "heuristic"), (1024,)),
    "mcts, batched": (partial(contenders.bot, "mcts"), (64,)),
    "ppo, batched": (partial(contenders.bot, "ppo"), (1024,)),
    "expert, batched": (partial(contenders.bot, "expert"), (64,)),
    **{
        f"vector env against {name}, {count}": (
            partial(contenders.vector, name, threads=threads),
            (1024,),
        )
        for name in ("random", "greedy", "heuristic", "ppo", "expert", "mcts")
        for threads, count in ((1, "1 thread"), (2, "2 threads"))
    },
    "AEC env": (contenders.aec, ()),
    "State": (contenders.state, ()),
    PGX_CONNECT_FOUR: (partial(contenders.pgx_game, "connect_four"), BATCH_SIZES),
    "Pgx backgammon": (partial(contenders.pgx_game, "backgammon"), BATCH_SIZES[:3]),
    BACKGAMMON: (contenders.open_spiel_backgammon, ()),
    CONNECT_FOUR: (contenders.connect_four, ()),
}
PEERS = (PGX_CONNECT_FOUR, "Pgx backgammon", BACKGAMMON, CONNECT_FOUR)
TARGETS = (
    (ONE_THREAD, CONNECT_FOUR, 250),
    (TWO_THREADS, ONE_THREAD, 1.7),
    (TWO_PROCESSES, ONE_THREAD, None),
    (TWO_THREADS, PGX_CONNECT_FOUR, 2),
    (MILLION, THOUSANDS, 0.5),
    *((name, THOUSANDS, 0.6 if count <= 256 else None) for name, count in FAMILIES.items()),
    ("AEC env", CONNECT_FOUR, 6),
    ("State", BACKGAMMON, 2),
    ("greedy, batched", CONNECT_FOUR, 8),
    ("heuristic, batched", CONNECT_FOUR, 8),
)

Rates = dict[str, list[float]]


def main(
    rounds: int = 25, seconds: float = 0.4, only: tuple[str, ...] = (), out: Path | None = None
) -> None:
    """Time every side in turn, round after round, so that all meet the same conditions.

    Args:
        rounds: How often each side is timed.
        seconds: The length of one timing.
        only: Time just the sides whose names hold one of these words.
        out: A folder for speed.json and speed.svg.
    """
    console = Console(width=120)
    plays, sizes = {}, {}
    for name, (make, batch_sizes) in SIDES.items():
        if only and not any(word.lower() in name.lower() for word in only):
            continue
        try:
            with console.status(f"warming up {name}"):
                plays[name], sizes[name] = warm_up(make, batch_sizes, seconds)
        except ImportError as error:
            console.print(f"{name} is MISSING: {error}. Install the 'bench' extra.", markup=False)

    rates: Rates = {name: [] for name in plays}
    for _ in range(rounds):
        for name, play in plays.items():
            rates[name].append(rate(play, seconds))
    console.print(rates_table(rates, sizes), ratios_table(rates), describe_machine())
    if out:
        from speed_chart import draw_chart

        out.mkdir(parents=True, exist_ok=True)
        record = {"format": 1, "machine": describe_machine(), "sizes": sizes, "rates": rates}
        write_atomically(out / "speed.json", json.dumps(record, indent=1) + "\n")
        left_out = MILLION, THOUSANDS, TWO_PROCESSES, *FAMILIES
        shown = {
            name: rates[name]
            for name in rates
            if name not in left_out and "batched" not in name and "against" not in name
        }
        draw_chart(out / "speed.svg", shown, PEERS)


def rate(play: Play, seconds: float) -> float:
    decisions, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        decisions += play()
    return round(decisions / elapsed)


def warm_up(make: Callable[..., Play], sizes: tuple[int, ...], seconds: float) -> tuple[Play, int]:
    plays = {size: make(size) for size in sizes} or {1: make()}
    for play in plays.values():
        play()
    best = max(plays, key=lambda size: max(rate(plays[size], seconds) for _ in range(2)))
    return plays[best], best


def rates_table(rates: Rates, sizes: dict[str, int]) -> Table:
    table = Table("side", "batch", "decisions a second", "quartiles", box=box.MARKDOWN)
    for name, values in rates.items():
        low, median, high = np.percentile(values, (25, 50, 75))
        table.add_row(name, f"{sizes[name]:,}", f"{median:,.0f}", f"{low:,.0f} to {high:,.0f}")
    return table


def ratios_table(rates: Rates) -> Table:
    table = Table("side", "against", "ratio", "quartiles", "target", box=box.MARKDOWN)
    for name, peer, target in TARGETS:
        if name not in rates or peer not in rates:
            table.add_row(name, peer, "not measured", "", str(target or ""))
            continue
        low, median, high = np.percentile(np.divide(rates[name], rates[peer]), (25, 50, 75))
        verdict = f"{target}, MISSED" if target and median < target else str(target or "")
        table.add_row(name, peer, f"{median:.2f}", f"{low:.2f} to {high:.2f}", verdict)
    return table


def describe_machine() -> str:
    processor = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).exists():
        models = (line for line in info.read_text().splitlines() if line.startswith("model name"))
        processor = next(models, processor).rpartition(": ")[2]
    parts = [f"{usable_cores()} cores of {processor}", f"Python {platform.python_version()}"]
    for library in ("numba", "numpy", "pettingzoo", "open_spiel", "pgx", "jax"):
        try:
            parts.append(f"{library} {version(library)}")
        except PackageNotFoundError:
            parts.append(f"no {library}")
    return ", ".join(parts)


if __name__ == "__main__":
    tyro.cli(main)
