"""What the requests about a game or a file are waiting for, so that the page can say so."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from jungle_agents.solver.solving import STAGES
from jungle_agents.solver.underway import solving_in
from jungle_env.runtime.interrupts import cancelled_by, stop_if_cancelled
from jungle_play.web.views import View

_SOLVING = "Solving this layout"
_COMPILING = "Compiling, which a machine does only once…"


class _ThreadsInside(event.Listener):
    """Tracks the threads that are between the start and the end of one kind of Numba event."""

    def __init__(self, kind: str) -> None:
        self._depths = Counter[int]()
        event.register(kind, self)

    def on_start(self, started: Any) -> None:
        self._depths[threading.get_ident()] += 1

    def on_end(self, ended: Any) -> None:
        self._depths[threading.get_ident()] -= 1

    def threads(self) -> set[int]:
        return {thread for thread, depth in dict(self._depths).items() if depth > 0}


# A thread also takes the lock to load from the cache, so it may wait while another compiles.
_compiling, _at_compiler = _ThreadsInside("numba:compile"), _ThreadsInside("numba:compiler_lock")


class Work:
    """Tracks the requests under way, by their paths."""

    def __init__(self) -> None:
        self._paths: dict[int, str] = {}
        self._given_up = threading.Event()

    @contextmanager
    def on(self, path: str) -> Iterator[None]:
        self._paths[threading.get_ident()] = path
        with cancelled_by(self._given_up):
            try:
                yield
            finally:
                del self._paths[threading.get_ident()]
                # Work that was given up inside an agent looks like that agent's fault.
                stop_if_cancelled()

    def give_up(self) -> None:
        """Make long work raise `CancelledError`, now and from now on."""
        self._given_up.set()

    def view(self, path: str) -> View:
        """Say what a request waits for, and how far that is. Either is None if it is unknown."""
        paths = self._paths.copy()
        threads = {thread for thread in paths if _subject(paths[thread]) == _subject(path)}
        solving = next(filter(None, map(solving_in, threads)), None)
        if _compiling.threads() and threads & _at_compiler.threads():
            return {"reason": f"{_SOLVING}. " * bool(solving) + _COMPILING, "progress": None}
        if not (solving and solving.reached):
            return {"reason": solving and f"{_SOLVING}…", "progress": None}
        stage, fraction = solving.reached
        return {"reason": f"{_SOLVING}, step {stage + 1} of {len(STAGES)}", "progress": fraction}


def _subject(path: str) -> list[str]:
    """Return the part of a path that names a game or file, such as `games` and a key."""
    return path.split("/")[:2]
