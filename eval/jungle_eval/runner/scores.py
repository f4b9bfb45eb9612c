"""The statistics of who won and by how many stars, from which scores and ratings are computed."""

from dataclasses import dataclass, field
from itertools import combinations, product

import numpy as np

from jungle_env.kernels.schema import Array
from jungle_eval.runner.chunks import Outcomes
from jungle_eval.runner.entrants import sides
from jungle_eval.runner.plan import Plan
from jungle_eval.stats.sums import PowerSums, Statistic, power_sums

# Up to four seats share a win or are averaged over, so 12ths keep everything whole. Ties halve it.
UNIT = 24


@dataclass
class Lead(Statistic):
    """The points and the lead in stars of one agent, over all others or over one other."""

    score: PowerSums
    margin: PowerSums


@dataclass(frozen=True)
class Scores(Statistic):
    """Block totals, in which a win or a star counts `UNIT`. Keys are the numbers of entrants.

    Attributes:
        agents: Each entrant's result against all others.
        pairs: At `[a][b]`, with a < b, the result of a against b, if they met.
        seats: Each seat's share of the win.
        products: At `[a][b]`, the sum of a's points in a block times b's, for the covariance of
            the ratings.
        sides: At `[m][n]`, with m < n, the points of method m against n, pooled over their seeds.
        gaps: By entrant and opponent, the points won on a block's seen layout plus those lost on
            its unseen one.
        method_gaps: The same by method and opponent, pooled over the method's seeds.
    """

    agents: dict[int, Lead] = field(default_factory=dict)
    pairs: dict[int, dict[int, Lead]] = field(default_factory=dict)
    seats: dict[int, PowerSums] = field(default_factory=dict)
    products: dict[int, dict[int, int]] = field(default_factory=dict)
    sides: dict[int, dict[int, PowerSums]] = field(default_factory=dict)
    gaps: dict[int, dict[str, PowerSums]] = field(default_factory=dict)
    method_gaps: dict[int, dict[str, PowerSums]] = field(default_factory=dict)

    @classmethod
    def count(cls, plan: Plan, outcomes: Outcomes) -> "Scores":
        (points, margins, seats), games = block_totals(plan, outcomes), meetings(plan)
        found = cls(seats=dict(enumerate(map(power_sums, seats))))
        for a, b in np.argwhere(np.triu(games)).tolist():
            leads = found.agents if a == b else found.pairs.setdefault(a, {})
            leads[b] = Lead(power_sums(points[a, b]), power_sums(margins[a, b]))
        won = np.array([points[a, : plan.rated].sum(0) - points[a, a] for a in range(plan.rated)])
        for a, row in enumerate((won @ won.T).tolist()):
            found.products[a] = dict(enumerate(row))
        for (m, ours), (n, theirs) in combinations(enumerate(sides(plan.entrants).values()), 2):
            if len(ours + theirs) > 2 and all(games[pair] for pair in product(ours, theirs)):
                pooled = points[np.ix_(ours, theirs)].sum(axis=(0, 1))
                found.sides.setdefault(m, {})[n] = power_sums(pooled)
        for name, (seen, unseen) in plan.twins.items():
            gaps = points[:, seen] + len(plan.orders) * UNIT - points[:, unseen]
            for m, members in enumerate(entered_sides(plan).values()):
                for member in members:
                    found.gaps.setdefault(member, {})[name] = power_sums(gaps[member])
                if len(members) > 1:
                    found.method_gaps.setdefault(m, {})[name] = power_sums(gaps[members].sum(0))
        return found


def meetings(plan: Plan) -> Array:
    """Count the games of a block that two entrants share. The diagonal has each one's games."""
    games = np.zeros((len(plan.entrants),) * 2, np.int64)
    np.add.at(games, (plan.line_ups[:, :, None], plan.line_ups[:, None, :]), len(plan.orders))
    return games


def entered_sides(plan: Plan) -> dict[str, list[int]]:
    """List the methods and single agents of a plan with a split, without its opponents."""
    return sides(plan.entrants[: plan.rated - len(plan.twins)])


def block_totals(plan: Plan, outcomes: Outcomes) -> tuple[Array, Array, Array]:
    """Sum the points, the leads in stars and the seats' shares of the win in each block.

    The first two are `[entrant, opponent, block]`, with an entrant's result against all others on
    the diagonal. The last is `[seat, block]`.
    """
    shape = -1, len(plan.line_ups), *plan.orders.shape
    stars = outcomes.stars.astype(np.int64).reshape(shape)
    shares = np.rint(outcomes.win_shares * UNIT).astype(np.int64).reshape(shape)
    points, margins = np.zeros((2, len(plan.entrants), len(plan.entrants), len(stars)), np.int64)

    def credit(member: int, opponent: int, won: Array, lead: Array) -> None:
        for line_up, (a, b) in enumerate(plan.line_ups[:, [member, opponent]].tolist()):
            points[a, b] += won[:, line_up]
            margins[a, b] += lead[:, line_up]

    seats = [plan.orders == member for member in range(plan.line_ups.shape[1])]
    for member, own in enumerate(seats):
        credit(member, member, np.einsum("blos,os->bl", shares, own), _star_lead(stars, own, ~own))
    half_points = np.sign(stars[..., :, None] - stars[..., None, :]) + 1
    for a, b in combinations(range(len(seats)), 2):
        facing = seats[a][:, :, None] & seats[b][:, None, :]
        weights = facing * (UNIT // 2 // facing.sum(axis=(1, 2), keepdims=True))
        won = np.einsum("blost,ost->bl", half_points, weights)
        lead = _star_lead(stars, seats[a], seats[b])
        credit(a, b, won, lead)
        credit(b, a, UNIT * len(plan.orders) - won, -lead)
    return points, margins, np.einsum("blos->sb", shares)


def _star_lead(stars: Array, own: Array, others: Array) -> Array:
    """Subtract the mean stars of other seats from those of one's own, and sum over the orders."""
    own, others = (seats * (UNIT // seats.sum(axis=1, keepdims=True)) for seats in (own, others))
    return np.einsum("blos,os->bl", stars, own - others)
