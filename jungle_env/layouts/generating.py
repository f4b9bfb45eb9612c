"""Random layouts. Studies cite them by seed, so no draw here may change or move."""

import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, islice, pairwise, repeat
from typing import TypeVar

from jungle_env.errors import whole_number
from jungle_env.files.disk import PathLike
from jungle_env.layout import COLORS, DICE, FACES, Crate, Layout, Place, Row, places_of
from jungle_env.layouts.loading import load_layout

MAX_SEED = 2**64 - 1

# The largest choices below add up to the limit of 64 cells.
_ROWS_AND_FLOWERS = ((2, 4), (2, 5), (3, 3), (3, 4), (3, 5), (4, 3))
_COLUMN_HEIGHTS = (3, 3, 4)
_COCONUTS = range(9, 16)
_CRATES = range(4, 7)
_BUNCHES_IN_A_CRATE = (1, 2, 2, 3)
_BUNCH_SIZES = (1, 1, 1, 2, 2, 3)

_BUTTERFLIES = ("red", "yellow", "white", "orange")
_FLOWERS = ("hibiscus", "lily")
_MATCHES = (
    (("left", "right"),),
    (("dots", "dots"),),
    (("dots", "dots"), ("stripes", "stripes")),
)

# The fewest and most faces of each symbol. Every kind gets one, and every category stays in reach.
_FACE_COUNTS = {
    "butterfly": (4, 6),
    "flower": (4, 6),
    "coconut": (5, 8),
    "banana": (4, 6),
    "elephant": (4, 5),
    "joker": (3, 5),
}
_STARS = range(12, 19)
_BONUSES = range(9, 16)
_BONUS_BAG = (*("green", "blue", "pink") * 3, "purple:1", "purple:2", "purple:3")

Item = TypeVar("Item")


def random_layout(seed: int, like: PathLike | Layout | None = None) -> Layout:
    """Make a valid layout that depends on the arguments alone, on any machine and in any version.

    Args:
        seed: A whole number from 0 to 2**64 - 1.
        like: A layout to shuffle, given as for `load_layout`. Only the places of its prizes and
            bunches are drawn. The observation and the actions keep their names, order and bounds,
            so one network fits every seed. Without it, the dice and the sheet are drawn too.

    Returns:
        A layout named `random-<seed>`, or with `like`, `<name>-shuffled-<seed>`.

    Raises:
        JungleError: The seed is not a whole number in the range.
        LayoutError: `like` cannot be loaded.
    """
    seed = whole_number("seed", seed, 0, MAX_SEED)
    if like is not None:
        return load_layout(Shuffler(load_layout(like)).layout(seed))
    draws = _Draws(seed)
    blank = _blank_layout(draws)
    rewards = ["star"] * draws.one(_STARS) + draws.several(_BONUS_BAG, _BONUSES)
    dealt = _dealt(rewards, len(_movable_places(blank)), len(blank.crates), draws)
    return load_layout(replace(_with_prizes(blank, dealt), name=f"random-{seed}"))


class Shuffler:
    """Moves a layout's bunches, and its prizes among the `places`."""

    def __init__(self, like: Layout) -> None:
        self._like, self._prefix = like, f"{like.name[:60]}-shuffled-"
        self.places = _movable_places(like)
        self.rewards = [prize.reward for prize in replace(like, row_prizes=()).prizes]
        self.sizes = [size for crate in like.crates for size in crate.bunches]

    def draw(self, seed: int) -> tuple[list[str], list[int]]:
        """Draw the reward of each place and the size of each bunch, without making a `Layout`."""
        draws, crates = _Draws(seed), self._like.crates
        bunches = iter(draws.shuffled(self.sizes))
        sizes = [size for crate in crates for size in sorted(islice(bunches, len(crate.bunches)))]
        return _dealt(self.rewards, len(self.places), len(crates), draws), sizes

    def layout(self, seed: int) -> Layout:
        rewards, sizes = self.draw(seed)
        bunches = iter(sizes)
        crates = (Crate(tuple(islice(bunches, len(crate.bunches)))) for crate in self._like.crates)
        blank = replace(self._like, crates=tuple(crates), name=f"{self._prefix}{seed}")
        return _with_prizes(blank, rewards)

    def seed_in(self, name: str) -> int | None:
        """Return the seed that gives a layout of this name, if one does."""
        found = re.fullmatch(re.escape(self._prefix) + r"(\d{1,20})", name.strip(), re.IGNORECASE)
        return int(found[1]) if found and int(found[1]) <= MAX_SEED else None


