"""Splitting each change of the win probabilities in a game into luck, decisions and the rest."""

import math
from typing import NamedTuple

import numpy as np

from jungle_agents.agent import JudgingAgent
from jungle_agents.judges.seat_values import with_rivals
from jungle_env import Positions, Record
from jungle_env.kernels.schema import NONE, Array
from jungle_env.records.outcome import win_shares
from jungle_eval.costs.decisions import JudgedDecision, judge_record
from jungle_eval.costs.luck import Roll, chances_in, dice_to_roll, weigh_roll


class Totals(NamedTuple):
    """One seat's totals over a game. The other fields add up to `end`."""

    start: float
    luck: float
    own_decisions: float
    rival_decisions: float
    small_costs: float
    unexplained: float
    end: float

    def in_thousandths(self) -> list[int]:
        """Round the totals so that they still add up. A total of zero stays zero."""
        exact = 1000 * np.array(self)
        shown = np.rint(exact)
        while gap := np.sign(shown[-1] - shown[:-1].sum()):
            lacking = gap * (exact - shown) - (np.abs(exact) < 0.01)
            shown[1 + lacking[1:-1].argmax()] += gap
        return shown.astype(int).tolist()


def frames_of(record: Record) -> list[int]:
    """List the number of steps before each decision, and before the end of the record."""
    decisions = [number for number, step in enumerate(record.steps) if isinstance(step, str)]
    return [*decisions, len(record.steps)]


class Account:
    """Explains a game frame by frame. A frame is a move and the rolls that led to it.

    The arrays hold win probabilities by frame and seat. `before`, the luck of the `rolls` and
    `unexplained` add up to `chances`, and the move's `effects` then give `after`. A move `is_small`
    if it cost at most `threshold`, and with an infinite one no move has an effect. `decisions` has
    None for a forced or explored move.

    Weighing a roll takes over a thousand searches, so that is left until it is asked for.
    """

    def __init__(self, record: Record, judge: JudgingAgent, threshold: float) -> None:
        self._record, self._judge, self._frames = record, judge, frames_of(record)
        self._positions = Positions(record.positions())
        self._rolls: dict[int, list[Roll]] = {}
        by_step = {decision.step: decision for decision in judge_record(record, judge)}
        self.decisions = [by_step.get(step) for step in self._frames]
        self.chances = chances_in(judge, self._positions[self._frames])
        self.effects = np.zeros_like(self.chances)
        self.is_small = np.zeros(len(self._frames), bool)
        for frame, decision in enumerate(self.decisions):
            if decision and decision.played == NONE:
                shares = win_shares(record.stars, record.agents, record.forfeited)
                self.effects[frame] = shares - self.chances[frame]
            elif decision and decision.cost > 0 and threshold < math.inf:
                self.effects[frame] = self._effect_of(decision)
                self.is_small[frame] = decision.cost <= threshold
        self.after = self.chances + self.effects

    def before(self, frame: int) -> Array:
        """Return the win probabilities before a frame's rolls."""
        if frame:
            return self.after[frame - 1]
        return rolls[0].expected if (rolls := self.rolls(0)) else self.chances[0]

    def rolls(self, frame: int) -> list[Roll]:
        if frame not in self._rolls:
            step, stop, rolls = self._frames[frame - 1] + 1 if frame else 0, self._frames[frame], []
            while step < stop:
                state = self._positions[step]
                faces = self._record.steps[step : step + len(dice_to_roll(state))]
                rolls.append(weigh_roll(self._judge, state, [int(face) for face in faces]))
                step += len(faces)
            self._rolls[frame] = rolls
        return self._rolls[frame]

    def unexplained(self, frame: int) -> Array:
        luck = sum(roll.luck for roll in self.rolls(frame))
        return self.chances[frame] - self.before(frame) - luck

    def totals(self, seat: int) -> Totals:
        """Sum a seat's changes. `end` is its share of the win, or its last win probability."""
        frames = range(len(self._frames))
        is_own = np.array([bool(one and one.seat == seat) for one in self.decisions])
        return Totals(
            self.before(0)[seat],
            sum(roll.luck[seat] for frame in frames for roll in self.rolls(frame)),
            self.effects[is_own & ~self.is_small, seat].sum(),
            self.effects[~is_own & ~self.is_small, seat].sum(),
            self.effects[self.is_small, seat].sum(),
            sum(self.unexplained(frame)[seat] for frame in frames),
            self.after[-1, seat],
        )

    def _effect_of(self, decision: JudgedDecision) -> Array:
        """Subtract each seat's win probability after the best move from that after this one."""
        actions, seats = [decision.played, decision.best], np.full(2, decision.seat)
        chances = np.array([decision.chances[action] for action in actions])
        after = self._positions[[decision.step] * 2].apply(actions)
        played, best = with_rivals(self._judge, after, seats, chances)
        return played - best
