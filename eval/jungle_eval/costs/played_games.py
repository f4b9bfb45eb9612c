"""The job of playing games and judging one seat of each."""

from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np

from jungle_env.kernels.schema import NONE, Array
from jungle_env.records.record import parse_record
from jungle_env.stepping.agents import AgentLike
from jungle_env.stepping.many_games import BatchStepper
from jungle_eval.costs.judge import Judge
from jungle_eval.costs.same_judge import is_judge
from jungle_eval.costs.tally import CostTally
from jungle_eval.runner.jobs import ChunkResult, Job
from jungle_eval.runner.plan import Plan
from jungle_eval.runner.tally import Tally

# The folder, inside that of a report, in which a language model's games are saved.
GAMES_FOLDER = "games"


class PlayedGamesJob(Job):
    """Plays a match, and judges the seat of the plan's first entrant.

    A language model's games are saved as records and judged afterwards, so that another judge
    needs no further calls. `tally` then sums those games.
    """

    def __init__(self, plan: Plan, judge: AgentLike | None, top: int, out: Path | None) -> None:
        super().__init__(plan, out=out)
        self.keeps_records = self.is_costly
        self.in_order = out is not None and not self.is_costly  # For decisions.csv.
        self.saved_in, self.tally = GAMES_FOLDER if self.is_costly else None, Tally()
        with chdir(plan.entrants[0].folder):  # A bot may have changed the working folder.
            self.judge = Judge(plan.game, judge, top)
        self._opponent_is_judge = is_judge(self.plan.entrants[1], self.judge)

    def play(self, chunk: int) -> Any:
        return super().play(chunk) if self.is_costly else self._judged_in_play(chunk)

    def games_in(self, played: ChunkResult | CostTally) -> int:
        return played.games if isinstance(played, CostTally) else played.tally.games

    def costs(self, played: Iterator[Any]) -> Iterator[CostTally]:
        if not self.is_costly:
            return played
        # All are saved first, so that a stop while judging loses none.
        games = sorted(played, key=lambda game: game.chunk)
        self.tally = sum((game.tally for game in games), Tally())
        return map(self._judged_from_record, games)

    def _judged_from_record(self, played: ChunkResult) -> CostTally:
        plan, counter, number = self.plan, self.judge.counter(), played.chunk
        record = parse_record(played.records.decode(), f"game {number + 1}")
        block, order = divmod(number, len(plan.seatings))
        is_own = (plan.seatings[order] == 0).tolist()
        self.judge.count_record(counter, record, number + 1, block, is_own)
        return counter.finish()

    def opponent_is_judge(self, tally: CostTally) -> bool:
        return self._opponent_is_judge

    def _judged_in_play(self, chunk: int) -> CostTally:
        plan, counter = self.plan, self.judge.counter()
        numbers, block_games = plan.games_of(chunk), len(plan.seatings)
        blocks, own_seats = len(numbers) // block_games, plan.seatings.argmin(axis=1)
        labels = [tuple(plan.entrants[entrant].label for entrant in row) for row in plan.seatings]
        counter.add_games(
            (numbers + 1).tolist(), (numbers // block_games).tolist(), labels * blocks
        )

        def watch(slots: BatchStepper, rows: Array, actions: Array) -> None:
            states, counter.layout_seeds = slots.states, counter.layout_seeds or slots.layout_seeds
            # The games of one call all have the same entrant to move.
            if states["player"][rows[0]] == own_seats[rows[0] % block_games]:
                counter.add_decisions(states.take(rows), rows, actions)

        outcomes, tally = self.outcomes(chunk, watch), counter.tally
        seats = np.tile(own_seats, blocks)
        counter.add_wins(0, outcomes.win_shares[np.arange(len(seats)), seats].tolist())
        tally.unfinished = int(outcomes.truncated.sum())
        tally.forfeits = int((outcomes.forfeited == seats).sum())
        tally.opponent_forfeits = int((outcomes.forfeited != NONE).sum()) - tally.forfeits
        return counter.finish()