class _Draws:
    """Draws by `random()` alone, the one method whose sequence Python promises to keep."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def one(self, choices: Sequence[Item]) -> Item:
        return choices[int(self._random() * len(choices))]

    def several(self, choices: Sequence[Item], counts: Sequence[int]) -> list[Item]:
        return [self.one(choices) for _ in range(self.one(counts))]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._random())


def _blank_layout(draws: _Draws) -> Layout:
    rows, matches = _rows(draws), draws.one(_MATCHES)
    kinds = {
        "butterfly": [row.butterfly for row in rows],
        "flower": [kind for row in rows for kind in row.flowers],
        "coconut": [half for match in matches for half in match],
    }
    return Layout(
        name="",
        dice=_dice(kinds, draws),
        rows=rows,
        columns=tuple(("",) * draws.one(_COLUMN_HEIGHTS) for _ in COLORS),
        row_prizes=("star", "star"),
        matches=matches,
        coconuts=("",) * draws.one(_COCONUTS),
        crates=tuple(
            Crate(tuple(sorted(draws.several(_BUNCH_SIZES, _BUNCHES_IN_A_CRATE))))
            for _ in range(draws.one(_CRATES))
        ),
    )


def _rows(draws: _Draws) -> tuple[Row, ...]:
    count, width = draws.one(_ROWS_AND_FLOWERS)
    kinds, below = _FLOWERS[: draws.one((1, 2))], draws.one(((), ("",)))
    return tuple(
        Row(butterfly, tuple(draws.several(kinds, [width])), below=below)
        for butterfly in _BUTTERFLIES[:count]
    )


def _dice(kinds: dict[str, list[str]], draws: _Draws) -> tuple[tuple[str, ...], ...]:
    counts = {symbol: fewest for symbol, (fewest, _) in _FACE_COUNTS.items()}
    spare = [
        symbol for symbol, (fewest, most) in _FACE_COUNTS.items() for _ in range(most - fewest)
    ]
    for symbol in draws.shuffled(spare)[: DICE * FACES - sum(counts.values())]:
        counts[symbol] += 1
    faces: list[str] = []
    for symbol in draws.shuffled(counts):
        named = [f"{symbol}:{kind}" for kind in dict.fromkeys(kinds.get(symbol, ()))]
        faces += draws.shuffled(islice(cycle(draws.shuffled(named or [symbol])), counts[symbol]))
    # Dealing like cards spreads each symbol over as many dice as it can reach.
    return tuple(tuple(sorted(faces[die::DICE])) for die in range(DICE))


def _movable_places(layout: Layout) -> list[Place]:
    """List all places but the fountain's rows, which the published rules fix. Crates come last."""
    return list(places_of(_with_prizes(replace(layout, row_prizes=()), repeat(""))))


def _dealt(rewards: list[str], places: int, crates: int, draws: _Draws) -> list[str]:
    """Deal the rewards to the crates first, and the rest to any other place. A surplus is lost."""
    bag = draws.shuffled(rewards) + [""] * places
    return draws.shuffled(bag[crates:places]) + bag[:crates]


def _with_prizes(layout: Layout, rewards: Iterable[str]) -> Layout:
    """Return the layout with a reward in each movable place, in their order."""
    between = [len(row.flowers) - 1 for row in layout.rows]
    below = [
        min(len(row.flowers), len(next_row.flowers)) if row.below else 0
        for row, next_row in pairwise(layout.rows)
    ]
    dealt = iter(rewards)

    def take(count: int) -> tuple[str, ...]:
        return tuple(islice(dealt, count))

    return replace(
        layout,
        rows=tuple(
            replace(row, between=take(beside), below=take(under))
            for row, beside, under in zip(layout.rows, between, [*below, 0], strict=True)
        ),
        columns=tuple(take(len(column)) for column in layout.columns),
        coconuts=take(len(layout.coconuts)),
        crates=tuple(Crate(crate.bunches, next(dealt)) for crate in layout.crates),
    )
