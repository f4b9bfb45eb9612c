"""A position in a game. It holds no random generator, so a search cannot see future dice."""

import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from jungle_env.drawing.composition import draw_game
from jungle_env.errors import IllegalActionError, JungleError, whole_number
from jungle_env.kernels import one_game, schema
from jungle_env.kernels.bits import WORD, indexes_of
from jungle_env.kernels.positions import write_returns
from jungle_env.kernels.schema import NONE, OVER, Array
from jungle_env.layout import BONUSES, COLORS
from jungle_env.snapshot import saved_state, unpacking
from jungle_env.snapshot.data import Snapshot, Token
from jungle_env.tables import PHASES
from jungle_env.words.log import describe

if TYPE_CHECKING:
    from jungle_env.game import Game


def _offset(field: str) -> int:
    return schema.STATE.fields[field][1]  # type: ignore[index]


# A memoryview reads a field many times faster than NumPy does.
_PHASE, _PLAYER, _ROLLING = _offset("phase"), _offset("player"), _offset("rolling")
_LEGAL = slice(_offset("legal"), _offset("legal") + 8)
_NO_MASK = np.zeros(0, np.int8)


@lru_cache(maxsize=4096)
def _actions_in(word: bytes) -> tuple[int, ...]:
    return tuple(indexes_of(int.from_bytes(word, "little")))


