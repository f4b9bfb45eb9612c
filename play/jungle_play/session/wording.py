"""The game in a player's words: cells and symbols spelt out, and everything counted from 1."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from jungle_env import Layout, State
from jungle_env.text import narrate, prompt

CATEGORIES = {"green": "flowers", "blue": "fountain", "pink": "coconuts", "purple": "bananas"}

_LINE = re.compile(r"(?:round \d+: )?player (\d) (.*)")
_DIE = re.compile(r" +\d=([\w:-]+)")
_CELLS = re.compile(r"(?<=^crosses )[\w:]+(?:, [\w:]+)*")
_ROLE = re.compile(r"(?<= as )\S+")
_PURPLE_BONUS = re.compile(r"purple:(\d) bonus")
_JOKER = re.compile(r"the joker on die \d")


class Event(NamedTuple):
    """`text` follows the player's name. After it come the `faces` rolled, or what it `wins`."""

    round: int
    seat: int
    text: str
    faces: tuple[str, ...] = ()
    wins: str = ""


def events_of(state: State, step: int) -> list[Event]:
    layout, events = state.game.layout, []
    for line in narrate(state, step):
        parts = _LINE.fullmatch(line)
        assert parts, line
        text, faces = parts[2].replace(" (forced)", ""), tuple(_DIE.findall(parts[2]))
        text, _, outcome = _JOKER.sub("a joker", _DIE.sub("", text)).partition(", and ")
        text = _CELLS.sub(lambda cells: cells_in_words(layout, cells[0].split(", ")), text)
        text = _ROLE.sub(lambda role: symbol_in_words(role[0]), text)
        text = _PURPLE_BONUS.sub(r"\1-banana bonus", text)
        text, _, wins = text.partition(" and wins ")
        events.append(Event(state.round, int(parts[1]), text, faces, wins))
        if outcome:
            events.append(Event(state.round, int(parts[1]), outcome))
    return events


def symbol_in_words(symbol: str) -> str:
    """A face, or a joker's role."""
    family, _, kind = symbol.partition(":")
    if family == "coconut":
        return f"{kind.replace('+', ' + ')} {'halves' if '+' in kind else 'half'}"
    return f"{kind} {family}".strip()


def cells_in_words(layout: Layout, cells: Sequence[str]) -> str:
    """The cells that one action crosses. Only in the fountain are they more than one."""
    family, *place = cells[0].split(":")
    if family == "fountain":
        return f"{counted(len(cells), 'cell')} of the {place[0]} column"
    if family == "coconut":
        return f"coconut {int(place[0]) + 1}"
    line, position = map(int, place)
    if family == "flower":
        return f"flower {position + 1} of row {line + 1} ({layout.rows[line].butterfly})"
    size = counted(layout.crates[line].bunches[position], "banana")
    return f"bunch {position + 1} of crate {line + 1} ({size})"


def headline(state: State, names: Sequence[str]) -> str:
    """What is being decided, or the result."""
    if state.is_terminal:
        best = max(state.stars)
        *others, last = [n for n, stars in zip(names, state.stars, strict=True) if stars == best]
        result = f"{', '.join(others)} and {last} share the win" if others else f"{last} wins"
        return f"{result} with {counted(best, 'star')}"
    name = names[state.turn_player]
    if state.is_chance:
        return f"{name} is about to roll"
    return f"{name} {_JOKER.sub('a joker', prompt(state))}"


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'' if number == 1 else 's'}"
