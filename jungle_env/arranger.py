"""Writing a layout's prizes and bunches into its tables, and naming the entries that show them."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from jungle_env.kernels.arranging import arrange
from jungle_env.kernels.bits import WORD, word_of
from jungle_env.kernels.schema import NONE, PLACE, Array
from jungle_env.layout import BONUSES, MAX_BUNCH, Layout, Place, places_of
from jungle_env.layouts.generating import Shuffler

_REWARDS = (*BONUSES, "star")
_REWARD_IDS = {"": NONE} | {reward: number for number, reward in enumerate(_REWARDS)}
_FIRST_ROW = np.zeros(1, np.int64)


def prize_entry(place: Place, reward: str) -> str:
    return f"prize:{place.name}:{reward}"


def bunch_entry(cell: str, size: int) -> str:
    return f"bunch:{cell.removeprefix('banana:')}:{size}"


class Arranger:
    """Writes the prizes and bunches of any layout that has the cells of `like` into tables.

    If it is `described`, `names` has an entry for each of `rewards` in each place that a shuffle
    fills, and for each of `sizes` in each bunch.
    """

    def __init__(self, like: Layout, cell_ids: Mapping[str, int], described: bool) -> None:
        self._cell_ids, self.shuffler = cell_ids, Shuffler(like)
        self.rewards = [reward for reward in _REWARDS if reward in self.shuffler.rewards]
        self.sizes = sorted(set(self.shuffler.sizes))
        movable, bunches = self.shuffler.places, like.cells_by_color["purple"]
        names = [prize_entry(place, reward) for place in movable for reward in self.rewards]
        names += [bunch_entry(cell, size) for cell in bunches for size in self.sizes]
        self.names = tuple(names) if described else ()
        self._bits = {name: bit for bit, name in enumerate(self.names, -len(self.names) % WORD)}
        self._bunch_bits = np.array(
            [self._bits_of(bunch_entry(c, n) for n in range(MAX_BUNCH + 1)) for c in bunches]
        )
        kept = [place.name for place in movable]
        places = [p for p in _with_big_stars(self.shuffler.layout(0)) if p.reward or p.name in kept]
        self._movable = np.flatnonzero([place.name in kept for place in places])
        self._shuffled = self._compiled(places)

    def arrange(self, layouts: Array, layout: Layout) -> None:
        """Write this layout's prizes and bunches into an array of one compiled layout."""
        places, rewards = self._compiled([p for p in _with_big_stars(layout) if p.reward])
        sizes = np.array([[size for crate in layout.crates for size in crate.bunches]])
        arrange(layouts, _FIRST_ROW, places, self._bunch_bits, rewards, sizes)

    def shuffle(self, layouts: Array, rows: Array, seeds: Sequence[int]) -> None:
        """Write these seeds' shuffles into these rows, far faster than by making each `Layout`."""
        places, fixed = self._shuffled
        rewards = fixed.repeat(len(seeds), axis=0)
        sizes = np.empty((len(seeds), len(self._bunch_bits)), np.int64)
        for index, seed in enumerate(seeds):
            dealt, sizes[index] = self.shuffler.draw(seed)
            rewards[index, self._movable] = [_REWARD_IDS[reward] for reward in dealt]
        arrange(layouts, rows, places, self._bunch_bits, rewards, sizes)

    def _compiled(self, places: list[Place]) -> tuple[Array, Array]:
        """Return the places as structs, and their rewards as one row."""
        compiled = np.zeros(len(places), PLACE)
        compiled["cells"] = [word_of(map(self._cell_ids.__getitem__, p.cells)) for p in places]
        compiled["bits"] = [self._bits_of(prize_entry(p, r) for r in _REWARDS) for p in places]
        return compiled, np.array([[_REWARD_IDS[place.reward] for place in places]])

    def _bits_of(self, names: Iterable[str]) -> list[int]:
        return [self._bits.get(name, NONE) for name in names]


def _with_big_stars(layout: Layout) -> list[Place]:
    big_stars = (Place("big star", cells, "star") for cells in layout.big_star_cells.values())
    return [*places_of(layout), *big_stars]
