"""Many positions as one value that never changes, for search and planning."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, overload

import numpy as np

from jungle_env.errors import IllegalActionError, JungleError, whole_number
from jungle_env.game import Game
from jungle_env.internal import (
    blank_states,
    illegal_action,
    is_whole_family,
    state_of,
    struct_of,
    tables_of,
)
from jungle_env.kernels import many_games, schema
from jungle_env.kernels import positions as kernels
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import NONE, OVER, STATE, Array
from jungle_env.state import State
from jungle_env.stepping.held_layouts import built_layouts, game_of, held_layouts
from jungle_env.stepping.layout_rows import drawn_seeds
from jungle_env.stepping.many_games import MAX_SLOTS
from jungle_env.stepping.settings import MAX_ROUNDS, checked_seed
from jungle_env.stepping.streams import words_of
from jungle_env.tables import PHASES, LayoutSource, sources_of

_PHASE_NAMES = np.array(PHASES)
_KEY_OF_ROW_SEEDS = stream_key(0, "dice of a position")


class Positions:
    """An immutable batch of states of one game, which compiled code reads and steps at once.

    It never changes: `apply` and `advance` return new positions, and every array is a copy. Like a
    `State`, it holds no future dice. `positions[3]` is a `State`, and a slice, an array of indices
    or a mask gives `Positions`. An index may be repeated, which is how a search branches.

    A position takes 88 bytes. Those of a family may be on up to 65,536 different layouts.

    Args:
        states: At least one `State`. All are of one game, or of one family. They are copied.

    Raises:
        JungleError: There is no state, or the states are of different games.
    """

    __slots__ = ("_game", "_layouts", "_structs")
    _game: Game
    _layouts: Array
    _structs: Array

    def __init__(self, states: Iterable[State]) -> None:
        runs = [list(run) for _, run in groupby(_all_of(State, states), lambda one: id(one.game))]
        self._game = _shared_game([run[0].game for run in runs])
        structs = [_joined([struct_of(state) for state in run]) for run in runs]
        layouts = [tables_of(run[0]).compiled for run in runs]
        self._layouts = held_layouts(self._game, list(zip(structs, layouts, strict=True)))
        self._structs = _joined(structs)

    @staticmethod
    def new(game: Game, count: int, seed: int | None = 0) -> "Positions":
        """Make the initial states of new games.

        Args:
            game: The game to play.
            count: The number of positions, which may be 0.
            seed: Draws each position's layout in a family. With None, a fresh one is drawn.

        Returns:
            Positions with empty sheets, before the first roll.

        Raises:
            JungleError: An argument is of the wrong kind or out of range.
        """
        if not isinstance(game, Game):
            raise JungleError(f"game must be a jungle_env.Game, not {type(game).__name__}")
        structs = blank_states(game, whole_number("count", count, 0, MAX_SLOTS))
        key, layouts = stream_key(checked_seed(seed), "layouts"), tables_of(game).compiled
        if game.family and is_whole_family(game):
            seeds = drawn_seeds(game.family, words_of(key, np.arange(len(structs))))
            rows = {seed: row for row, seed in enumerate(dict.fromkeys(seeds))}
            layouts = built_layouts(game, list(rows))
            structs["layout"] = [rows[seed] for seed in seeds]
        many_games.start_games(layouts, structs)
        return _assembled(game, layouts, structs)

    @staticmethod
    def concatenate(parts: Iterable["Positions"]) -> "Positions":
        """Join positions end to end.

        Args:
            parts: At least one `Positions`. All are of one game, or of one family.

        Returns:
            Their rows, in order.

        Raises:
            JungleError: There is no part, the games differ, or there are too many layouts.
        """
        parts = _all_of(Positions, parts)
        games = [part.game for part in parts]
        game = games[0] if len(set(games)) == 1 else _shared_game(games)
        layouts, structs = zip(*map(arrays_in, parts), strict=True)
        joined = _joined(structs)
        if all(one is layouts[0] for one in layouts):
            return _assembled(game, layouts[0], joined)
        views = np.split(joined, np.cumsum([len(part) for part in parts[:-1]]))
        return _assembled(game, held_layouts(game, list(zip(views, layouts, strict=True))), joined)

    @property
    def game(self) -> Game:
        """The game. In a family, `positions[row].game` is that on one row's layout."""
        return self._game

    @property
    def player(self) -> Array:
        """(n,) int8: the seat that decides, or -1 at a chance step and at the end."""
        return np.where(self.is_chance | self.is_terminal, np.int8(NONE), self.turn_player)

    @property
    def turn_player(self) -> Array:
        """(n,) int8: the seat whose turn it is, even during a roll."""
        return self._structs["player"].astype(np.int8)

    @property
    def round(self) -> Array:
        """(n,) int32: the number of the round, counting from 1."""
        return self._structs["round"].copy()

    @property
    def phase(self) -> Array:
        """(n,) str: the kind of step, named as by `State.phase`."""
        return _PHASE_NAMES[self._structs["phase"]]

    @property
    def is_chance(self) -> Array:
        """(n,) bool: whether a die is to be rolled."""
        return self._structs["rolling"] != 0

    @property
    def is_terminal(self) -> Array:
        """(n,) bool: whether the game is over."""
        return self._structs["phase"] == OVER

    @property
    def stars(self) -> Array:
        """(n, players) int8: each seat's score so far."""
        return self._structs["stars"][:, : self._game.players].copy()

    @property
    def returns(self) -> Array:
        """(n, players) float64: each seat's `win` reward, which is 0 until the end."""
        returns = np.empty((len(self), self._game.players))
        kernels.write_returns(self._structs, returns)
        return returns

    def observation(self, player: Any = None) -> Array:
        """Return the observation of each position.

        Args:
            player: The seat to look from, or one for each row. By default it is `turn_player`.

        Returns:
            (n, entries) int8, as `State.observation` gives for each row.

        Raises:
            JungleError: The game has no such seat, or `player` has the wrong shape.
        """
        seats = self._for_each_row("player", self.turn_player if player is None else player)
        if player is not None and (wrong := (seats < 0) | (seats >= self._game.players)).any():
            raise JungleError(
                f"row {wrong.argmax()}: player must be a seat from 0 to {self._game.players - 1}, "
                f"not {seats[wrong][0]}"
            )
        observations = np.empty((len(self), len(self._game.observation_names)), np.int8)
        kernels.write_observations(self._layouts, self._structs, seats, observations)
        return observations

    def action_mask(self) -> Array:
        """Return the action mask of each position.

        Returns:
            (n, actions) int8. A row in which nobody decides is all zero.
        """
        masks = np.empty((len(self), len(self._game.action_names)), np.int8)
        kernels.write_masks(self._layouts, self._structs, masks)
        return masks

    def apply(self, steps: Any) -> "Positions":
        """Play one step in each row, as `State.apply` does. Finished games stay as they are.

        Args:
            steps: For each row, or for all, the id of an action or, at a chance step, the index
                of a face. -1 leaves a row as it is.

        Returns:
            The positions after these steps.

        Raises:
            IllegalActionError: A step is illegal. The message names the first such row.
            JungleError: `steps` has the wrong shape or type.
        """
        steps, structs = self._for_each_row("steps", steps), _joined([self._structs])
        if (row := kernels.apply_steps(self._layouts, structs, steps)) != NONE:
            raise IllegalActionError(f"row {row}: {illegal_action(self[row], int(steps[row]))}")
        return _assembled(self._game, self._layouts, structs)

    def advance(self, seeds: Any) -> "Positions":
        """Roll dice and play forced moves, up to each row's next real choice or its end.

        Some layouts can leave nothing to decide for ever. Such a row stops before a roll, after
        200 further rounds.

        Args:
            seeds: One seed, which gives each row other dice, or an array with a seed for each
                row, in which equal seeds give equal dice. With None, a fresh one is drawn.

        Returns:
            The positions that follow. A row that was at a real choice is as it was.

        Raises:
            JungleError: A seed is not a whole number from 0 up, or `seeds` has the wrong shape.
        """
        if isinstance(seeds, Sequence) or np.ndim(seeds) > 0:
            key, numbers = _KEY_OF_ROW_SEEDS, self._for_each_row("seeds", seeds)
            if (lowest := np.asarray(seeds).min(initial=0)) < 0:
                raise JungleError(f"seeds must be whole numbers of at least 0, not {lowest}")
        else:
            seed = checked_seed(seeds.item() if hasattr(seeds, "item") else seeds)
            key, numbers = stream_key(seed, "dice of positions"), np.arange(len(self))
        structs, settings = _joined([self._structs]), np.zeros(1, schema.SETTINGS)
        kernels.advance(self._layouts, settings, structs, key, numbers, MAX_ROUNDS)
        return _assembled(self._game, self._layouts, structs)

    def __len__(self) -> int:
        return len(self._structs)

    @overload
    def __getitem__(self, rows: int | np.integer[Any]) -> State: ...
    @overload
    def __getitem__(self, rows: slice | Sequence[int] | Array) -> "Positions": ...
    def __getitem__(self, rows: Any) -> "State | Positions":
        is_slice = isinstance(rows, slice)
        picked = np.arange(*rows.indices(len(self))) if is_slice else np.asarray(rows)
        if picked.dtype == bool and picked.shape == (len(self),):
            picked = np.flatnonzero(picked)
        is_whole = picked.dtype.kind in "iu" or not picked.size
        if isinstance(rows, tuple) or picked.ndim > 1 or not is_whole:
            raise IndexError(
                f"{len(self)} positions take an index, a slice, a list of indices or a mask as "
                f"long, not a {type(rows).__name__} of {picked.dtype} with shape {picked.shape}"
            )
        structs = self._structs.take(picked.astype(np.intp, copy=False).ravel())
        if picked.ndim:
            return _assembled(self._game, self._layouts, structs)
        if not is_whole_family(self._game):
            return state_of(self._game, structs)
        source = sources_of(self._layouts)[int(structs["layout"][0])]
        return state_of(game_of(self._game, source), structs)

    def __iter__(self) -> Iterator[State]:
        return (self[row] for row in range(len(self)))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Positions":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the layouts in use by their seeds or contents, without their compiled tables."""
        structs, sources = _joined([self._structs]), sources_of(self._layouts)
        used, structs["layout"] = np.unique(structs["layout"], return_inverse=True)
        named = [sources[row] for row in used.tolist()] if self._game.family else []
        return _restored, (self._game, named, structs.tobytes())

    def __repr__(self) -> str:
        return f"<Positions: {len(self):,} of {self._game}>"

    def _for_each_row(self, name: str, numbers: Any) -> Array:
        wanted = f"{name} must be a whole number, or {len(self)} of them with one for each row"
        try:
            given = np.asarray(numbers)
        except (TypeError, ValueError) as error:
            raise JungleError(f"{wanted}: {error}") from None
        if given.shape not in ((), (len(self),)) or (given.size and given.dtype.kind not in "iu"):
            raise JungleError(f"{wanted}, not {given.dtype} of shape {given.shape}")
        return np.full(len(self), given, np.int64)


