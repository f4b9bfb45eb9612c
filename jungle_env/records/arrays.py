"""Turning game records into a dataset of arrays, for offline RL and behavior cloning."""

import hashlib
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from jungle_env.errors import JungleError
from jungle_env.files.disk import GIVE_OVERWRITE, PathLike, replacing
from jungle_env.game import Game
from jungle_env.internal import layouts_of, seed_in_family, shuffled_game, tables_of
from jungle_env.kernels import many_games, schema
from jungle_env.kernels.schema import NONE, Array
from jungle_env.layout import MAX_PLAYERS, Layout
from jungle_env.layouts.family import LayoutFamily, load_layouts
from jungle_env.records.files import labelled_records
from jungle_env.records.record import Record
from jungle_env.records.replay import replayed
from jungle_env.state import State
from jungle_env.stepping.many_games import observe
from jungle_env.stepping.settings import REWARD_MODES, Reward, Settings
from jungle_env.version import ENV_VERSION

FORMAT = 4

# A record, its game with the observation that the agents had, and its layout's seed in a family.
_Seen = tuple[Record, Game, int | None]


@dataclass(frozen=True)
class Judge:
    """A judge's name, and `action_values(layouts, states, indices)` for its win probabilities."""

    name: str
    is_exact: bool
    action_values: Callable[[Array, Array, Array], Array]


@dataclass(frozen=True)
class Written:
    """Counts of what went into a file. `copies` counts the duplicates read, dropped or not."""

    games: int
    rows: int
    games_read: int
    copies: int
    judges: list[str]


def write_arrays(
    sources: Iterable[PathLike],
    out: PathLike,
    reward: Reward = "win",
    forced_moves: bool = False,
    overwrite: bool = False,
    *,
    layout: PathLike | Layout | LayoutFamily | None = None,
    drop_copies: bool = False,
    judge_for: Callable[[Game], Judge] | None = None,
    progress: Callable[[int], object] | None = None,
) -> Written:
    """Write an .npz file, one game in memory at a time. `progress` is told the games read."""
    settings, layouts = Settings(reward), None if layout is None else load_layouts(layout)
    if Path(out).suffix.lower() != ".npz":
        raise JungleError(f"{out}: the name must end in .npz")
    agent_ids: dict[str, int] = {}
    judges: dict[int, Judge] = {}
    seen: set[bytes] = set()
    games = rows = 0
    with (
        replacing(out, overwrite, GIVE_OVERWRITE) as scratch,
        _Spool(scratch.parent) as spool,
    ):
        found = (labelled for source in sources for labelled in labelled_records(source))
        for number, (record, game, seed) in enumerate(
            _in_family(found, layouts)
            if isinstance(layouts, LayoutFamily)
            else _on_one_layout(found, layouts)
        ):
            if progress:
                progress(number + 1)
            if (digest := _digest_of(record)) in seen and drop_copies:
                continue
            seen.add(digest)
            states, actions, steps = decisions_of(record, forced_moves)
            arrays = _arrays_of(record, game, states, actions, settings, first_row=rows)
            arrays["game"] = np.full(len(actions), games, np.int64)
            arrays["explored"] = np.isin(steps, record.explored)
            arrays |= _row_of_game(record, agent_ids)
            arrays["source_game"] = np.array([number], np.int64)
            if seed is not None:
                arrays["layout_seed"] = np.array([seed], np.uint64)
            if judge_for:
                if (players := game.players) not in judges:
                    judges[players] = judge_for(Game(players, game.family) if game.family else game)
                compiled = tables_of(game).compiled
                arrays |= _judged(compiled, states[:-1], judges[players], _names_of(judges))
            spool.append(arrays)
            games, rows = games + 1, rows + len(actions)
        if not games:
            raise JungleError("there are no records to turn into arrays")
        legend = _legend(game, settings, list(agent_ids), forced_moves)
        if judge_for:
            legend["judge_names"] = np.array(_names_of(judges))
        spool.save(scratch, legend)
    return Written(games, rows, number + 1, number + 1 - len(seen), _names_of(judges))


def _digest_of(record: Record) -> bytes:
    """Hash a game, so that duplicates are equal whoever played them."""
    game = record.game
    text = repr((game.players, game.layout.fingerprint, record.steps, record.forfeited))
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _names_of(judges: Mapping[int, Judge]) -> list[str]:
    return list(dict.fromkeys(judge.name for judge in judges.values()))


def _judged(layouts: Array, states: Array, judge: Judge, names: list[str]) -> dict[str, Array]:
    return {
        "action_values": judge.action_values(layouts, states, np.arange(len(states))).astype(
            np.float32
        ),
        "judge": np.array([names.index(judge.name)], np.int32),
        "judge_is_exact": np.array([judge.is_exact], bool),
    }


def _row_of_game(record: Record, agent_ids: dict[str, int]) -> dict[str, Array]:
    """Return a game's row of the arrays by game, and add new agents to `agent_ids`."""
    agents = [agent_ids.setdefault(name, len(agent_ids)) for name in record.agents]
    empty_seats = [NONE] * (MAX_PLAYERS - len(agents))
    return {
        "agents": np.array([agents + empty_seats], np.int32),
        "stars": np.array([[*record.stars, *empty_seats]], np.int8),
        "finished": np.array([record.finished]),
        "forfeited": np.array([NONE if record.forfeited is None else record.forfeited], np.int8),
    }