class State:
    """One step of a game: a decision, the roll of one die, or the end.

    Get one from `Game.new_state`, `Game.position` or `Game.state_from_json`, or from an
    environment's `position`. A state goes through every step of the rules, including rolls and
    moves that are forced. It holds no random generator, so a search cannot see future dice.

    Players and dice are numbered from 0. Two states are equal if they are the same step of equal
    games. A state can be copied and pickled, but not hashed, because `apply` changes it.
    `str(state)` shows the dice, the sheets with their prizes, and the legal actions. In a notebook,
    a state shows its picture.
    """

    __slots__ = ("_bytes", "_game", "_records", "_tables")

    def __init__(self, game: "Game", records: Array) -> None:
        if getattr(records, "dtype", None) != schema.STATE or records.shape != (1,):
            raise JungleError("get a State from game.new_state(), position() or state_from_json()")
        self._game = game
        self._tables = game._tables
        self._records = records
        self._bytes = records.view(np.uint8).data

    @property
    def game(self) -> "Game":
        """The game that this is a step of."""
        return self._game

    @property
    def is_terminal(self) -> bool:
        """Whether the game is over."""
        return self._bytes[_PHASE] == OVER

    @property
    def is_chance(self) -> bool:
        """Whether this step is the roll of a die, so that `apply` takes the index of a face."""
        return self._bytes[_ROLLING] != 0

    @property
    def rolling_die(self) -> int | None:
        """The die that is rolled at a chance step, or None at any other step."""
        return unpacking.lowest_die(self._bytes[_ROLLING])

    @property
    def current_player(self) -> int | None:
        """The player who decides now, or None at a chance step and at the end."""
        fields = self._bytes
        return None if fields[_ROLLING] or fields[_PHASE] == OVER else fields[_PLAYER]

    def legal_actions(self) -> list[int]:
        """List what `apply` accepts now.

        Returns:
            The ids of the legal actions, in ascending order. At a chance step they are the face
            indexes 0 to 5, which are equally likely. At the end the list is empty.
        """
        actions = list(_actions_in(self._bytes[_LEGAL].tobytes()))
        if len(self._tables.action_names) > WORD:
            role = one_game.legal_from(self._tables.compiled, self._records, WORD)
            while role != NONE:
                actions.append(role)
                role = one_game.legal_from(self._tables.compiled, self._records, role + 1)
        return actions

    def apply(self, action: SupportsIndex | str) -> None:
        """Play one step, which changes this state in place.

        Args:
            action: The id or the name of a legal action. At a chance step, it is the index of a
                face of `rolling_die`.

        Raises:
            IllegalActionError: The action is not legal. The state is unchanged.
        """
        number = action if type(action) is int else self._action_number(action)
        in_range = 0 <= number < len(self._tables.action_names)
        if not (in_range and one_game.try_action(self._tables.compiled, self._records, number)):
            raise self._refusal(action)

    def observation(self, player: int | None = None) -> Array:
        """Return the observation from one seat.

        Args:
            player: The seat to look from. By default it is that of `turn_player`.

        Returns:
            A new `int8` array with an entry for each of `Game.observation_names`.

        Raises:
            JungleError: The game has no such player.
        """
        if player is None:
            player = self._bytes[_PLAYER]
        elif type(player) is not int or not 0 <= player < self._game._players:
            player = self._seat(player)
        entries = np.empty(len(self._tables.observation_names), np.int8)
        one_game.observe(self._tables.compiled, self._records, player, entries, _NO_MASK)
        return entries

    def clone(self) -> "State":
        """Copy the state.

        Returns:
            An equal state that can be played on without changing this one.
        """
        return State(self._game, np.frombuffer(bytearray(self._bytes), schema.STATE))

    @property
    def stars(self) -> tuple[int, ...]:
        """Each player's score so far, including big stars."""
        return tuple(self._field("stars")[: self._game.players])

    @property
    def returns(self) -> tuple[float, ...]:
        """Each player's `win` reward, which is 0 until the end and then 1 for a sole winner."""
        returns = np.empty((1, self._game._players))
        write_returns(self._records, returns)
        return tuple(returns.tolist()[0])

    @property
    def round(self) -> int:
        """The number of the round, counting from 1."""
        return self._field("round")

    @property
    def active_player(self) -> int:
        """The player who rolls in this round, and takes its first turn."""
        return self._field("active")

    @property
    def turn_player(self) -> int:
        """The player whose turn it is, even during a roll. At the end, the one who went last."""
        return self._bytes[_PLAYER]

    @property
    def phase(self) -> str:
        """The kind of step that this is.

        It is `roll` or `fountain_roll` at a chance step; `reroll`, `color`, `joker`, `cross`,
        `fountain` or `bonus` at a decision; and `over` at the end.
        """
        return PHASES[self._bytes[_PHASE]]

    @property
    def table(self) -> tuple[str | None, ...]:
        """Each die's face, or None for a die that is not on the table."""
        return unpacking.faces_in(self._tables, self._field("table"))

    @property
    def fountain_roll(self) -> tuple[str | None, ...]:
        """Each die's face in the fountain roll under way, or None."""
        return unpacking.faces_in(self._tables, self._field("fountain_roll"))

    @property
    def color(self) -> str | None:
        """The colour chosen for this turn until the crosses from the dice are done, or None."""
        return unpacking.name_of(self._field("color"), COLORS)

    @property
    def joker_die(self) -> int | None:
        """The joker whose role is being decided, or None."""
        return unpacking.lowest_die(self._field("jokers"))

    @property
    def hand(self) -> tuple[Token, ...]:
        """The tokens left to cross with, in their order of use: jokers first, and then by die."""
        return unpacking.tokens_in(self._tables, self._field("hand"), self._field("table"))

    @property
    def spent(self) -> tuple[int, ...]:
        """The dice spent so far in this turn."""
        return tuple(indexes_of(self._field("spent")))

    @property
    def bonus(self) -> str | None:
        """The bonus being taken, or None. For a purple bonus, it is what remains of it."""
        return unpacking.name_of(self._field("bonus"), BONUSES)

    @property
    def waiting_bonuses(self) -> tuple[str, ...]:
        """The bonuses won in this turn and still to be taken, in the order in which they come."""
        return unpacking.bonuses_in(self._field("waiting"))

    def sheet(self, player: int) -> tuple[str, ...]:
        """List the cells that a player has crossed.

        Args:
            player: The player's seat.

        Returns:
            The names of the crossed cells, in the order of `Layout.cells`.

        Raises:
            JungleError: The game has no such player.
        """
        return unpacking.cells_in(self._tables, self._field("sheets")[self._seat(player)])

    def to_json(self) -> str:
        """Save the state.

        Returns:
            One line of JSON, which `Game.state_from_json` reads back.
        """
        return saved_state.write(self.__snapshot__())

    def to_svg(self, names: Sequence[str] | None = None) -> str:
        """Draw the dice and every sheet.

        Args:
            names: A name for each player. By default the players are called by their seats.

        Returns:
            An SVG document, whose size depends only on the layout and the number of players.

        Raises:
            JungleError: There is not exactly one name for each player.
        """
        return draw_game(self, names)

    def __snapshot__(self) -> Snapshot:
        return unpacking.unpack(self._tables, self._records, self.legal_actions())

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def _field(self, name: str) -> Any:
        return self._records[name].tolist()[0]

    def _seat(self, player: object) -> int:
        return whole_number("player", player, 0, self._game.players - 1)

    def _action_number(self, action: Any) -> int:
        """Return the id of an action that is given by number or by name, or NONE."""
        try:
            if isinstance(action, str):
                return NONE if self.is_chance else self._game.action_id(action)
            return NONE if isinstance(action, bool | np.bool_) else operator.index(action)
        except (TypeError, JungleError):
            return NONE

    def _is_legal(self, action: int) -> bool:
        if 0 <= action < WORD:
            return bool(self._bytes[_LEGAL.start + (action >> 3)] >> (action & 7) & 1)
        return action in self.legal_actions()

    def _refusal(self, action: object) -> IllegalActionError:
        names, number = self._tables.action_names, self._action_number(action)
        if self.is_terminal:
            return IllegalActionError(f"action {action!r} is illegal: the game is over")
        if self.is_chance:
            return IllegalActionError(
                f"action {action!r} is illegal: die {self.rolling_die} needs a face from 0 to 5"
            )
        shown = f"{number} ({names[number]})" if 0 <= number < len(names) else repr(action)
        legal = ", ".join(f"{legal} ({names[legal]})" for legal in self.legal_actions())
        return IllegalActionError(
            f"action {shown} is illegal for player {self.current_player}; legal actions: {legal}"
        )

    def _identity(self) -> tuple[Any, ...]:
        fields = [name for name in schema.STATE.names or () if name != "hand"]
        return self._game, self.hand, [self._field(name) for name in fields]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self._identity() == other._identity()

    def __copy__(self) -> "State":
        return self.clone()

    def __deepcopy__(self, memo: dict[int, Any]) -> "State":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._game.state_from_json, (self.to_json(),)

    def __str__(self) -> str:
        return describe(self.__snapshot__())

    def __repr__(self) -> str:
        return f"<State round={self.round} phase={self.phase!r} stars={self.stars}>"
