"""Measuring a layout's game length, endings and seat advantage by self-play."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from jungle_env import Game
from jungle_env.errors import printable
from jungle_env.internal import layouts_of, tables_of
from jungle_env.words.names import CATEGORIES
from jungle_eval.reports.columns import span
from jungle_eval.runner.chunks import Outcomes
from jungle_eval.runner.entrants import labelled
from jungle_eval.runner.jobs import Job
from jungle_eval.runner.plan import Plan
from jungle_eval.runner.run import Progress, Runner
from jungle_eval.runner.scores import UNIT
from jungle_eval.stats.intervals import mean_interval, score_interval
from jungle_eval.stats.sums import PowerSums, Statistic, power_sums


def self_play_plan(game: Game, agent: str, games: int, seed: int, max_rounds: int) -> Plan:
    """Plan self-play with one game a block, as swapping seats would only repeat the game."""
    line_ups, orders = np.zeros((1, 1), np.int64), np.zeros((1, game.players), np.int64)
    return Plan(game, (labelled(agent),), line_ups, orders, games, seed, max_rounds)


@dataclass(frozen=True)
class Balance(Statistic):
    """The number of games, and the sums behind each row of the report."""

    games: int = 0
    sums: dict[str, PowerSums] = field(default_factory=dict)


class _BalanceJob(Job):
    def games_in(self, played: Balance) -> int:
        return played.games

    def play(self, chunk: int) -> Any:
        return _count(self.plan.game, self.outcomes(chunk))


def simulate(plan: Plan, progress: Progress) -> Balance:
    with Runner(progress=progress).run(_BalanceJob(plan)) as run:
        return sum(run.played, Balance())


def _count(game: Game, outcomes: Outcomes) -> Balance:
    tables, stars = tables_of(game), outcomes.stars.astype(np.int64)
    measures = {
        "rounds": outcomes.rounds,
        "stars": stars.sum(axis=1),
        "winner's stars": stars.max(axis=1),
        "tied": (outcomes.win_shares > 0).sum(axis=1) > 1,
        "truncated": outcomes.truncated,
    }
    for color, cells in tables.layout.big_star_cells.items():
        measures[color] = (~outcomes.sheets & tables.word(cells) == 0).any(axis=1)
    for seat, shares in enumerate(outcomes.win_shares.T):
        measures[f"seat {seat}"] = np.rint(shares * UNIT)
    sums = {name: power_sums(values.astype(np.int64)) for name, values in measures.items()}
    return Balance(len(stars), sums)


def report(plan: Plan, tally: Balance) -> RenderableType:
    players, layout = plan.game.players, layouts_of(plan.game)
    table = Table(box=None, pad_edge=False)
    table.add_column(overflow="fold")
    for header in "mean", "95% interval":
        table.add_column(header, justify="right", overflow="fold")

    def add_mean(label: str, measure: str, unit: int = 1) -> None:
        mean, low, high = mean_interval(tally.sums[measure], unit)
        table.add_row(label, f"{mean:.2f}", span(low, high, ".2f"))

    def add_share(label: str, measure: str, unit: int = 1) -> None:
        share, low, high = score_interval(tally.sums[measure], unit)
        table.add_row(label, f"{share:.1%}", span(low, high, ".1%"))

    add_mean("rounds", "rounds")
    add_mean("stars of a player", "stars", players)
    add_mean("stars of the winner", "winner's stars")
    for color, category in CATEGORIES.items():
        add_share(f"ended by {category}", color)
    add_share(f"cut off after round {plan.max_rounds}", "truncated")
    add_share("tied for the win", "tied")
    for seat in range(players):
        add_share(f"won by seat {seat + 1}", f"seat {seat}", UNIT)

    headline = (
        f"{tally.games:,} game{'s' * (tally.games != 1)} of {plan.entrants[0].label}: "
        f"{players} players, layout {layout.name}, seed {plan.seed}"
    )
    notes = (
        "A game counts for each category in which someone has a big star.\n"
        f"Seat 1 starts. Tied seats share the win, and {1 / players:.1%} is even."
    )
    return Group(Text(printable(headline)), Text(), table, Text(), Text(notes, "dim"))
