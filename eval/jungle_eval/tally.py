"""What is kept of played games: whole numbers, which add up exactly and in any order."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from operator import add

import numpy as np

from jungle_env.kernels.schema import Array
from jungle_eval.chunks import Outcomes
from jungle_eval.intervals import PowerSums, power_sums
from jungle_eval.plan import Plan

# Up to four seats share a win or are averaged over, so 12ths keep everything whole. Ties halve it.
UNIT = 24


@dataclass(frozen=True)
class Tally:
    """`sums` has the power sums of each measure's block totals, in 1/UNIT.

    The measures are "score A" and "margin A" for entrant number A, and "score A B" and
    "margin A B" for two entrants, the lower number first.
    """

    games: int = 0
    truncated: int = 0
    sums: dict[str, PowerSums] = field(default_factory=dict)

    def __add__(self, other: "Tally") -> "Tally":
        sums = self.sums | other.sums
        for measure in self.sums.keys() & other.sums.keys():
            sums[measure] = list(map(add, self.sums[measure], other.sums[measure]))
        return Tally(self.games + other.games, self.truncated + other.truncated, sums)


def count(plan: Plan, outcomes: Outcomes) -> Tally:
    shape = -1, len(plan.line_ups), *plan.orders.shape
    stars = outcomes.stars.astype(np.int64).reshape(shape)
    shares = np.rint(outcomes.win_shares * UNIT).astype(np.int64).reshape(shape)
    totals: dict[str, Array] = defaultdict(lambda: np.zeros(len(stars), np.int64))

    def credit(measure: str, members: list[int], values: Array) -> None:
        """`values` has a row for each block and a column for each line-up."""
        for entrants, column in zip(plan.line_ups[:, members].tolist(), values.T, strict=True):
            totals[" ".join([measure, *map(str, entrants)])] += column

    seats = [plan.orders == member for member in range(plan.line_ups.shape[1])]
    for member, own in enumerate(seats):
        credit("score", [member], np.einsum("blos,os->bl", shares, own))
        credit("margin", [member], _star_lead(stars, own, ~own))
    half_points = np.sign(stars[..., :, None] - stars[..., None, :]) + 1
    for a, b in combinations(range(len(seats)), 2):
        meetings = seats[a][:, :, None] & seats[b][:, None, :]
        weights = meetings * (UNIT // 2 // meetings.sum(axis=(1, 2), keepdims=True))
        credit("score", [a, b], np.einsum("blost,ost->bl", half_points, weights))
        credit("margin", [a, b], _star_lead(stars, seats[a], seats[b]))
    sums = {measure: power_sums(values) for measure, values in totals.items()}
    return Tally(len(outcomes.stars), int(outcomes.truncated.sum()), sums)


def _star_lead(stars: Array, own: Array, others: Array) -> Array:
    """The mean stars of some seats minus those of others, summed over the orders."""
    own, others = (seats * (UNIT // seats.sum(axis=1, keepdims=True)) for seats in (own, others))
    return np.einsum("blos,os->bl", stars, own - others)
