"""The compiled layouts of a batch. A family's are built as its games come to need them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jungle_env.errors import JungleError
from jungle_env.game import Game
from jungle_env.internal import shuffled_game, tables_of
from jungle_env.kernels import many_games, schema
from jungle_env.kernels.bits import to_word
from jungle_env.kernels.schema import Array
from jungle_env.layouts.family import LayoutFamily, seed_count
from jungle_env.tables import note_sources

# A family of up to this many layouts keeps them all. In a larger one, each slot has a row.
KEPT_LAYOUTS = 4096
MAX_ROWS = 2**16


class LayoutRows:
    """A batch's layouts: a state's `layout` is a row of `compiled`, whose seed is in `seeds`."""

    def __init__(self, game: Game, slots: int) -> None:
        assert game.family is not None
        self._game, self._family = game, game.family
        size = seed_count(self._family)
        self._clear(size if size <= max(slots, KEPT_LAYOUTS) else slots)

    def build_drawn(self, rows: Array, dice_keys: Array) -> None:
        """Build in these rows the layouts that the games with these dice have drawn."""
        rows, firsts = np.unique(rows, return_index=True)
        members = _drawn_members(self._family, dice_keys[firsts])
        self._build(rows.astype(np.int64), [self._family.seeds[at] for at in members.tolist()])
        self.compiled["member"][rows] = members.view(np.int64)

    def replace_all(self, seeds: Sequence[int]) -> Array:
        """Hold just the layouts of these seeds, which need not be the family's. Returns rows."""
        rows = {seed: row for row, seed in enumerate(dict.fromkeys(seeds))}
        self._clear(len(rows))
        self._build(np.arange(len(rows)), list(rows))
        return np.array([rows[seed] for seed in seeds])

    def game_of(self, row: int) -> Game:
        if row not in self._games:
            self._games[row] = shuffled_game(self._game, self.seeds[row])
        return self._games[row]

    def _clear(self, rows: int) -> None:
        if rows > MAX_ROWS:
            raise JungleError(
                f"a batch holds at most {MAX_ROWS:,} layouts; use fewer envs or a smaller family"
            )
        # Rows that are never written take no memory.
        self.compiled = np.zeros(rows, schema.LAYOUT)
        self._blank = tables_of(self._game).compiled.copy()
        self._blank["last_member"] = to_word(seed_count(self._family) - 1)
        self.compiled[0] = self._blank[0]
        self.seeds: dict[int, int] = {}
        self._games: dict[int, Game] = {}
        note_sources(self.compiled, self.seeds)

    def _build(self, rows: Array, seeds: Sequence[int]) -> None:
        as_bytes = self.compiled.view(np.uint8).reshape(len(self.compiled), -1)
        for row, seed in zip(rows.tolist(), seeds, strict=True):
            if row not in self.seeds:
                as_bytes[row] = self._blank.view(np.uint8)
            self.seeds[row] = seed
            self._games.pop(row, None)
        tables_of(self._game).arranger.shuffle(self.compiled, rows, seeds)
        self.compiled["row"][rows], self.compiled["is_built"][rows] = rows, True

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the seeds, and no compiled layout."""
        members = self.compiled["member"][list(self.seeds)]
        return {"game": self._game, "rows": len(self.compiled), "built": (self.seeds, members)}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self._game, self._family = saved["game"], saved["game"].family
        self._clear(saved["rows"])
        seeds, members = saved["built"]
        rows = np.array(list(seeds), np.int64)
        self._build(rows, list(seeds.values()))
        self.compiled["member"][rows] = members


def drawn_seeds(family: LayoutFamily, dice_keys: Array) -> list[int]:
    """Return the seed of the layout that each of these dice keys draws."""
    return [family.seeds[member] for member in _drawn_members(family, dice_keys).tolist()]


def drawn_game(game: Game, dice_key: int) -> Game:
    """Return the game on the layout that this dice key draws, or `game` if it has no family."""
    if game.family is None:
        return game
    return shuffled_game(game, *drawn_seeds(game.family, np.array([dice_key], np.int64)))


def _drawn_members(family: LayoutFamily, dice_keys: Array) -> Array:
    members = np.empty(len(dice_keys), np.int64)
    many_games.draw_members(to_word(seed_count(family) - 1), dice_keys, members)
    return members.view(np.uint64)
