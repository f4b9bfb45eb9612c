"""The score of a method: several training seeds, entered under one name."""

from itertools import product

import numpy as np

from jungle_env.kernels.schema import Array
from jungle_eval.runner.scores import UNIT, Scores
from jungle_eval.stats.intervals import (
    mean_covariance,
    score_interval,
    seeds_half_width,
    variance_of_mean,
)
from jungle_eval.stats.sums import PowerSums


def method_score(
    sums: Scores, pooled: PowerSums, block_games: Array, ours: list[int], theirs: list[int]
) -> tuple[int, float, float, float]:
    """Compute one method's games, score and interval against another from all their pairs."""
    scores, variances = [], []
    for a, b in product(ours, theirs):
        pair, full = sums.pairs[min(a, b)][max(a, b)].score, int(block_games[a, b]) * UNIT
        scores.append(pair.mean(full) if a < b else 1 - pair.mean(full))
        variances.append(variance_of_mean(pair, full))
    by_seed = np.reshape(scores, (len(ours), len(theirs)))
    games = int(block_games[np.ix_(ours, theirs)].sum())
    return pooled.blocks * games, *interval_over_seeds(by_seed, variances, pooled, games * UNIT)


def interval_over_seeds(
    by_seed: Array, variances: list[float], pooled: PowerSums, full: int
) -> tuple[float, float, float]:
    """Estimate a mean score and its interval. `by_seed` is `[our seed, their seed]`."""
    shared = mean_covariance(variance_of_mean(pooled, full), variances)
    half_width = seeds_half_width(
        [by_seed.mean(axis=1), by_seed.mean(axis=0)], shared, pooled.blocks
    )
    # Seeds that agree by chance, or that all win every game, still leave the luck of the dice.
    score, low, high = score_interval(pooled, full)
    low, high = min(low, score - half_width), max(high, score + half_width)
    return score, max(0.0, low), min(1.0, high)
