"""Scores on seen and on unseen layouts, and the gap between them.

Both sides of a block have the same dice, so the gap's interval comes from each block's difference.
It is worked out as that of a score: half of one plus the gap, which lies between 0 and 1.
"""

from collections.abc import Sequence

import numpy as np

from jungle_eval.results import Gap, Generalisation, Method, Pair, Score
from jungle_eval.runner.plan import Plan
from jungle_eval.runner.scores import UNIT, Scores, entered_sides
from jungle_eval.stats.intervals import score_interval, variance_of_mean
from jungle_eval.stats.sums import PowerSums
from jungle_eval.tournaments.methods import interval_over_seeds


def generalisation(
    plan: Plan, sums: Scores, pairs: Sequence[Pair], methods: Sequence[Method]
) -> Generalisation | None:
    if plan.split is None:
        return None
    labels, full = [entrant.label for entrant in plan.entrants], 2 * len(plan.orders) * UNIT
    scores: dict[tuple[str, str], Score] = {(pair.a, pair.b): pair for pair in pairs}
    scores |= {(one.label, versus.opponent): versus for one in methods for versus in one.against}

    def gap(label: str, opponent: str, low: float, high: float, spread: float | None) -> Gap:
        both = (scores[label, labels[twin]] for twin in plan.twins[opponent])
        seen, unseen = (Score(one.games, one.score, one.low, one.high) for one in both)
        interval = 2 * low - 1, 2 * high - 1
        return Gap(label, opponent, seen, unseen, seen.score - unseen.score, *interval, spread)

    of_agents, of_methods = [], []
    for side, (label, members) in enumerate(entered_sides(plan).items()):
        for member in members:
            for name in plan.twins:
                _, low, high = score_interval(sums.gaps[member][name], full)
                of_agents.append(gap(labels[member], name, low, high, None))
        for name in plan.twins if len(members) > 1 else ():
            seeds = [sums.gaps[member][name] for member in members]
            figures = _over_seeds(seeds, sums.method_gaps[side][name], full)
            of_methods.append(gap(label, name, *figures))
    unseen, trained_on = plan.split.unseen, dict(plan.split.trained_on)
    return Generalisation(
        unseen.name, unseen.fingerprint, trained_on, tuple(of_agents), tuple(of_methods)
    )


def _over_seeds(seeds: list[PowerSums], pooled: PowerSums, full: int) -> tuple[float, float, float]:
    """Compute a method's interval on the scale of a score, and its gaps' standard deviation."""
    by_seed = np.array([[sums.mean(full)] for sums in seeds])
    variances = [variance_of_mean(sums, full) for sums in seeds]
    _, low, high = interval_over_seeds(by_seed, variances, pooled, len(seeds) * full)
    return low, high, 2 * float(by_seed.std(ddof=1))
