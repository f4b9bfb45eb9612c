"""Showing how far the stages of a long job are, on standard error."""

import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Takes a stage's name, and the fraction of it that has been done since the last call.
Advance = Callable[[str, float], None]


@contextmanager
def shown_stages() -> Iterator[Advance]:
    """Show a bar for each stage on a terminal, and a line for each tenth in a log."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    console, one_thread, began = Console(stderr=True), threading.Lock(), time.monotonic()
    done: dict[str, float] = defaultdict(float)
    tasks: dict[str, TaskID] = {}

    def advance(stage: str, fraction: float) -> None:
        with one_thread:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=1)
            tenths_before = int(10 * done[stage] + 1e-6)
            done[stage] += fraction
            bars.update(tasks[stage], completed=done[stage])
            if not console.is_terminal and int(10 * done[stage] + 1e-6) > tenths_before:
                line = f"{stage}: {min(done[stage], 1):.0%} after {time.monotonic() - began:.0f} s"
                print(line, file=sys.stderr, flush=True)

    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:
        yield advance


def advancing(advance: Advance, stage: str, share: float) -> Callable[[int, int], None]:
    """Make a callback that reports a job's progress as this share of a stage."""
    reached = 0.0

    def progress(done: int, total: int) -> None:
        nonlocal reached
        fraction = done / total if total else 1.0
        advance(stage, share * (fraction - reached))
        reached = fraction

    return progress
