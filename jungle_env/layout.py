"""A layout as data: the faces of the dice, and the cells and prizes of the score sheet."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

FORMAT = 1
COLORS = ("green", "blue", "pink", "purple")
BONUSES = ("green", "blue", "pink", *(f"purple:{bananas}" for bananas in range(1, 6)))
DICE = 5
FACES = 6
MAX_PLAYERS = 4
MAX_CELLS = 64
MAX_BUNCH = 5
MAX_HALF_KINDS = 32
BIG_STAR_HEIGHT = 3
COLOR_OF_FAMILY = {
    "butterfly": "green",
    "flower": "green",
    "elephant": "blue",
    "coconut": "pink",
    "banana": "purple",
}


def symbol_color(symbol: str) -> str | None:
    """Return the colour of a symbol such as `flower:lily`, or None for a joker."""
    return COLOR_OF_FAMILY.get(symbol.partition(":")[0])


@dataclass(frozen=True)
class Row:
    """One row of flowers on the sheet.

    Attributes:
        butterfly: The kind of butterfly that the row needs.
        flowers: The kind of each flower, from left to right.
        between: The prize between each flower and the next one in the row.
        below: The prize between each flower and the one under it.
    """

    butterfly: str
    flowers: tuple[str, ...]
    between: tuple[str, ...] = ()
    below: tuple[str, ...] = ()


@dataclass(frozen=True)
class Crate:
    """One crate of bananas on the sheet.

    Attributes:
        bunches: The number of bananas in each bunch.
        prize: The prize for the full crate, or `""` for none.
    """

    bunches: tuple[int, ...]
    prize: str = ""


class Prize(NamedTuple):
    """A star or a bonus, and what wins it.

    Attributes:
        cells: The names of the cells that must all be crossed.
        reward: Either `"star"` or a bonus, such as `"green"` or `"purple:2"`.
    """

    cells: tuple[str, ...]
    reward: str


class Place(NamedTuple):
    """A place on the sheet where a prize can lie, with its prize or `""`."""

    name: str
    cells: tuple[str, ...]
    reward: str


@dataclass(frozen=True)
class Layout:
    """The dice and the score sheet of a game.

    Get one from `load_layout` or `random_layout`. To vary one, use `dataclasses.replace`; the
    result is checked when a game is made from it. Wherever a field holds a prize, that is
    `"star"`, a bonus (`"green"`, `"blue"`, `"pink"`, `"purple:1"` to `"purple:5"`), or `""`
    for none.

    Attributes:
        name: The name that people and records see. It has no effect on play.
        dice: The six faces of each of the five dice, such as `"flower:lily"` or `"joker"`.
        rows: The rows of flowers, from the top down.
        columns: The fountain's green, blue, pink and purple columns. Each holds the prize of each
            of its cells, from the bottom up.
        row_prizes: The prize for each full row of the fountain, from the bottom up.
        matches: The pairs of kinds of half that make a coconut.
        coconuts: The prize of each coconut, in the order in which they are crossed.
        crates: The crates of bananas.
        finish_round: Whether the round is always played to its end. If not, a big star for a
            player who is not active can end the game in mid-round.
        wild_fountain_jokers: Whether a joker in the fountain roll counts for any colour. If not,
            it counts for nothing.
    """

    name: str
    dice: tuple[tuple[str, ...], ...]
    rows: tuple[Row, ...]
    columns: tuple[tuple[str, ...], ...]
    row_prizes: tuple[str, ...]
    matches: tuple[tuple[str, str], ...]
    coconuts: tuple[str, ...]
    crates: tuple[Crate, ...]
    finish_round: bool = True
    wild_fountain_jokers: bool = True

    def to_dict(self) -> dict[str, Any]:
        """Convert the layout to plain data.

        Returns:
            New lists and dicts under the keys of a layout file, ready to be written as JSON.
        """
        document = {
            "format": FORMAT,
            "name": self.name,
            "dice": self.dice,
            "rules": {
                "finish_round": self.finish_round,
                "wild_fountain_jokers": self.wild_fountain_jokers,
            },
            "green": {"rows": [asdict(row) for row in self.rows]},
            "blue": {
                "row_prizes": self.row_prizes,
                "columns": dict(zip(COLORS, self.columns, strict=True)),
            },
            "pink": {"matches": self.matches, "coconuts": self.coconuts},
            "purple": {"crates": [asdict(crate) for crate in self.crates]},
        }
        return json.loads(json.dumps(document))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that affects play. The name and the file's spelling do not change it."""
        content = [
            self.dice,
            [(row.butterfly, row.flowers) for row in self.rows],
            self.matches,
            [crate.bunches for crate in self.crates],
            self.cells,
            self.prizes,
            self.finish_round,
            self.wild_fountain_jokers,
        ]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]

    @cached_property
    def cells_by_color(self) -> dict[str, tuple[str, ...]]:
        """The names of the cells of each colour, such as `"flower:0:2"` under `"green"`."""
        return {
            "green": tuple(
                f"flower:{number}:{position}"
                for number, row in enumerate(self.rows)
                for position in range(len(row.flowers))
            ),
            "blue": tuple(
                f"fountain:{color}:{height}"
                for color, column in zip(COLORS, self.columns, strict=True)
                for height in range(len(column))
            ),
            "pink": tuple(f"coconut:{position}" for position in range(len(self.coconuts))),
            "purple": tuple(
                f"banana:{number}:{position}"
                for number, crate in enumerate(self.crates)
                for position in range(len(crate.bunches))
            ),
        }

    @cached_property
    def cells(self) -> tuple[str, ...]:
        """The name of every cell, in the order of the observation."""
        return tuple(cell for cells in self.cells_by_color.values() for cell in cells)

    @cached_property
    def big_star_cells(self) -> dict[str, tuple[str, ...]]:
        """The names of the cells that must all be crossed to win each colour's big star."""
        fountain = zip(COLORS, big_star_heights(self), strict=True)
        blue = tuple(f"fountain:{color}:{height - 1}" for color, height in fountain)
        return {**self.cells_by_color, "blue": blue}

    @cached_property
    def prizes(self) -> tuple[Prize, ...]:
        """Every star and bonus on the sheet, apart from the big stars."""
        return tuple(Prize(cells, reward) for _, cells, reward in places_of(self) if reward)

    @cached_property
    def most_stars(self) -> int:
        """The number of stars on a full sheet, with the four big stars."""
        return len(COLORS) + sum(prize.reward == "star" for prize in self.prizes)


