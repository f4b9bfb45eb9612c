"""The games that this process is solving, for threads that want the same one or wait for it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from jungle_agents.solver.solving import STAGES, Solution


class Reached(NamedTuple):
    stage: int  # a place in STAGES
    fraction: float


@dataclass
class Solving:
    """A solve in progress. `reached` is None at first, and while another process does the work."""

    fingerprint: str
    reached: Reached | None = None
    solution: Solution | None = None
    turn: threading.Lock = field(default_factory=threading.Lock)

    def advance(self, stage: str, fraction: float) -> None:
        place = STAGES.index(stage)
        with _lock:
            before = self.reached.fraction if self.reached and self.reached.stage == place else 0
            self.reached = Reached(place, min(before + fraction, 1))


_lock = threading.Lock()
_by_thread: dict[int, Solving] = {}


@contextmanager
def taking_part(fingerprint: str) -> Iterator[Solving]:
    """Yield the `Solving` that all threads share for one layout, to one thread at a time."""
    with _lock:
        same = (one for one in _by_thread.values() if one.fingerprint == fingerprint)
        solving = _by_thread[threading.get_ident()] = next(same, Solving(fingerprint))
    try:
        with solving.turn:
            yield solving
    finally:
        with _lock:
            del _by_thread[threading.get_ident()]


def solving_in(thread: int) -> Solving | None:
    """Return what this thread is solving or waiting for, if anything."""
    return _by_thread.get(thread)