def positions_of(game: Game, layouts: Array, structs: Array) -> Positions:
    """Copy a batch's structs into `Positions`, which outlast any change to the batch."""
    own = _joined([structs])
    held = held_layouts(game, [(own, layouts)])
    return _assembled(_shared_game([game]), held, own)


def arrays_in(positions: Positions) -> tuple[Array, Array]:
    """Return the `layouts` and `states`, for kernels that only read them."""
    return positions._layouts, positions._structs  # noqa: SLF001


def _assembled(game: Game, layouts: Array, structs: Array) -> Positions:
    positions = object.__new__(Positions)
    positions._game, positions._layouts, positions._structs = game, layouts, structs
    return positions


def _restored(game: Game, sources: list[LayoutSource], structs: bytes) -> Positions:
    layouts = built_layouts(game, sources) if game.family else tables_of(game).compiled
    return _assembled(game, layouts, np.frombuffer(bytearray(structs), STATE))


def _joined(structs: Sequence[Array]) -> Array:
    """Concatenate structs as bytes. NumPy would copy field by field, many times slower."""
    return np.concatenate([part.view(np.uint8) for part in structs]).view(STATE)


def _all_of(kind: type, items: Any) -> list[Any]:
    if (isinstance(items, kind) and kind is Positions) or not isinstance(items, Iterable):
        raise JungleError(f"expected a list of {kind.__name__} objects, not {type(items).__name__}")
    if not (found := list(items)):
        raise JungleError(
            f"an empty list does not tell the game: give at least one {kind.__name__}, or use "
            "Positions.new(game, 0)"
        )
    for index, item in enumerate(found):
        if not isinstance(item, kind):
            raise JungleError(f"item {index}: expected {kind.__name__}, not {type(item).__name__}")
    return found


def _shared_game(games: Sequence[Game]) -> Game:
    """Return the game that all these share, which in a family is that of the whole family."""
    first = games[0]
    for game in games:
        if (game.players, game.family or game) != (first.players, first.family or first):
            raise JungleError(f"Positions are of one game, but these are of {first} and of {game}")
    return Game(first.players, first.family) if first.family else first
