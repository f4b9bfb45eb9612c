"""A step of a game in the game's own names. Each field means what it means on a `State`."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from jungle_env.layout import DICE, Layout
from jungle_env.tables import tables_for

NO_DICE = (None,) * DICE


class Token(NamedTuple):
    """A symbol in the hand.

    Attributes:
        die: The die that it came from.
        symbol: The die's face, or the role that a joker was given.
    """

    die: int
    symbol: str


@dataclass(frozen=True)
class Position:
    """The fields of a saved state, from which the rules can derive all others."""

    sheets: tuple[tuple[str, ...], ...]
    phase: str
    round: int = 1
    active_player: int = 0
    turn_player: int = 0
    table: tuple[str | None, ...] = NO_DICE
    rerolled: bool = False
    color: str | None = None
    joker_die: int | None = None
    hand: tuple[tuple[int, str], ...] = ()
    spent: tuple[int, ...] = ()
    fountain_roll: tuple[str | None, ...] = NO_DICE
    bonus: str | None = None
    waiting_bonuses: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Snapshot(Position):
    """A position with its layout, and with the stars and legal actions that follow from it."""

    layout: Layout
    stars: tuple[int, ...]
    rolling_die: int | None
    legal_actions: tuple[int, ...]

    @property
    def players(self) -> int:
        """The number of seats."""
        return len(self.sheets)

    @property
    def is_terminal(self) -> bool:
        """Whether the game is over."""
        return self.phase == "over"

    @property
    def is_chance(self) -> bool:
        """Whether the step is the roll of a die."""
        return self.rolling_die is not None

    @property
    def leaders(self) -> list[int]:
        """The seats with the most stars, which at the end are the winners."""
        return [seat for seat, stars in enumerate(self.stars) if stars == max(self.stars)]

    @property
    def action_names(self) -> tuple[str, ...]:
        """The name of each action id."""
        return tables_for(self.layout, False).action_names

    def __snapshot__(self) -> "Snapshot":
        return self


class HasSnapshot(Protocol):
    """A snapshot, or something that can give one, as a `State` can."""

    def __snapshot__(self) -> Snapshot: ...
