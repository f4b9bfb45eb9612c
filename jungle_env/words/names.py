"""What categories, symbols, cells and prizes are called. People count everything from 1."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from jungle_env.layout import Layout
from jungle_env.snapshot.events import BIG_STAR

CATEGORIES = {"green": "flowers", "blue": "fountain", "pink": "coconuts", "purple": "bananas"}
# What is decided in each phase.
DECISIONS = {
    "color": "choosing a colour",
    "joker": "a joker's role",
    "cross": "where to cross",
    "fountain": "the fountain column",
    "bonus": "taking a bonus",
    "reroll": "rolling again",
}
# The kind in a layout whose halves are all alike.
_PLAIN_HALF = "half"


def counted(number: int, thing: str) -> str:
    plural = "es" if thing.endswith("s") else "s"
    return f"{number} {thing}{plural * (number != 1)}"


def names_in_words(names: Iterable[str], joint: str = " and ") -> str:
    """Join names as in a sentence: `a, b and c`. No names give an empty string."""
    *others, last = list(names) or [""]
    return ", ".join(others) + joint + last if others else last


def seat_names(players: int) -> list[str]:
    return [f"seat {seat}" for seat in range(1, players + 1)]


def symbol_in_words(symbol: str) -> str:
    """Name a face or a joker's role: `red butterfly`, `left half`, `two left halves`."""
    family, _, kind = symbol.partition(":")
    if family != "coconut":
        return f"{kind} {family}".strip()
    first, *second = ("coconut" if one == _PLAIN_HALF else one for one in kind.split("+"))
    if not second:
        return f"{first} half"
    return f"two {first} halves" if second == [first] else f"{first} + {second[0]} halves"


def pairs_in_words(layout: Layout) -> str:
    """Name the halves that make a coconut: `left + right halves or two plain halves`."""
    return " or ".join(symbol_in_words(f"coconut:{'+'.join(match)}") for match in layout.matches)


def cells_in_words(layout: Layout, cells: Sequence[str]) -> str:
    """Name the cells that one action crosses. Only in the fountain are they more than one."""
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


def bonus_in_words(bonus: str) -> str:
    """Return the word before "bonus": `pink`, or `2-banana` for `purple:2`."""
    color, _, bananas = bonus.partition(":")
    return f"{bananas}-banana" if bananas else color


def prizes_in_words(
    prizes: Iterable[str], bonus_name: Callable[[str], str] = bonus_in_words
) -> str:
    """Name prizes, as in `2 stars and a pink bonus`. No prizes give an empty string."""
    stars = {"star": "star", BIG_STAR: "big star"}
    names = Counter(stars.get(prize) or f"{bonus_name(prize)} bonus" for prize in prizes)
    return names_in_words(
        f"a {name}" if count == 1 else counted(count, name) for name, count in names.items()
    )


def face_caption(symbol: str) -> str:
    """Return a face's caption in a drawing."""
    name, _, kind = symbol.partition(":")
    if name == "coconut":
        return "coconut half" if kind == _PLAIN_HALF else f"{kind} coconut half"
    return f"{kind} {name}".strip()


def prize_caption(reward: str) -> str:
    """Return the caption of a star or a bonus in a drawing."""
    color, _, bananas = reward.partition(":")
    if bananas:
        return f"purple bonus of {counted(int(bananas), 'banana')}"
    return reward if reward == "star" else f"{color} bonus"


def cell_caption(layout: Layout, cell: str) -> str:
    """Return a cell's caption in a drawing, with any prize that this cell wins alone."""
    family, *place = cell.split(":")
    at = int(place[-1])
    if family == "flower":
        row = layout.rows[number := int(place[0])]
        return f"{row.flowers[at]} flower {at + 1} in row {number + 1} ({row.butterfly} butterfly)"
    if family == "banana":
        size = layout.crates[number := int(place[0])].bunches[at]
        return f"bunch of {counted(size, 'banana')} in crate {number + 1}"
    prizes = "".join(
        f", with a {prize_caption(won)}" for cells, won in layout.prizes if cells == (cell,)
    )
    if family == "coconut":
        return f"coconut {at + 1}{prizes}"
    return f"cell {at + 1} of the {place[0]} fountain column{prizes}"
