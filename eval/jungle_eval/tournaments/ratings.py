"""Ratings on the Elo scale: a Bradley-Terry model of who finishes ahead of whom."""

import math

import numpy as np

from jungle_env.kernels.schema import Array
from jungle_eval.results import Rating
from jungle_eval.runner.scores import UNIT, Scores
from jungle_eval.stats.intervals import (
    effective_blocks,
    mean_covariance,
    seeds_half_width,
    t_half_width,
)

ELO = 400 / math.log(10)


class Ratings:
    """The model, fitted to the scores. `block_games` has the games of each pair in a block."""

    def __init__(self, scores: Scores, block_games: Array) -> None:
        from scipy.sparse.csgraph import shortest_path
        from scipy.special import expit

        block_games = block_games - np.diag(block_games.diagonal())
        points, effective = np.zeros_like(block_games, object), np.zeros(block_games.shape)
        for a, b in np.argwhere(np.triu(block_games)).tolist():
            sums = scores.pairs[a][b].score
            self._blocks, points[a, b] = sums.blocks, sums.total
            points[b, a] = sums.blocks * int(block_games[a, b]) * UNIT - sums.total
            effective[a, b] = effective[b, a] = effective_blocks(sums)
        wins = (points / UNIT).astype(float)
        self._took_points_from = np.isfinite(shortest_path(wins > 0))

        # One made-up tie for each agent, shared among its opponents, keeps every rating finite.
        opponents = (block_games > 0).sum(axis=1)
        ties = (block_games > 0) / np.maximum.outer(opponents, opponents)
        self._strengths, information = _fit(wins + ties / 2)

        won = points.sum(axis=1)
        rated = range(len(won))
        products = np.array([[scores.products[a][b] for b in rated] for a in rated], object)
        spread = (self._blocks * products - np.outer(won, won)) / max(1, self._blocks - 1)
        # Results that hardly vary would claim too much, so allow for upsets yet to come.
        probs = expit(self._strengths[:, None] - self._strengths)
        lopsided = 2 * block_games**2 * probs * probs.T * np.exp(-effective / 2)
        unseen = _laplacian(ties * (lopsided + np.sqrt(block_games) / 2))
        inverse = np.linalg.inv(information)
        self._covariance = inverse @ (spread.astype(float) / UNIT**2 + unseen) @ inverse

    def above(self, members: list[int], anchor: list[int], as_method: bool = False) -> Rating:
        """Rate the members against the anchor. `as_method` adds the variance between seeds."""
        if members == anchor:
            return Rating(0.0, 0.0, 0.0)
        ours, theirs = self._strengths[members], self._strengths[anchor]
        lead, variance = float(ours.mean() - theirs.mean()), self._variance(members, anchor)
        if self._blocks == 1:
            return Rating(ELO * lead, None, None)
        half_width = t_half_width(variance, self._blocks - 1)
        if as_method:
            each = [self._variance([a], [b]) for a in members for b in anchor]
            shared = mean_covariance(variance, each)
            half_width = max(half_width, seeds_half_width([ours, theirs], shared, self._blocks))
        has_floor = self._took_points_from[np.ix_(members, anchor)].all()
        has_ceiling = self._took_points_from[np.ix_(anchor, members)].all()
        low, high = ELO * (lead - half_width), ELO * (lead + half_width)
        return Rating(ELO * lead, low if has_floor else None, high if has_ceiling else None)

    def _variance(self, members: list[int], anchor: list[int]) -> float:
        contrast = np.zeros(len(self._strengths))
        contrast[members] += 1 / len(members)
        contrast[anchor] -= 1 / len(anchor)
        return float(contrast @ self._covariance @ contrast)


def _fit(wins: Array) -> tuple[Array, Array]:
    """Find the maximum-likelihood strengths by Newton's method, and their Fisher information."""
    from scipy.special import expit

    strengths, games = np.zeros(len(wins)), wins + wins.T
    for _ in range(200):
        probs = expit(strengths[:, None] - strengths)
        # Only differences matter; the added constant pins the mean and changes none of them.
        information = _laplacian(games * probs * probs.T) + 1 / len(wins)
        step = np.linalg.solve(information, (wins * probs.T - wins.T * probs).sum(axis=1))
        if (longest := np.abs(step).max()) < 1e-10:
            break
        strengths += step / max(1, longest)
    return strengths, information


def _laplacian(weights: Array) -> Array:
    return np.diag(weights.sum(axis=1)) - weights