def big_star_heights(layout: Layout) -> tuple[int, ...]:
    """Count the cells of each fountain column that the big star needs. A short one must be full."""
    return tuple(min(len(column), BIG_STAR_HEIGHT) for column in layout.columns)


def places_of(layout: Layout) -> Iterator[Place]:
    """Yield every place that the layout lists, with or without a prize."""
    for row, flowers in enumerate(layout.rows):
        for at, reward in enumerate(flowers.between):
            cells = f"flower:{row}:{at}", f"flower:{row}:{at + 1}"
            yield Place(f"between:{row}:{at}", cells, reward)
        for at, reward in enumerate(flowers.below):
            cells = f"flower:{row}:{at}", f"flower:{row + 1}:{at}"
            yield Place(f"below:{row}:{at}", cells, reward)
    for color, column in zip(COLORS, layout.columns, strict=True):
        for at, reward in enumerate(column):
            yield Place(f"fountain:{color}:{at}", (f"fountain:{color}:{at}",), reward)
    for at, reward in enumerate(layout.row_prizes):
        yield Place(f"row:{at}", tuple(f"fountain:{color}:{at}" for color in COLORS), reward)
    for at, reward in enumerate(layout.coconuts):
        yield Place(f"coconut:{at}", (f"coconut:{at}",), reward)
    for number, crate in enumerate(layout.crates):
        bunches = tuple(f"banana:{number}:{at}" for at in range(len(crate.bunches)))
        yield Place(f"crate:{number}", bunches, crate.prize)
