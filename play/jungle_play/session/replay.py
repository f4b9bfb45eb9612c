"""A recorded game to step through, with a judge's review of it."""

import math
import re
from functools import cache
from typing import NamedTuple

from jungle_agents.judges.accuracy import accuracy_of
from jungle_agents.judges.chances import load_judge
from jungle_agents.loading.built_in import BUILT_IN_AGENTS
from jungle_agents.loading.specs import JUDGE
from jungle_env import JungleError, Record
from jungle_eval.costs.account import Account, frames_of
from jungle_eval.costs.decisions import JudgedDecision
from jungle_play.session.catalog import OWN_JUDGE, Catalog
from jungle_play.session.history import History

MAX_STEPS = 20_000
_LEAST_COST = 0.02


class Review(NamedTuple):
    """A judge's review. Only a regret above `least_cost`, at least its threshold, is listed."""

    account: Account
    least_cost: float
    is_exact: bool
    is_measured: bool

    @property
    def costly_decisions(self) -> list[JudgedDecision]:
        """Every seat's decisions that cost more than `least_cost`, in the order of play."""
        return [one for one in self.account.decisions if one and one.cost > self.least_cost]


class Replay:
    """A recorded game, whose `frames` are the steps at which it stops: each decision, and the end.

    `review()` does its work on first use, as that may mean solving the game.
    """

    def __init__(self, record: Record, catalog: Catalog) -> None:
        if len(record.steps) > MAX_STEPS:
            raise JungleError(f"a replay has at most {MAX_STEPS:,} steps: {len(record.steps):,}")
        self._record, game = record, record.game
        self.forfeited, self.explored = record.forfeited, record.explored
        self.history = History(game, record.agents)
        for step in record.steps:
            self.history.add(game.action_id(step) if isinstance(step, str) else step)
        self.frames = frames_of(record)
        self.adviser = catalog.judge(game)
        # Before Python 3.12, a cached_property makes all other replays wait for this one.
        self.review = cache(self._review)

    @property
    def seats_of_judge(self) -> list[int]:
        """The seats that have the judge's name, also with options or a copy's number."""
        if self.adviser.warning:
            return []
        own = self.adviser.name
        names = [own, JUDGE] if own == OWN_JUDGE or own in BUILT_IN_AGENTS else [own]
        name = re.compile(rf"({'|'.join(map(re.escape, names))})(,.*)?( #\d+)?", re.IGNORECASE)
        return [seat for seat, agent in enumerate(self._record.agents) if name.fullmatch(agent)]

    def _review(self) -> Review:
        game = self._record.game
        judge = load_judge(self.adviser.source, game)
        threshold = accuracy_of(judge, game).threshold
        least_cost = math.inf if self.adviser.warning else max(_LEAST_COST, threshold or 0)
        # An exact judge's costs all count, even those that are too small to be listed.
        account = Account(self._record, judge, 0 if judge.is_exact else least_cost)
        return Review(account, least_cost, judge.is_exact, threshold is not None)
