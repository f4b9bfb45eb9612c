"""The cache of solved tables. A missing, damaged or unwritable cache stops no program."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import safetensors
import safetensors.numpy

from jungle_agents.solver.numbering import numbering_of
from jungle_agents.solver.size import check_solvable, single_game
from jungle_agents.solver.solving import Progress, Solution, solve
from jungle_agents.solver.underway import taking_part
from jungle_env import Game, JungleError
from jungle_env.compiler.kernel_cache import CACHE_ROOTS, say
from jungle_env.files.disk import Stamp, stamp_of, user_path, write_atomically
from jungle_env.files.locks import file_lock
from jungle_env.runtime.threads import usable_cores

FORMAT = 1
# Solved tables and trained judges are kept beside the kernels, unless this names a folder for them.
_OWN_ROOT = os.environ.get("JUNGLEFEEST_JUDGES")
KEPT_ROOTS = [user_path(_OWN_ROOT).absolute()] if _OWN_ROOT else CACHE_ROOTS
FOLDERS = [root / "solved" for root in KEPT_ROOTS]
_KEY = "junglefeest_solution"
_START = f'{{"__metadata__":{{"{_KEY}"'.encode()


class Cached(NamedTuple):
    solution: Solution
    path: Path | None  # None if it could not be kept
    is_new: bool


def cached_solution(
    game: Game, threads: int | None = None, progress: Progress | None = None
) -> Cached:
    """Read the solution, or else solve the game, on every core by default, and keep it."""
    check_solvable(game := single_game(game))
    if found := _find(game):
        return found
    with taking_part(game.layout.fingerprint) as solving, _one_at_a_time(game):
        if found := _find(game):
            return found
        if solving.solution:  # Another thread has just solved it, and could not keep it.
            return Cached(solving.solution, None, is_new=False)
        if progress is None:
            say(f"solving the layout {game.layout.name!r}, which later runs reuse...")

        def advance(stage: str, fraction: float) -> None:
            solving.advance(stage, fraction)
            if progress:
                progress(stage, fraction)

        solving.solution = solve(game, threads or usable_cores(), advance)
        return Cached(solving.solution, _keep(game, solving.solution), is_new=True)


def is_cached(game: Game) -> bool:
    """Whether the game has a cached table, which may yet turn out to be damaged."""
    if game.players != 2 or (game := single_game(game)).family:
        return False
    name = _file_name(game)  # Each call of `win_chances` asks, so no Path is made.
    return any(stamp_of(f"{folder}{os.sep}{name}") for folder in FOLDERS)


def is_table_file(path: Path) -> bool:
    """Whether the file starts as a solved table does, even if it is cut off."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(8 + len(_START))[8:] == _START
    return False


def read_table(path: Path, game: Game) -> Solution:
    """Read the solution from a copy of a cached file, which must be whole and of this game."""
    check_solvable(game := single_game(game))
    return _read_once(path, stamp_of(path), game)


@lru_cache(maxsize=2)
def _read_once(path: Path, stamp: Stamp | None, game: Game) -> Solution:
    if (solution := _read(path, game)) is None:
        raise JungleError(
            f"{path}: is damaged, or is the solved table of another layout than "
            f"{game.layout.name!r} ({game.layout.fingerprint})"
        )
    return solution


def _file_name(game: Game) -> str:
    return f"{game.layout.fingerprint}-v{FORMAT}.safetensors"


def _paths(game: Game) -> list[Path]:
    return [folder / _file_name(game) for folder in FOLDERS]


def _header(game: Game, solution: Solution) -> dict[str, object]:
    checksum = hashlib.sha256()
    for array in solution:
        checksum.update(array.data)
    return {
        "format": FORMAT,
        "fingerprint": game.layout.fingerprint,
        "sha256": checksum.hexdigest(),
    }


def _find(game: Game) -> Cached | None:
    for path in _paths(game):
        if solution := _read(path, game):
            return Cached(solution, path, is_new=False)
    return None


def _read(path: Path, game: Game) -> Solution | None:
    # Kernels do not check bounds.
    expected = ("float32", (len(numbering_of(game).stars),) * 2)
    with suppress(Exception), safetensors.safe_open(path, "numpy") as file:
        solution = Solution(*map(file.get_tensor, Solution._fields))
        fits = all((array.dtype.name, array.shape) == expected for array in solution)
        if fits and json.loads(file.metadata()[_KEY]) == _header(game, solution):
            return solution
    return None


def _keep(game: Game, solution: Solution) -> Path | None:
    data = safetensors.numpy.save(solution._asdict(), {_KEY: json.dumps(_header(game, solution))})
    reasons = []
    for path in _paths(game):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)
        except OSError as error:
            reasons.append(f"{path.parent}: {error.strerror or error}")
        else:
            return path
    say(f"the solution is not kept ({reasons[0]}); set JUNGLEFEEST_JUDGES to a folder with room")
    return None


@contextmanager
def _one_at_a_time(game: Game) -> Iterator[None]:
    """Wait for another process that is solving this game. Without a lock, both solve it."""
    with ExitStack() as holding:
        for path in _paths(game):
            with suppress(OSError, NotImplementedError):
                path.parent.mkdir(parents=True, exist_ok=True)
                try:
                    holding.enter_context(file_lock(lock := path.with_suffix(".lock")))
                except TimeoutError:
                    say(f"waiting for another run that is solving {game.layout.name!r}...")
                    holding.enter_context(file_lock(lock, seconds=-1))  # No time limit.
                break
        yield
