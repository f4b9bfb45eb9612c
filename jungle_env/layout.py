"""A layout as data: the faces of the dice, and the cells and prizes of the score sheet."""

import hashlib
import json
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


@dataclass(frozen=True)
class Row:
    butterfly: str
    flowers: tuple[str, ...]
    between: tuple[str, ...] = ()
    below: tuple[str, ...] = ()


@dataclass(frozen=True)
class Crate:
    bunches: tuple[int, ...]
    prize: str = ""


class Prize(NamedTuple):
    cells: tuple[str, ...]
    reward: str


@dataclass(frozen=True)
class Layout:
    """The dice and the sheet. Get one from `load_layout`."""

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
        """The layout under the keys of its file, in plain lists and dicts."""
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
        """A hash of all that affects play, so not of the name or of how the file is written."""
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
        return {**self.cells_by_color, "blue": _fountain_row(BIG_STAR_HEIGHT - 1)}

    @cached_property
    def prizes(self) -> tuple[Prize, ...]:
        """Every star and bonus on the sheet, apart from the big stars."""
        found = []
        for number, row in enumerate(self.rows):
            for at, reward in enumerate(row.between):
                found.append(Prize((f"flower:{number}:{at}", f"flower:{number}:{at + 1}"), reward))
            for at, reward in enumerate(row.below):
                found.append(Prize((f"flower:{number}:{at}", f"flower:{number + 1}:{at}"), reward))
        for color, column in zip(COLORS, self.columns, strict=True):
            found += [Prize((f"fountain:{color}:{at}",), won) for at, won in enumerate(column)]
        found += [Prize(_fountain_row(at), won) for at, won in enumerate(self.row_prizes)]
        found += [Prize((f"coconut:{at}",), won) for at, won in enumerate(self.coconuts)]
        for number, crate in enumerate(self.crates):
            bunches = tuple(f"banana:{number}:{at}" for at in range(len(crate.bunches)))
            found.append(Prize(bunches, crate.prize))
        return tuple(prize for prize in found if prize.reward)

    @cached_property
    def most_stars(self) -> int:
        """The score of a full sheet."""
        return len(COLORS) + sum(prize.reward == "star" for prize in self.prizes)


def _fountain_row(height: int) -> tuple[str, ...]:
    return tuple(f"fountain:{color}:{height}" for color in COLORS)
