"""Sentences for a player: what happened, what is being decided, and how the game ended."""

from collections.abc import Sequence
from typing import NamedTuple

from jungle_env.layout import Layout
from jungle_env.snapshot import events
from jungle_env.snapshot.data import Snapshot
from jungle_env.words.names import (
    bonus_in_words,
    cells_in_words,
    counted,
    names_in_words,
    prizes_in_words,
    symbol_in_words,
)


class Sentence(NamedTuple):
    """A sentence after a player's name: `text`, then the `faces` rolled or what it `wins`."""

    text: str
    faces: tuple[str, ...] = ()
    wins: str = ""


def sentences_of(event: events.Event, layout: Layout) -> list[Sentence]:
    """Tell an event as at the table. Only a fountain roll that fails takes two sentences."""
    match event:
        case events.TableRolled(faces=faces):
            return [Sentence("rolls", tuple(filter(None, faces)))]
        case events.FountainRolled(faces=faces, can_cross=can_cross):
            roll = Sentence("rolls for the fountain", tuple(filter(None, faces)))
            return [roll] if can_cross else [roll, Sentence("can cross nothing")]
        case events.Crossed(cells=cells, bonus=bonus, prizes=prizes):
            means = f" with the {bonus_in_words(bonus)} bonus" if bonus else ""
            text = f"crosses {cells_in_words(layout, cells)}{means}"
            return [Sentence(text, wins=prizes_in_words(prizes))]
        case events.JokerDecided(role=role):
            text = f"uses a joker as {symbol_in_words(role)}" if role else "leaves a joker"
            return [Sentence(text)]
        case events.BonusGivenUp(bonus=bonus):
            return [Sentence(f"gives up the {bonus_in_words(bonus)} bonus")]
    return [Sentence(plain_deed(event))]


def plain_deed(event: events.Event) -> str:
    """Tell an event that names no die, cell or bonus, and so reads the same in the log."""
    match event:
        case events.ColorChosen(color=color):
            return f"chooses {color}"
        case events.RerollDecided(again=again):
            return "rolls again" if again else "does not roll again"
        case events.TurnSkipped():
            return "can use no colour"
    raise TypeError(f"there are no words for {event!r}")


def headline(snapshot: Snapshot, names: Sequence[str] | None = None) -> str:
    """State the round, and the decision or the result. Without `names`, numbers count from 0."""
    if snapshot.is_terminal:
        return f"Game over after round {snapshot.round}: {result(snapshot, names)}"
    deed = prompt(snapshot, first_die=1 if names else 0)
    return f"Round {snapshot.round}: {_who([snapshot.turn_player], names)} {deed}"


def status(snapshot: Snapshot, names: Sequence[str]) -> str:
    """Write the headline for people who see the round and the dice, and so need no numbers."""
    if snapshot.is_terminal:
        return result(snapshot, names)
    deed = "is about to roll" if snapshot.is_chance else prompt(snapshot, "a joker")
    return f"{names[snapshot.turn_player]} {deed}"


def result(snapshot: Snapshot, names: Sequence[str] | None) -> str:
    """Say who won a finished game, and with how many stars."""
    outcome = "wins" if len(snapshot.leaders) == 1 else "share the win"
    winners = _who(snapshot.leaders, names)
    return f"{winners} {outcome} with {counted(max(snapshot.stars), 'star')}"


def prompt(snapshot: Snapshot, joker: str | None = None, first_die: int = 0) -> str:
    """Say what is being decided or rolled, as the rest of a sentence about the player in turn."""
    if snapshot.bonus:
        color, _, bananas = snapshot.bonus.partition(":")
        gift = {
            "green": "any flower",
            "blue": "a cell in any fountain column",
            "pink": "the next coconut",
            "purple": f"bunches of up to {bananas} banana{'s in all' if bananas != '1' else ''}",
        }
        return f"has a {color} bonus and may cross {gift[color]}"
    crosses = {"green": "a flower", "pink": "the next coconut", "purple": "a bunch of bananas"}
    die = first_die + (snapshot.joker_die or snapshot.rolling_die or 0)
    joker = joker or f"the joker on die {die}"
    or_not = "" if must_use_joker(snapshot) else ", or leaves it"
    return {
        "roll": f"rolls die {die}",
        "reroll": "can use no colour and may roll again",
        "color": "chooses a colour",
        "joker": f"gives {joker} a {snapshot.color} role{or_not}",
        "cross": f"crosses {crosses.get(str(snapshot.color))}",
        "fountain_roll": f"rolls die {die} for the fountain",
        "fountain": "chooses a fountain column",
    }[snapshot.phase]


def must_use_joker(snapshot: Snapshot) -> bool:
    """Whether a joker is being decided that the chosen colour cannot do without."""
    legal = (snapshot.action_names[action] for action in snapshot.legal_actions)
    return snapshot.phase == "joker" and "joker:leave" not in legal


def _who(seats: list[int], names: Sequence[str] | None) -> str:
    if names is None:
        return f"player{'s' * (len(seats) > 1)} {', '.join(map(str, seats))}"
    return names_in_words(names[seat] for seat in seats)
