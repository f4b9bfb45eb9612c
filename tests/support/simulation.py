"""Made-up tournaments whose truth is known, which measure how often our intervals hold it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, roots_hermitenorm

from jungle_env import Game
from jungle_env.kernels.schema import NONE
from jungle_eval.results import Rating, Results
from jungle_eval.runner.chunks import Outcomes
from jungle_eval.runner.entrants import Agents, enter
from jungle_eval.runner.plan import Plan, round_robin
from jungle_eval.runner.tally import count
from jungle_eval.stats.sequential import SequentialTest
from jungle_eval.tournaments.ratings import ELO
from jungle_eval.tournaments.summary import summarize


def made_up_plan(agents: Agents, players: int, blocks: int) -> Plan:
    game = Game(players)
    entrants = enter(agents, game)
    line_ups, orders = round_robin(len(entrants), players)
    return Plan(game, entrants, line_ups, orders, blocks * len(orders), 0, 200)


def simulate(plan: Plan, elos: Sequence[float], random: np.random.Generator) -> Results:
    """A tournament in which a finishes ahead of b exactly as often as their ratings say.

    That holds when each seat's luck has a Gumbel distribution. In half of the blocks the dice give
    a seat the same luck in every game, and in a quarter they give an agent the same luck.
    """
    seatings, players = plan.seatings, plan.game.players
    luck = random.gumbel(size=(plan.blocks, *seatings.shape))
    kind = random.random(plan.blocks)
    luck[kind < 0.5] = luck[kind < 0.5, :1]
    luck[kind > 0.75] = random.gumbel(size=((kind > 0.75).sum(), len(elos)))[:, seatings]
    form = (luck + np.array(elos)[seatings] / ELO).reshape(-1, players)
    stars, blank = form.argsort().argsort(), np.zeros(form.shape, np.int64)
    outcomes = Outcomes(
        stars=stars,
        win_shares=stars == players - 1,
        truncated=blank[:, 0] > 0,
        sheets=blank,
        rounds=blank[:, 0] + 1,
        colors=np.zeros((*form.shape, 4), np.int64),
        forfeited=np.full(len(form), NONE),
    )
    return summarize(plan, count(plan, outcomes), [None] * len(elos), None)


def covers(rating: Rating, truth: float) -> bool:
    above = rating.low is None or rating.low <= truth
    return above and (rating.high is None or truth <= rating.high)


def rating_coverage(elos: Sequence[float], players: int, blocks: int, runs: int) -> float:
    """How often the first agent's interval holds its lead over the last."""
    plan, random = made_up_plan(["random"] * len(elos), players, blocks), np.random.default_rng(0)
    ratings = (simulate(plan, elos, random).agents[0].rating for _ in range(runs))
    return sum(covers(rating, elos[0] - elos[-1]) for rating in ratings) / runs


def method_coverage(
    seeds: tuple[int, int], lead: float, spread: float, blocks: int, runs: int
) -> tuple[float, float]:
    """The coverage of a method's score and of its rating, with seeds spread normally in Elo."""
    plan = made_up_plan({"a": ["random"] * seeds[0], "b": ["random"] * seeds[1]}, 2, blocks)
    spreads = np.repeat([spread * (size > 1) for size in seeds], seeds)
    nodes, weights = roots_hermitenorm(40)
    leads = lead + np.hypot(spreads[0], spreads[-1]) * nodes
    truth, random = np.average(expit(leads / ELO), weights=weights), np.random.default_rng(0)
    scores = ratings = 0
    for _ in range(runs):
        elos = random.normal(np.repeat([lead, 0], seeds), spreads).tolist()
        method = simulate(plan, elos, random).methods[0]
        scores += method.against[0].low <= truth <= method.against[0].high
        ratings += covers(method.rating, lead)
    return scores / runs, ratings / runs


def sequential_rates(score: float, swept: float, runs: int, gain: float = 0.02) -> dict[str, float]:
    """Blocks of two games, which in the share `swept` of them go to the same agent."""
    random, found = np.random.default_rng(0), Counter[str]()
    for _ in range(runs):
        test = SequentialTest(0.5, gain, 0.05, 0.05)
        while test.verdict == "undecided" and test.blocks < 50_000:
            first, second = random.random((2, 1000)) < score
            test.add((1.0 * first + np.where(random.random(1000) < swept, first, second)) / 2)
        _, low, high = test.score()
        found.update({test.verdict: 1, "games": 2 * test.blocks, "covered": low <= score <= high})
    names = "better", "not better", "undecided", "games", "covered"
    return {name: round(float(found[name] / runs), 4) for name in names}
