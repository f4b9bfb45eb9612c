"""The judge of a report, in a form that can be sent to workers."""

from itertools import compress
from typing import Any

import numpy as np

from jungle_agents.agent import JudgingAgent
from jungle_agents.judges.chances import is_default, load_judge, named_judge
from jungle_env import Game, Record
from jungle_env.internal import seed_in_family
from jungle_env.records.outcome import win_shares
from jungle_env.stepping.agents import AgentLike
from jungle_eval.costs.decisions import own_decisions
from jungle_eval.costs.tally import CostCounter
from jungle_eval.runner.bundles import Bundle
from jungle_eval.runner.entrants import Entrant, labelled


class Judge:
    """Holds a judge and its files. It is loaded here, so that no worker solves a layout again."""

    def __init__(self, game: Game, source: AgentLike | None, top: int) -> None:
        self.game, self.top = game, top
        self.keeps_rows = False  # Whether its counters also list each decision.
        self.entrant = labelled("default" if source is None else source)
        if (name := self.entrant.spec) and is_default(name):
            named, label = named_judge(name, game), self.entrant.label
            self.entrant = Entrant(named if label == name else label, named)
        self.bundle = None if self.entrant.spec is None else Bundle(self.entrant.spec, None)
        self._agent: JudgingAgent | None = None
        self.agent()
        if self.bundle:
            self.bundle.add_own_files()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_agent": None}  # A table of solved positions is too large to send.

    def agent(self) -> JudgingAgent:
        if self._agent is None:
            source = self.bundle.opened() if self.bundle else self.entrant.source
            self._agent = load_judge(source, self.game)
        return self._agent

    def counter(self) -> CostCounter:
        return CostCounter(self.game, self.agent(), self.top, self.keeps_rows)

    def count_record(
        self, counter: CostCounter, record: Record, number: int, block: int, is_own: list[bool]
    ) -> None:
        """Add a recorded game to the counter, judging the seats that `is_own` marks."""
        tally, (states, actions, _) = counter.tally, own_decisions(record)
        rows = np.flatnonzero(np.take(is_own, states["player"]))
        game_ids = np.full(len(rows), tally.games)
        counter.add_games([number], [block], [record.agents], sum(is_own))
        counter.add_wins(tally.games - 1, [_share_of(record, is_own)])
        if self.game.family and (seed := seed_in_family(self.game, record.game.layout)) is not None:
            counter.layout_seeds.append(seed)
        tally.explored += len(record.explored)
        if record.forfeited is None:
            tally.unfinished += not record.finished
        elif is_own[record.forfeited]:
            tally.forfeits += 1
            further = [seat for seat, own in enumerate(is_own) if own and seat != record.forfeited]
            if further and not all(is_own):
                counter.add_lost_seats(states[-1:], tally.games - 1, further)
        else:
            tally.opponent_forfeits += 1
        counter.add_decisions(states.take(rows), game_ids, np.array(actions, np.int64)[rows])


def _share_of(record: Record, is_own: list[bool]) -> float:
    if record.forfeited is not None and is_own[record.forfeited]:
        return 0
    # Two agents may have the same name.
    agents = record.agents if len(set(record.agents)) > 1 else is_own
    return sum(compress(win_shares(record.stars, agents, record.forfeited), is_own))
