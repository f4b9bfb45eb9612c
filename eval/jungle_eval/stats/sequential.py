"""A sequential test by betting, whose error rates hold however the blocks' scores are spread.

One gambler bets that each block scores above the threshold, another that it scores below the
threshold plus the gain. By Ville's inequality, one whose bet is no better than fair ever
multiplies the stake by 1/alpha with a chance of at most alpha.
"""

import math
import numbers
from collections import Counter
from typing import Literal

import numpy as np

from jungle_env import JungleError
from jungle_env.kernels.schema import Array

Verdict = Literal["better", "not better", "undecided"]

_MOST_AT_STAKE = 0.75
_INTERVAL_STAKES = 0.9 * 0.5 ** np.arange(8)


class SequentialTest:
    """An anytime-valid test, which takes blocks' scores from 0 to 1 until `verdict` is settled."""

    def __init__(self, threshold: float, gain: float, alpha: float, beta: float) -> None:
        self._lower = _fraction("threshold", threshold, 1)
        self._upper = self._lower + _fraction("gain", gain, 1 - self._lower)
        self._goals = -np.log([_fraction("alpha", alpha, 0.5), _fraction("beta", beta, 0.5)])
        self._log_wealth = np.zeros(2)
        # Blocks, scores and squared scores, starting from one made-up block that varies widely.
        self._moments = np.array([1, 0.5, 0.5])
        self._seen: Counter[float] = Counter()
        self.verdict: Verdict = "undecided"

    @property
    def blocks(self) -> int:
        return self._seen.total()

    def add(self, scores: Array) -> None:
        """Add blocks' scores. Those after the deciding one are ignored, whatever the batch size."""
        moments = np.vstack([self._moments, scores[:, None] ** np.arange(3)]).cumsum(axis=0)
        # A bet may depend only on the blocks before it.
        mean, square = moments[:-1, 1:].T / moments[:-1, 0]
        variance, gain = square - mean**2, self._upper - self._lower

        def log_winnings(lead: Array, expected: Array, worst: float) -> Array:
            # Kelly's stake, for the lead so far or the one to detect if that is larger.
            edge = np.maximum(gain, expected - 2 * np.sqrt(variance / moments[:-1, 0]))
            return np.log1p(lead * np.minimum(edge / (variance + edge**2), _MOST_AT_STAKE / worst))

        above = log_winnings(scores - self._lower, mean - self._lower, self._lower)
        below = log_winnings(self._upper - scores, self._upper - mean, 1 - self._upper)
        wealth = self._log_wealth + np.column_stack([above, below]).cumsum(axis=0)
        reached = wealth >= self._goals
        used = len(scores)
        if reached.any():
            used = int(reached.any(axis=1).argmax()) + 1
            self.verdict = "better" if reached[used - 1, 0] else "not better"
        self._log_wealth, self._moments = wealth[used - 1], moments[used]
        self._seen.update(scores[:used].tolist())

    def score(self) -> tuple[float, float, float]:
        """Return the mean, with a 95% confidence interval that is valid at any stopping time."""
        scores, counts = np.array(sorted(self._seen.items())).T
        mean = float(scores @ counts / self.blocks)
        return mean, _lowest_mean(scores, counts), 1 - _lowest_mean(1 - scores, counts)


def _lowest_mean(scores: Array, counts: Array) -> float:
    """Find the mean below which a mixture of constant bets would have grown 40-fold."""
    from scipy.optimize import brentq
    from scipy.special import logsumexp

    def surplus(mean: float) -> float:
        wealth = np.log1p(np.outer(_INTERVAL_STAKES, scores / mean - 1)) @ counts
        return float(logsumexp(wealth)) - math.log(40 * len(wealth))

    return float(brentq(surplus, 1e-9, 1)) if surplus(1e-9) > 0 else 0.0


def _fraction(name: str, value: object, limit: float) -> float:
    if isinstance(value, numbers.Real) and 0 < float(value) < limit - 1e-9:
        return float(value)
    raise JungleError(f"{name} must be above 0 and below {limit:g}, not {value!r}")
