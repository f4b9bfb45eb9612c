"""A layout and a number of players: all that stays the same during a game."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from jungle_env import positions, state_json
from jungle_env.errors import JungleError, suggest, whole_number
from jungle_env.kernels import one_game, schema
from jungle_env.layout import MAX_PLAYERS, Layout
from jungle_env.layouts.loading import load_layout
from jungle_env.state import State
from jungle_env.support.files import PathLike
from jungle_env.tables import tables_for

LayoutLike = PathLike | Layout


class Game:
    """The rules for `players` players on a layout: a shipped name, a path or a `Layout`."""

    def __init__(self, players: int = 2, layout: LayoutLike = "standard") -> None:
        self._players = whole_number("players", players, 2, MAX_PLAYERS)
        self._tables = tables_for(load_layout(layout))

    @property
    def players(self) -> int:
        return self._players

    @property
    def layout(self) -> Layout:
        return self._tables.layout

    @property
    def action_names(self) -> tuple[str, ...]:
        """The name of each action id."""
        return self._tables.action_names

    @property
    def observation_names(self) -> tuple[str, ...]:
        """What each entry of an observation means."""
        return self._tables.observation_names

    def action_id(self, name: str) -> int:
        known = self._tables.action_ids
        if not isinstance(name, str) or (action := known.get(name.strip().lower())) is None:
            raise JungleError(f"unknown action {name!r}: {suggest(name, known)}")
        return action

    def new_state(self) -> State:
        """Empty sheets, before the first roll."""
        records = self._blank_records(1)
        one_game.start_game(self._tables.compiled, records)
        return State(self, records)

    def position(
        self,
        sheets: Sequence[Iterable[str]] | None = None,
        table: Sequence[str | None] | None = None,
        active_player: int = 0,
        current_player: int | None = None,
        round: int = 1,
    ) -> State:
        """The state at the start of a turn, or with no table, before the roll.

        `sheets` lists each player's crossed cells. `table` has each die's face, or None for a die
        that the active player spent. The turn is that of `current_player`, by default the active
        one. An impossible position raises `JungleError`.
        """
        return positions.start_of_turn(self, sheets, table, active_player, current_player, round)

    def state_from_json(self, text: str | bytes) -> State:
        """Read what `State.to_json` wrote. An impossible position raises `JungleError`."""
        return state_json.read(self, text)

    def _blank_records(self, count: int) -> schema.Array:
        records = np.zeros(count, schema.STATE)
        records["players"] = self._players
        return records

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[int, str]:
        return self._players, self.layout.fingerprint

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, (self._players, self.layout)

    def __repr__(self) -> str:
        return f"Game(players={self._players}, layout={self.layout.name!r})"
