"""The score of a method: several training seeds, entered under one name."""

from itertools import product

import numpy as np

from jungle_env.kernels.schema import Array
from jungle_eval.stats.intervals import (
    PowerSums,
    mean_covariance,
    score_interval,
    seeds_half_width,
    variance_of_mean,
)
from jungle_eval.stats.tally import UNIT, Tally


def method_score(
    tally: Tally, pooled: PowerSums, block_games: Array, ours: list[int], theirs: list[int]
) -> tuple[int, float, float, float]:
    """The games, score, low and high of one side against another. `pooled` sums all their pairs."""
    scores, variances = [], []
    for a, b in product(ours, theirs):
        sums, full = tally.sums[f"score {min(a, b)} {max(a, b)}"], int(block_games[a, b]) * UNIT
        score = sums[1] / (sums[0] * full)
        scores.append(score if a < b else 1 - score)
        variances.append(variance_of_mean(sums, full))
    by_seed = np.reshape(scores, (len(ours), len(theirs)))
    blocks, games = pooled[0], int(block_games[np.ix_(ours, theirs)].sum())
    shared = mean_covariance(variance_of_mean(pooled, games * UNIT), variances)
    half_width = seeds_half_width([by_seed.mean(axis=1), by_seed.mean(axis=0)], shared, blocks)
    # Seeds that agree by chance, or that all win every game, still leave the luck of the dice.
    score, low, high = score_interval(pooled, games * UNIT)
    low, high = min(low, score - half_width), max(high, score + half_width)
    return blocks * games, score, max(0.0, low), min(1.0, high)
