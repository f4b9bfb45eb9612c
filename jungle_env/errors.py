"""The errors that bad input causes. A command line shows their message and no traceback."""

import difflib
import importlib
import numbers
import operator
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from types import ModuleType
from typing import Any


class JungleError(ValueError):
    """Something that the caller supplied is at fault, and the message says what.

    It is a `ValueError`, and the base of every other error of these packages.
    """


class IllegalActionError(JungleError):
    """An action is not among the legal ones. The game is left as it was."""


class LayoutError(JungleError):
    """A layout cannot be used. The message has one line for each fault.

    Args:
        source: The path or name of the layout.
        faults: Everything that is wrong with it, each in the form `key: reason`.

    Attributes:
        source: The path or name of the layout.
        faults: The faults, as a tuple.
    """

    def __init__(self, source: str, faults: Iterable[str]) -> None:
        self.source = source
        self.faults = tuple(faults)
        super().__init__(source, self.faults)

    def __str__(self) -> str:
        return "\n".join(f"{self.source}: {fault}" for fault in self.faults)


class AgentError(JungleError):
    """An agent raised an exception or chose an illegal action.

    Args:
        agent: The agent's name.
        problem: What it did, in words that follow its name in the message.
        position: The state that it was given, as JSON.

    Attributes:
        agent: The agent's name.
        problem: What it did.
        position: The state that it was given. `Game.state_from_json` reads it.
    """

    def __init__(self, agent: str, problem: str, position: str) -> None:
        self.agent = agent
        self.problem = problem
        self.position = position
        super().__init__(agent, problem, position)

    def __str__(self) -> str:
        return f"agent {self.agent!r} {self.problem}"


class MissingExtraError(JungleError, ImportError):
    """An optional dependency is not installed. The message names the extra that has it."""


def printable(text: str) -> str:
    """Escape the control characters in a text, so that a terminal obeys none."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def suggest(word: object, known: Iterable[str]) -> str:
    """Write the hint for an unknown name: the nearest known one, or else all of them."""
    names = list(known)
    if nearest := difflib.get_close_matches(str(word)[:100], names, n=1):
        return f"did you mean {nearest[0]!r}?"
    shown = ", ".join(repr(name) for name in names[:12])
    return f"expected one of {shown}{', ...' if len(names) > 12 else ''}"


def whole_number(name: str, value: object, lowest: int, highest: int | None = None) -> int:
    """Return `value` as an int, or raise unless it is a whole number in the range."""
    with suppress(TypeError):
        if isinstance(value, numbers.Integral) and not isinstance(value, bool):
            number = operator.index(value)  # NumPy's time spans pass for whole numbers until here.
            if lowest <= number and (highest is None or number <= highest):
                return number
    span = f"of at least {lowest}" if highest is None else f"from {lowest} to {highest:,}"
    raise JungleError(f"{name} must be a whole number {span}, not {value!r}")


def listed(name: str, items: Any, most: int) -> tuple[Any, ...]:
    """Return `items` as a tuple, or raise unless they are an iterable of at most `most`."""
    try:
        iterator = None if isinstance(items, str | bytes | Mapping) else iter(items)
    except TypeError:
        iterator = None
    if iterator is None:
        raise JungleError(f"{name}: expected a list, not {items!r:.80}")
    if len(found := tuple(islice(iterator, most + 1))) > most:
        raise JungleError(f"{name}: has more than {most:,} entries")
    return found


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only the given extra installs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is missing: install the {extra!r} extra, "
            f'with pip install ".[{extra}]" in a clone of junglefeest'
        ) from error
