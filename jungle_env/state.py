"""A position in a game. It holds no dice to come, so it is safe to search on."""

import operator
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

import numpy as np

from jungle_env.errors import IllegalActionError, JungleError, whole_number
from jungle_env.kernels import one_game, schema
from jungle_env.kernels.bits import WORD, indexes_of
from jungle_env.kernels.schema import NONE, OVER, Array
from jungle_env.layout import BONUSES, COLORS, DICE
from jungle_env.tables import PHASES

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


class Token(NamedTuple):
    die: int
    symbol: str


class State:
    """Every step of the rules, forced ones and chance included. Get one from a `Game`."""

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
        return self._game

    @property
    def is_terminal(self) -> bool:
        return self._bytes[_PHASE] == OVER

    @property
    def is_chance(self) -> bool:
        return self._bytes[_ROLLING] != 0

    @property
    def rolling_die(self) -> int | None:
        """The die that is rolled at a chance step; otherwise None."""
        return indexes_of(self._bytes[_ROLLING])[0] if self.is_chance else None

    @property
    def current_player(self) -> int | None:
        """Who decides at a decision step; otherwise None."""
        fields = self._bytes
        return None if fields[_ROLLING] or fields[_PHASE] == OVER else fields[_PLAYER]

    def legal_actions(self) -> list[int]:
        """Sorted action ids. At a chance step, the face indexes 0 to 5, all equally likely."""
        actions = list(_actions_in(self._bytes[_LEGAL].tobytes()))
        if len(self._tables.action_names) > WORD:
            role = one_game.legal_from(self._tables.compiled, self._records, WORD)
            while role != NONE:
                actions.append(role)
                role = one_game.legal_from(self._tables.compiled, self._records, role + 1)
        return actions

    def apply(self, action: SupportsIndex | str) -> None:
        """Play an action, given by id or name. An illegal one raises and changes nothing."""
        number = action if type(action) is int else self._action_number(action)
        in_range = 0 <= number < len(self._tables.action_names)
        if not (in_range and one_game.try_action(self._tables.compiled, self._records, number)):
            raise self._refusal(action)

    def observation(self, player: int | None = None) -> Array:
        """The position from a player's seat; by default, that of the one whose turn it is."""
        if player is None:
            player = self._bytes[_PLAYER]
        elif type(player) is not int or not 0 <= player < self._game._players:
            player = self._seat(player)
        entries = np.empty(len(self._tables.observation_names), np.int8)
        one_game.observe(self._tables.compiled, self._records, player, entries, _NO_MASK)
        return entries

    def clone(self) -> "State":
        return State(self._game, np.frombuffer(bytearray(self._bytes), schema.STATE))

    @property
    def stars(self) -> tuple[int, ...]:
        """Each player's score so far, big stars included."""
        return tuple(self._field("stars")[: self._game.players])

    @property
    def returns(self) -> tuple[float, ...]:
        """Each player's `win` reward: zeros until the end."""
        seats = range(self._game.players)
        return tuple(one_game.win_return(self._records, player) for player in seats)

    @property
    def round(self) -> int:
        """Counts from 1."""
        return self._field("round")

    @property
    def active_player(self) -> int:
        return self._field("active")

    @property
    def turn_player(self) -> int:
        """Whose turn it is, also while dice are being rolled; at the end, whose turn was last."""
        return self._bytes[_PLAYER]

    @property
    def phase(self) -> str:
        return PHASES[self._bytes[_PHASE]]

    @property
    def table(self) -> tuple[str | None, ...]:
        """Each die's face, or None for a die that is not on the table."""
        return self._faces("table")

    @property
    def fountain_roll(self) -> tuple[str | None, ...]:
        """Each die's face in the fountain roll under way, or None."""
        return self._faces("fountain_roll")

    @property
    def color(self) -> str | None:
        """The chosen colour, until the crosses from the dice are done."""
        return None if (color := self._field("color")) == NONE else COLORS[color]

    @property
    def joker_die(self) -> int | None:
        """The joker whose role is being decided, or None."""
        return next(iter(indexes_of(self._field("jokers"))), None)

    @property
    def hand(self) -> tuple[Token, ...]:
        """The tokens in the order in which they are used: jokers first, then by die."""
        table, hand, symbols = self._field("table"), self._field("hand"), self._tables.symbols
        dice = sorted(range(DICE), key=lambda die: table[die] != schema.JOKER)
        return tuple(Token(die, symbols[token]) for die in dice for token in hand[die] if token)

    @property
    def spent(self) -> tuple[int, ...]:
        """The dice spent so far in this turn."""
        return tuple(indexes_of(self._field("spent")))

    @property
    def bonus(self) -> str | None:
        """The bonus being taken; for purple, what remains of it."""
        return None if (bonus := self._field("bonus")) == NONE else BONUSES[bonus]

    @property
    def waiting_bonuses(self) -> tuple[str, ...]:
        counts = zip(BONUSES, self._field("waiting"), strict=True)
        return tuple(bonus for bonus, count in counts for _ in range(count))

    def sheet(self, player: int) -> tuple[str, ...]:
        """The names of the player's crossed cells, in the order of `Layout.cells`."""
        cells = self._tables.layout.cells
        return tuple(cells[cell] for cell in indexes_of(self._field("sheets")[self._seat(player)]))

    def to_json(self) -> str:
        from jungle_env.state_json import write

        return write(self)

    def to_svg(self, names: Sequence[str] | None = None) -> str:
        """A picture of the dice and every sheet. `names` has a name for each player."""
        from jungle_env.drawing import draw_game

        return draw_game(self, names)

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def _field(self, name: str) -> Any:
        return self._records[name].tolist()[0]

    def _faces(self, field: str) -> tuple[str | None, ...]:
        return tuple(self._tables.symbols[symbol] or None for symbol in self._field(field))

    def _seat(self, player: object) -> int:
        return whole_number("player", player, 0, self._game.players - 1)

    def _action_number(self, action: Any) -> int:
        """The id that the caller means, or NONE."""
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

    __hash__ = None  # type: ignore[assignment]

    def __copy__(self) -> "State":
        return self.clone()

    def __deepcopy__(self, memo: dict[int, Any]) -> "State":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._game.state_from_json, (self.to_json(),)

    def __str__(self) -> str:
        from jungle_env.text import describe

        return describe(self)

    def __repr__(self) -> str:
        return f"<State round={self.round} phase={self.phase!r} stars={self.stars}>"
