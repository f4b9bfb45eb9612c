"""What happens in a step, in numbers and names. The package `words` makes sentences of it."""

from dataclasses import dataclass

from jungle_env.layout import Prize
from jungle_env.snapshot.data import Snapshot

BIG_STAR = "big_star"


@dataclass(frozen=True)
class Event:
    """Something that the player in `seat` did in `round`."""

    round: int
    seat: int


@dataclass(frozen=True)
class TableRolled(Event):
    """The last of the five dice has fallen. `faces` has each die's face."""

    faces: tuple[str | None, ...]


@dataclass(frozen=True)
class FountainRolled(Event):
    """The fountain roll is complete. `faces` has None for a die that was not rolled."""

    faces: tuple[str | None, ...]
    can_cross: bool


@dataclass(frozen=True)
class TurnSkipped(Event):
    """The player could use no colour, and so had nothing to decide."""


@dataclass(frozen=True)
class Decision(Event):
    """The player took an action. It was `forced` if no other was legal."""

    forced: bool


@dataclass(frozen=True)
class RerollDecided(Decision):
    """The active player, who could use no colour, rolls again or does not."""

    again: bool


@dataclass(frozen=True)
class ColorChosen(Decision):
    """The player chose the colour of the turn."""

    color: str


@dataclass(frozen=True)
class JokerDecided(Decision):
    """The joker on `die` got a `role`, such as `coconut:left+right`, or with None was left."""

    die: int
    role: str | None


@dataclass(frozen=True)
class Crossed(Decision):
    """The player crossed `cells`, with a `bonus` or with the dice, and won `prizes`.

    A prize is `star`, `big_star` or the name of a bonus.
    """

    cells: tuple[str, ...]
    bonus: str | None
    prizes: tuple[str, ...]


@dataclass(frozen=True)
class BonusGivenUp(Decision):
    """The player passed on a bonus, or on what remained of it."""

    bonus: str


def events_between(before: Snapshot, step: int, after: Snapshot) -> list[Event]:
    """List the events of the step from `before` to `after`. A roll counts once it is complete."""
    if before.rolling_die is None:
        event: Event = _decision(before, before.action_names[step], after)
    elif (after.phase, after.round) == (before.phase, before.round):
        return []
    else:
        event = _roll(before, before.rolling_die, step, after)
    first_skipped = _turns_done(before) + (before.phase != "roll")
    stop = _turns_done(after) + after.is_terminal if after.round == before.round else before.players
    seats = [(before.active_player + turn) % before.players for turn in range(first_skipped, stop)]
    return [event, *(TurnSkipped(before.round, seat) for seat in seats)]


def _turns_done(snapshot: Snapshot) -> int:
    """Count the players who had their turn earlier in this round."""
    return (snapshot.turn_player - snapshot.active_player) % snapshot.players


def _roll(before: Snapshot, die: int, face: int, after: Snapshot) -> Event:
    # `after` cannot tell the faces: if nobody can use them, the dice have been picked up again.
    earlier = before.table if before.phase == "roll" else before.fountain_roll
    faces = (*earlier[:die], before.layout.dice[die][face], *earlier[die + 1 :])
    if before.phase == "roll":
        return TableRolled(before.round, before.turn_player, faces)
    return FountainRolled(before.round, before.turn_player, faces, after.phase == "fountain")


def _decision(before: Snapshot, action: str, after: Snapshot) -> Decision:
    seat, detail = before.turn_player, action.partition(":")[2]
    decision = before.round, seat, len(before.legal_actions) == 1
    if cells := tuple(cell for cell in after.sheets[seat] if cell not in before.sheets[seat]):
        big_stars = [Prize(needed, BIG_STAR) for needed in before.layout.big_star_cells.values()]
        crossed, new = set(after.sheets[seat]), set(cells)
        prizes = tuple(
            prize.reward
            for prize in (*before.layout.prizes, *big_stars)
            if crossed.issuperset(prize.cells) and new.intersection(prize.cells)
        )
        return Crossed(*decision, cells, before.bonus, prizes)
    if before.phase == "color":
        return ColorChosen(*decision, detail)
    if before.joker_die is not None:
        return JokerDecided(*decision, before.joker_die, None if detail == "leave" else detail)
    if before.bonus:
        return BonusGivenUp(*decision, before.bonus)
    return RerollDecided(*decision, again=action == "reroll")
