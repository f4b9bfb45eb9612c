"""`train_judge`, which solves a layout or trains its judge, and caches the result."""

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from jungle_agents.loading.kept_judges import kept_paths
from jungle_agents.networks.weights_file import read_weights
from jungle_agents.solver.cache import cached_solution
from jungle_agents.solver.size import is_solvable
from jungle_env import Game, JungleError
from jungle_env.errors import import_extra, listed, printable, whole_number
from jungle_env.files.disk import (
    GIVE_OVERWRITE,
    PathLike,
    check_destination,
    user_path,
    write_atomically,
)
from jungle_env.files.folder_lock import locked
from jungle_env.game import LayoutLike
from jungle_env.runtime.progress import shown_stages
from jungle_train.judge.run_folder import MAX_GAMES, Plan, default_games, read_plan, run_folder
from jungle_train.judge.summary import show_judge
from jungle_train.start_training import training_alone


def train_judge(
    layout: LayoutLike,
    players: int | Iterable[int] | None = None,
    *,
    games: int | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> Path:
    """Make a layout's default judge, as `jungle judge` does, and print how accurate it is.

    A game that is small enough is solved. For any other, two value networks start from the shipped
    ones and train by self-play on every core. Their error and threshold are then measured for each
    number of players, and stored in the file.

    Args:
        layout: A shipped layout's name, a layout file's path, a `Layout` or a family.
        players: One number of players or several. The default is 2, or those of the stopped run.
        games: The games of self-play for each network. The default is 60,000, and 15,000 more for
            each further number of players. With `resume`, a finished judge trains on to this total.
        out: A file to copy the judge to. Its path works wherever a judge or an agent is named.
        resume: Whether to go on from a stopped run, or from the judge that the layout has.
        overwrite: Whether to replace `out`. Without `resume`, the layout's judge is replaced too,
            once the new one is ready, and a stopped run is discarded.

    Returns:
        The judge's file, or `out` if it is given. If some games were solved and others trained,
        it is the file of the networks.

    Raises:
        JungleError: An argument is invalid, or `out`, a judge or a stopped run would be replaced.
        OSError: The judge cannot be written.
    """
    if games is not None:
        games = whole_number("games", games, 1, MAX_GAMES)
    if out is not None:
        check_destination(out := user_path(out), overwrite, GIVE_OVERWRITE)
        out.parent.mkdir(parents=True, exist_ok=True)
    folder = run_folder(Game(layout=layout))
    stopped = read_plan(folder) if resume else None
    if players is None:
        players = stopped.players if stopped else 2
    counts = listed("players", players, 16) if isinstance(players, Iterable) else [players]
    unsolved = sorted({Game(count, layout) for count in counts}, key=lambda game: game.players)
    if not unsolved:
        raise JungleError("players needs at least one count")

    if table := _solved_table(unsolved[0]):
        path, unsolved = table, unsolved[1:]
    if unsolved:
        path = _trained_judge(unsolved, folder, games, resume, overwrite)
    if out is None:
        return path
    if any(_kept(game)[0].read_bytes() != path.read_bytes() for game in unsolved[1:]):
        raise JungleError("these numbers of players have different judges; copy one at a time")
    write_atomically(out, path.read_bytes(), overwrite, GIVE_OVERWRITE)
    print("A copy to share is", printable(str(out)))
    return out


def _solved_table(game: Game) -> Path | None:
    if not is_solvable(game):
        return None
    # The solver finds out only on its way that a turn has too many positions.
    with suppress(JungleError), shown_stages() as advance:
        if path := cached_solution(game, None, advance).path:
            print("With 2 players the game is solved, so its costs are exact.")
            print("The table is", printable(str(path)))
        return path
    return None


def _trained_judge(
    games: list[Game], folder: Path, length: int | None, resume: bool, overwrite: bool
) -> Path:
    training = import_extra("jungle_train.judge.training", "train")
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, "another `jungle judge` of this layout"):
        if plan := _plan(games, folder, length, resume, overwrite):
            try:
                with training_alone(), shown_stages() as advance:
                    training.train(games, plan, folder, advance)
            except KeyboardInterrupt as stop:
                stop.add_note("the run is saved; go on with the same command and --resume")
                raise
    with suppress(OSError):  # Another run may have begun in it.
        folder.rmdir()
    paths = [path for game in games for path in _kept(game)[:1]]
    for game, path in zip(games, paths, strict=True):
        show_judge(game, path)
    return paths[0]


def _plan(
    games: list[Game], folder: Path, length: int | None, resume: bool, overwrite: bool
) -> Plan | None:
    """Plan the run to start or finish. Return None if the judge has trained enough."""
    players = tuple(game.players for game in games)
    new = Plan(players, length or default_games(len(players)))
    if overwrite and not resume:
        return new
    if stopped := read_plan(folder):
        if resume and stopped.players == players and length in (None, stopped.games):
            return stopped
        flags = ["--resume", "--players", *map(str, stopped.players), "--games", str(stopped.games)]
        raise JungleError(
            f"this layout has a stopped run; finish it with {shlex.join(flags)}, "
            "or start anew with --overwrite alone"
        )
    kept = [_kept(game) for game in games]
    if (start := next((paths[0] for paths in kept if paths), None)) is None:
        return new
    if not resume:
        raise JungleError(
            f"this layout has a judge already: {start}\ngive --resume to see its accuracy or "
            "to copy it, --resume --games N to train it on, or --overwrite to replace it"
        )
    had = read_weights(start)[0].training.get("games", 0)
    if length and length > had:
        return Plan(players, length, had, str(start))
    return None if all(kept) else Plan(players, had + new.games, had, str(start))


def _kept(game: Game) -> list[Path]:
    return list(filter(os.path.isfile, kept_paths(game)))