def _on_one_layout(found: Iterable[tuple[str, Record]], given: Layout | None) -> Iterator[_Seen]:
    first = given and ("--layout", given)
    for place, record in found:
        layout = record.game.layout
        first_place, first_layout = first = first or (place, layout)
        if layout.fingerprint != first_layout.fingerprint:
            raise JungleError(
                f"{place}: has layout {layout.name!r} ({layout.fingerprint}), but "
                f"{first_place} has {first_layout.name!r} ({first_layout.fingerprint}); "
                "arrays hold one layout, or those of a family that is named as in "
                "--layout standard@0:256"
            )
        yield record, record.game, None


def _in_family(found: Iterable[tuple[str, Record]], family: LayoutFamily) -> Iterator[_Seen]:
    """Yield each record with its family's game, and refuse a shuffle by any other seed."""
    for place, record in found:
        game, layout = Game(record.game.players, family), record.game.layout
        if (seed := seed_in_family(game, layout)) is None:
            raise JungleError(
                f"{place}: has layout {layout.name!r} ({layout.fingerprint}), which is not one of "
                f"the family {family.name}; give --layout a family that has all the games' layouts"
            )
        yield record, shuffled_game(game, seed), seed


def _arrays_of(
    record: Record,
    game: Game,
    states: Array,
    actions: list[int],
    settings: Settings,
    first_row: int,
) -> dict[str, Array]:
    rows, end = np.arange(len(actions)), len(actions)
    players = states["player"][rows].astype(np.int8)
    following = np.full(len(rows), end)
    for seat in range(game.players):
        own = np.flatnonzero(players == seat)
        following[own[:-1]] = own[1:]

    def paid_until(later: Array) -> Array:
        episodes = np.zeros(len(rows), schema.EPISODE)
        episodes["paid_stars"] = states["stars"][rows]
        rewards = np.empty((len(rows), game.players), np.float32)
        many_games.pay_all(settings.compiled, states[later], episodes, rewards)
        if record.forfeited is not None:
            last = State(game, states[end:])
            for row in rows[later == end]:
                rewards[row] = settings.forfeit_rewards(last, states["stars"][row])
        return rewards[rows, players]

    observations, masks = observe(game, tables_of(game).compiled, states, rows)
    seats = np.arange(game.players)
    final = np.zeros((1, MAX_PLAYERS, len(game.observation_names)), np.int8)
    final[0, seats] = observe(
        game, tables_of(game).compiled, states, np.full(game.players, end), seats
    )[0]
    is_last, is_decided = following == end, record.finished or record.forfeited is not None
    return {
        "observations": observations,
        "masks": masks,
        "actions": np.array(actions, np.int64),
        "rewards": paid_until(following),
        "returns": paid_until(np.full(len(rows), end)),
        "player": players,
        "next_row": np.where(is_last, NONE, first_row + following).astype(np.int64),
        "terminated": is_last & is_decided,
        "truncated": is_last & (not is_decided),
        "final_observations": final,
    }


def decisions_of(record: Record, forced_moves: bool = False) -> tuple[Array, list[int], list[int]]:
    """Return the states at the decisions and at the end, the actions, and their step indices."""
    states, actions, choices = replayed(record.game, record.steps)
    steps = (choices > (0 if forced_moves else 1)).nonzero()[0]
    return states.take(np.append(steps, -1)), actions[steps].tolist(), steps.tolist()


def _legend(game: Game, settings: Settings, agents: list[str], forced: bool) -> dict[str, Array]:
    legend = {
        "format": FORMAT,
        "env": ENV_VERSION,
        "layout": layouts_of(game).name,
        "fingerprint": layouts_of(game).fingerprint,
        "reward_modes": REWARD_MODES,
        "reward_weights": [settings.weights[mode] for mode in REWARD_MODES],
        "forced_moves": forced,
        "agent_names": agents,
        "action_names": game.action_names,
        "observation_names": game.observation_names,
    }
    return {name: np.array(value) for name, value in legend.items()}


class _Spool(ExitStack):
    """Arrays that grow on disk, because an .npy header must give the length before the data."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        # Beside the target: the system's temporary folder is often kept in memory.
        self._folder = folder
        self._files: dict[str, IO[bytes]] = {}
        self._latest: Mapping[str, Array] = {}

    def append(self, arrays: Mapping[str, Array]) -> None:
        for name, array in arrays.items():
            if name not in self._files:
                self._files[name] = self.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
            self._files[name].write(array.tobytes())
        self._latest = arrays

    def save(self, path: Path, small_arrays: Mapping[str, Array]) -> None:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, file in self._files.items():
                dtype, row_shape = self._latest[name].dtype, self._latest[name].shape[1:]
                length = file.tell() // (dtype.itemsize * int(np.prod(row_shape)))
                header = {"descr": dtype.str, "fortran_order": False, "shape": (length, *row_shape)}
                file.seek(0)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.lib.format.write_array_header_1_0(entry, header)
                    shutil.copyfileobj(file, entry)
            for name, array in small_arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.lib.format.write_array(entry, array, allow_pickle=False)
