"""Statistics made of integers, so that they add up exactly and in any order."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from jungle_env.kernels.schema import Array


class Statistic:
    """A base for dataclasses of integers, `PowerSums`, other statistics and dicts of these."""

    def __add__(self, other: Self) -> Self:
        theirs = vars(other)
        return type(self)(**{name: _sum(ours, theirs[name]) for name, ours in vars(self).items()})


def _sum(ours: Any, theirs: Any) -> Any:
    if not isinstance(ours, dict):
        return ours + theirs
    shared = ours.keys() & theirs.keys()
    return ours | theirs | {key: _sum(ours[key], theirs[key]) for key in shared}


@dataclass
class PowerSums:
    """The moments of one total for each block, which give its mean and confidence interval."""

    blocks: int = 0
    total: int = 0
    squares: int = 0
    cubes: int = 0
    fourths: int = 0

    def __add__(self, other: "PowerSums") -> "PowerSums":
        # Spelled out for speed, as a large tournament adds thousands of these for each chunk.
        return PowerSums(
            self.blocks + other.blocks,
            self.total + other.total,
            self.squares + other.squares,
            self.cubes + other.cubes,
            self.fourths + other.fourths,
        )

    def mean(self, unit: int) -> float:
        return self.total / (self.blocks * unit)


def power_sums(totals: Array) -> PowerSums:
    values, counts = (array.astype(object) for array in np.unique(totals, return_counts=True))
    return PowerSums(*(int(counts @ values**power) for power in range(5)))
