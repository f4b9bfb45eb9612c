"""A layout and a number of players: all that stays the same during a game."""

from collections.abc import Iterable, Sequence, Set
from typing import Any

import numpy as np

from jungle_env.errors import JungleError, listed, suggest, whole_number
from jungle_env.kernels import one_game, schema
from jungle_env.layout import MAX_CELLS, MAX_PLAYERS, Layout
from jungle_env.layouts.loading import load_layout
from jungle_env.snapshot import saved_state
from jungle_env.snapshot.data import NO_DICE, Position
from jungle_env.snapshot.packing import pack
from jungle_env.state import State
from jungle_env.support.files import PathLike
from jungle_env.tables import tables_for

LayoutLike = PathLike | Layout


class Game:
    """The rules for a number of players on a layout. It makes states, and never changes itself.

    Two games are equal if they have as many players and their layouts have the same fingerprint.

    Args:
        players: The number of players, from 2 to 4.
        layout: The name of a shipped layout, the path of a layout file, or a `Layout`.

    Raises:
        JungleError: The number of players is out of range, or the layout cannot be read.
        LayoutError: The layout is not valid.
    """

    def __init__(self, players: int = 2, layout: LayoutLike = "standard") -> None:
        self._players = whole_number("players", players, 2, MAX_PLAYERS)
        self._tables = tables_for(load_layout(layout))

    @property
    def players(self) -> int:
        """The number of players."""
        return self._players

    @property
    def layout(self) -> Layout:
        """The dice and the score sheet."""
        return self._tables.layout

    @property
    def action_names(self) -> tuple[str, ...]:
        """The name of each action, such as `color:green`. Its index is the action's id."""
        return self._tables.action_names

    @property
    def observation_names(self) -> tuple[str, ...]:
        """The name of each entry of an observation, in order."""
        return self._tables.observation_names

    def action_id(self, name: str) -> int:
        """Look up an action by its name.

        Args:
            name: One of `action_names`. Letter case and surrounding spaces do not matter.

        Returns:
            The id of the action.

        Raises:
            JungleError: No action has this name.
        """
        known = self._tables.action_ids
        if not isinstance(name, str) or (action := known.get(name.strip().lower())) is None:
            raise JungleError(f"unknown action {name!r}: {suggest(name, known)}")
        return action

    def new_state(self) -> State:
        """Start a game.

        Returns:
            A state with empty sheets, in which player 0 is about to roll the first die.
        """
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
        """Set up the start of a turn or, with no table, the start of a round.

        Args:
            sheets: The names of each player's crossed cells. By default the sheets are empty.
            table: The face of each of the five dice, with None for a die that the active player
                spent. By default the dice have yet to be rolled.
            active_player: The player who rolls in this round.
            current_player: The player whose turn it is. By default it is the active player.
            round: The number of the round, counting from 1.

        Returns:
            The first step from there on. If the player can use no colour, that is the choice to
            roll again or a step of a later turn.

        Raises:
            JungleError: A name is unknown, or no game could be in this position.
        """
        for key, items in (("sheets", sheets), ("table", table)):
            if isinstance(items, Set):
                raise JungleError(f"{key}: expected a list, not a set, which has no order")
        if current_player is not None:
            whole_number("current_player", current_player, 0, self._players - 1)
        sheets = [()] * self._players if sheets is None else listed("sheets", sheets, MAX_CELLS)
        position = Position(
            sheets=tuple(
                listed(f"sheets[{seat}]", cells, MAX_CELLS) for seat, cells in enumerate(sheets)
            ),
            phase="roll" if table is None else "color",
            round=round,
            active_player=active_player,
            turn_player=active_player if current_player is None else current_player,
            table=NO_DICE if table is None else listed("table", table, MAX_CELLS),
        )
        records = pack(self._tables, self._players, position)
        one_game.settle(self._tables.compiled, records)
        return State(self, records)

    def state_from_json(self, text: str | bytes) -> State:
        """Read a saved state.

        Args:
            text: What `State.to_json` wrote, as text or bytes, of at most 64 KiB.

        Returns:
            The step that was saved.

        Raises:
            JungleError: The text is not a saved state, belongs to another layout or number of
                players, or holds a position that no game could be in.
        """
        return State(self, saved_state.read(self._tables, self._players, text))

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
