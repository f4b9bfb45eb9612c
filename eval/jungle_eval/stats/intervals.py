"""95% confidence intervals from blocks, which are independent. A block's games share dice."""

import math
from collections.abc import Sequence

import numpy as np

from jungle_env.kernels.schema import Array
from jungle_eval.stats.sums import PowerSums, power_sums

_TAIL = 0.025


def score_interval(sums: PowerSums, full: int) -> tuple[float, float, float]:
    """Estimate a score and its interval from block totals that lie between 0 and `full`.

    This is the Clopper-Pearson interval for as many coin flips as would be equally precise.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    blocks, mean = sums.blocks, sums.mean(full)
    # No score varies more than one that is all or nothing in each block.
    flips = float(blocks)
    if blocks > 1:
        squares, effective = _central_sums(sums, full)[0], effective_blocks(sums)
        # The spread is known only as well as the number of blocks that make it up. When those
        # are few, allow for one lopsided block that has not come up yet.
        variance = (squares + math.exp(-effective / 2)) / (blocks * (blocks - 1))
        freedom = min(blocks - 1, 2 + 2 * effective)
        caution = (ndtri(_TAIL) / stdtrit(freedom, _TAIL)) ** 2
        flips = max(flips, caution * mean * (1 - mean) / variance)
    wins, losses = flips * mean, flips * (1 - mean)
    low = betaincinv(wins, losses + 1, _TAIL) if wins else 0.0
    high = betaincinv(wins + 1, losses, 1 - _TAIL) if losses else 1.0
    return mean, float(low), float(high)


def mean_interval(sums: PowerSums, unit: int) -> tuple[float, float | None, float | None]:
    """Estimate the mean block total in this unit, with Student's interval. One block has none."""
    blocks, mean = sums.blocks, sums.mean(unit)
    if blocks == 1:
        return mean, None, None
    half_width = t_half_width(variance_of_mean(sums, unit), blocks - 1)
    return mean, mean - half_width, mean + half_width


def difference_interval(differences: Array, full: int) -> tuple[float, float, float]:
    """Estimate a mean of paired differences up to `full`, with an interval that is never empty."""
    _, low, high = score_interval(power_sums(differences + full), 2 * full)
    return int(differences.sum()) / (len(differences) * full), 2 * low - 1, 2 * high - 1


def ratio_interval(
    totals: Sequence[int], sizes: Sequence[int], unit: int
) -> tuple[float, float | None, float | None]:
    """Estimate a mean and its interval from blocks that hold different numbers of games."""
    blocks, total, size = len(totals), sum(totals), sum(sizes)
    squares = sum((one * size - total * own) ** 2 for one, own in zip(totals, sizes, strict=True))
    return _ratio_interval(blocks, total, size, squares, unit)


def played_out_interval(
    sums: PowerSums, lost: int, lost_squares: int, lost_products: int, block_games: int
) -> tuple[float, float | None, float | None]:
    """Estimate a mean and its interval over the games that were not `lost` to a forfeit."""
    blocks, total, total_squares = sums.blocks, sums.total, sums.squares
    if (size := blocks * block_games - lost) < 2:
        return float(total), None, None
    products = block_games * total - lost_products
    size_squares = blocks * block_games**2 - 2 * block_games * lost + lost_squares
    squares = size**2 * total_squares - 2 * size * total * products + total**2 * size_squares
    # With no spread, all these games may well be of one block.
    return _ratio_interval(blocks if squares else 1, total, size, squares, 1)


def _ratio_interval(
    blocks: int, total: int, size: int, squares: int, unit: int
) -> tuple[float, float | None, float | None]:
    mean = total / (size * unit)
    if blocks == 1:
        return mean, None, None
    half_width = t_half_width(squares * blocks / ((blocks - 1) * size**4 * unit**2), blocks - 1)
    return mean, mean - half_width, mean + half_width


def t_half_width(variance: float, freedom: float) -> float:
    """Compute half the width of Student's interval."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - _TAIL)) * math.sqrt(variance) if variance > 0 else 0.0


def seeds_half_width(sides: Sequence[Array], shared_variance: float, blocks: int) -> float:
    """Compute half the interval's width for a difference of methods, from each seed's figure.

    The spread between seeds has Welch's interval. It cannot show the luck that all seeds have in
    common because they meet the same dice, which `shared_variance` adds.
    """
    parts = [(side.var(ddof=1) / len(side), len(side) - 1) for side in sides if len(side) > 1]
    variance = sum(part for part, _ in parts)
    welch_sum = sum(part**2 / freedom for part, freedom in parts)
    between = t_half_width(variance, variance**2 / welch_sum) if welch_sum else 0.0
    return math.hypot(between, t_half_width(shared_variance, blocks - 1))


def variance_of_mean(sums: PowerSums, unit: int) -> float:
    return _central_sums(sums, unit)[0] / (sums.blocks * max(1, sums.blocks - 1))


def mean_covariance(variance: float, of_each: Sequence[float] | Array) -> float:
    """Compute the mean covariance of some figures from their variances and their mean's."""
    count = len(of_each)
    return float(count * variance - np.mean(of_each)) / (count - 1) if count > 1 else variance


def effective_blocks(sums: PowerSums) -> float:
    """Estimate the effective sample size: how many blocks make up the variance."""
    squares, fourths = _central_sums(sums, 1)
    return squares**2 / fourths if fourths else 0.0


def _central_sums(sums: PowerSums, unit: int) -> tuple[float, float]:
    """Sum the second and fourth powers of the distances from the mean, without cancellation."""
    n, s1, s2, s3, s4 = sums.blocks, sums.total, sums.squares, sums.cubes, sums.fourths
    fourths = n**3 * s4 - 4 * n**2 * s1 * s3 + 6 * n * s1**2 * s2 - 3 * s1**4
    return (n * s2 - s1**2) / (n * unit**2), fourths / (n**3 * unit**4)
