"""95% intervals from blocks. The games of a block share their dice; blocks are independent."""

import math

import numpy as np

from jungle_env.kernels.schema import Array

_TAIL = 0.025

# The sums of the block totals to the powers 0 to 4.
PowerSums = list[int]


def power_sums(totals: Array) -> PowerSums:
    values, counts = (array.astype(object) for array in np.unique(totals, return_counts=True))
    return [int(counts @ values**power) for power in range(5)]


def score_interval(sums: PowerSums, full: int) -> tuple[float, float, float]:
    """The mean, low and high of a score whose block totals lie between 0 and `full`.

    This is the Clopper-Pearson interval for as many coin flips as would be equally precise.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    blocks, mean = sums[0], sums[1] / (sums[0] * full)
    # No score varies more than one that is all or nothing in each block.
    flips = float(blocks)
    if blocks > 1:
        squares, fourths = _central_sums(sums, full)
        # The spread is known only as well as the number of blocks that make it up. When those
        # are few, allow for one lopsided block that has not come up yet.
        witnesses = squares**2 / fourths if fourths else 0.0
        variance = (squares + math.exp(-witnesses / 2)) / (blocks * (blocks - 1))
        freedom = min(blocks - 1, 2 + 2 * witnesses)
        caution = (ndtri(_TAIL) / stdtrit(freedom, _TAIL)) ** 2
        flips = max(flips, caution * mean * (1 - mean) / variance)
    wins, losses = flips * mean, flips * (1 - mean)
    low = betaincinv(wins, losses + 1, _TAIL) if wins else 0.0
    high = betaincinv(wins + 1, losses, 1 - _TAIL) if losses else 1.0
    return mean, float(low), float(high)


def mean_interval(sums: PowerSums, unit: int) -> tuple[float, float | None, float | None]:
    """The mean of the block totals in this unit, with Student's interval. One block has none."""
    from scipy.special import stdtrit

    blocks, mean = sums[0], sums[1] / (sums[0] * unit)
    if blocks == 1:
        return mean, None, None
    error = math.sqrt(_central_sums(sums, unit)[0] / (blocks * (blocks - 1)))
    reach = float(stdtrit(blocks - 1, 1 - _TAIL)) * error
    return mean, mean - reach, mean + reach


def _central_sums(sums: PowerSums, unit: int) -> tuple[float, float]:
    """The summed second and fourth powers of the distances from the mean, without cancellation."""
    n, s1, s2, s3, s4 = sums
    fourths = n**3 * s4 - 4 * n**2 * s1 * s3 + 6 * n * s1**2 * s2 - 3 * s1**4
    return (n * s2 - s1**2) / (n * unit**2), fourths / (n**3 * unit**4)
