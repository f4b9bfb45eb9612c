"""A layout and a number of players: all that stays the same during a game."""

from collections.abc import Iterable, Sequence, Set
from copy import copy
from functools import lru_cache
from typing import Any

import numpy as np

from jungle_env.errors import JungleError, listed, suggest, whole_number
from jungle_env.files.disk import PathLike
from jungle_env.kernels import many_games, one_game, schema
from jungle_env.layout import MAX_CELLS, MAX_PLAYERS, Layout
from jungle_env.layouts.family import LayoutFamily, difference, load_layouts
from jungle_env.layouts.generating import Shuffler
from jungle_env.layouts.loading import load_layout
from jungle_env.snapshot import saved_state
from jungle_env.snapshot.data import NO_DICE, Position
from jungle_env.snapshot.packing import in_order_of_dice, pack
from jungle_env.state import State
from jungle_env.tables import tables_for

LayoutLike = PathLike | Layout | LayoutFamily


class Game:
    """The rules for a number of players on a layout. It makes states, and never changes itself.

    Two games are equal if they have as many players and their layouts have the same fingerprint.

    The game of a `LayoutFamily` has the names of actions and of observation entries that all its
    layouts share, and agents are made for it. It has no `layout`, and the states that it makes
    are on its first. `on` gives the game on any one layout, which a state has as its `game`.
    That has the family's observation, and so is not equal to the game on the same layout alone.

    Args:
        players: The number of players, from 2 to 4.
        layout: The name of a shipped layout, the path of a layout file, a `Layout`, or a
            `LayoutFamily`, also as in `standard@0:200`.

    Raises:
        JungleError: The number of players is out of range, or the layout cannot be read.
        LayoutError: The layout is not valid.
    """

    def __init__(self, players: int = 2, layout: LayoutLike = "standard") -> None:
        self._players = whole_number("players", players, 2, MAX_PLAYERS)
        self._layouts = loaded = load_layouts(layout)
        self._layout = loaded if isinstance(loaded, Layout) else None
        self._family = loaded if isinstance(loaded, LayoutFamily) else None
        like = loaded.like if isinstance(loaded, LayoutFamily) else loaded
        self._tables = tables_for(like, self._family is not None)

    @property
    def players(self) -> int:
        """The number of players."""
        return self._players

    @property
    def layout(self) -> Layout:
        """The dice and the score sheet. The game of a whole family raises `JungleError`."""
        if self._layout is None:
            raise JungleError(
                f"{self} has many layouts, where one is needed: a state's game.layout is the one "
                "in play, and game.on(game.family[0]) is the game on the first"
            )
        return self._layout

    @property
    def family(self) -> LayoutFamily | None:
        """The family whose observation the game has, or None."""
        return self._family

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

    def on(self, layout: PathLike | Layout) -> "Game":
        """Choose one layout for the game of a family.

        Args:
            layout: One of the family's, or any other that differs from its `like` only in the
                places of its prizes and bunches. It is given as for `load_layout`.

        Returns:
            The game on that layout, with the family's observation.

        Raises:
            JungleError: This game has no family, or the layout is outside it.
        """
        if self._family is None:
            raise JungleError(f"{self} has no family; use Game({self._players}, layout)")
        layout = load_layout(layout)
        if reason := difference(self._family.like, layout):
            raise JungleError(
                f"the layout {layout.name!r} is outside the family {self._family.name}: it {reason}"
            )
        return self._on(layout)

    def new_state(self) -> State:
        """Start a game.

        Returns:
            A state with empty sheets, in which player 0 is about to roll the first die.
        """
        game, records = self._on_one_layout(), self._blank_records(1)
        many_games.start_games(game._tables.compiled, records)
        return State(game, records)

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
                spent. They may come in any order, which is kept if the layout's dice can show it.
                By default the dice have yet to be rolled.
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
        if table is not None:
            table = in_order_of_dice(self._tables, listed("table", table, MAX_CELLS))
        position = Position(
            sheets=tuple(
                listed(f"sheets[{seat}]", cells, MAX_CELLS) for seat, cells in enumerate(sheets)
            ),
            phase="roll" if table is None else "color",
            round=round,
            active_player=active_player,
            turn_player=active_player if current_player is None else current_player,
            table=NO_DICE if table is None else tuple(table),
        )
        game = self._on_one_layout()
        records = pack(game._tables, self._players, position)
        one_game.settle(game._tables.compiled, records)
        return State(game, records)

    def state_from_json(self, text: str | bytes) -> State:
        """Read a saved state.

        Args:
            text: What `State.to_json` wrote, as text or bytes, of at most 64 KiB.

        Returns:
            The step that was saved. In a family, it may be on any shuffle of its `like`.

        Raises:
            JungleError: The text is not a saved state, belongs to another layout or number of
                players, or holds a position that no game could be in.
        """
        game = self._named(saved_state.layout_name(text)) if self._family else self
        return State(game, saved_state.read(game._tables, self._players, text))

    def _on_one_layout(self) -> "Game":
        family = self._family
        return self._shuffled(family.seeds[0]) if family and self._layout is None else self

    def _on(self, layout: Layout) -> "Game":
        game = copy(self)
        game._layout, game._tables = layout, self._tables.rearranged(layout)
        game._layouts = self._family or layout
        return game

    def _shuffled(self, seed: int) -> "Game":
        return _shuffled_game(self, self._tables.arranger.shuffler, seed)

    def _named(self, name: str) -> "Game":
        """Return the family's game on the layout of this name, or else on its own or its `like`."""
        assert self._family is not None
        seed = self._tables.arranger.shuffler.seed_in(name)
        if self._layout and (seed is None or name == self._layout.name):
            return self
        return self._on(self._family.like) if seed is None else self._shuffled(seed)

    def _blank_records(self, count: int) -> schema.Array:
        records = np.zeros(count, schema.STATE)
        records["players"] = self._players
        return records

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        family = self._family
        if family is None or self._layout is None:
            return self._players, self._layouts.fingerprint
        entries = self._tables.arranger.names  # Empty places are in no fingerprint of a layout.
        return self._players, self._layout.fingerprint, family.like.fingerprint, entries

    def __copy__(self) -> "Game":
        game = object.__new__(Game)
        vars(game).update(vars(self))
        return game

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if self._family and self._layout:
            return Game(self._players, self._family).on, (self._layout,)
        return Game, (self._players, self._layouts)

    def __repr__(self) -> str:
        whole = f"Game(players={self._players}, layout={self._layouts.name!r})"
        return f"{whole}.on({self._layout.name!r})" if self._family and self._layout else whole


@lru_cache(maxsize=1024)
def _shuffled_game(game: Game, shuffler: Shuffler, seed: int) -> Game:
    return game._on(shuffler.layout(seed))
