"""Computing the regret of decisions with a judge, in a batch or for one record."""

from dataclasses import dataclass

import numpy as np

from jungle_agents.agent import JudgingAgent
from jungle_env import Record
from jungle_env.internal import tables_of
from jungle_env.kernels.schema import NONE, Array
from jungle_env.records.arrays import decisions_of


@dataclass(frozen=True)
class JudgedDecision:
    """A decision at `Record.steps[step]`, with each legal action's win probability in `chances`.

    A forfeit comes after the last step, and what it `played` is NONE.
    """

    step: int
    seat: int
    played: int
    best: int
    cost: float
    chances: dict[int, float]


def judge_record(record: Record, judge: JudgingAgent) -> list[JudgedDecision]:
    """Judge every seat's `own_decisions`, in order. The judge is from `load_judge`."""
    states, actions, steps = own_decisions(record)
    layouts = tables_of(record.game).compiled
    chances, best, costs, _ = judge_actions(judge, layouts, states, np.array(actions, np.int64))
    return [
        JudgedDecision(
            step,
            int(states["player"][row]),
            actions[row],
            int(best[row]),
            float(costs[row]),
            {at: chance for at, chance in enumerate(chances[row].tolist()) if chance >= 0},
        )
        for row, step in enumerate(steps)
    ]


def own_decisions(record: Record) -> tuple[Array, list[int], list[int]]:
    """Find the state, action and index in steps of each move that was neither forced nor explored.

    A forfeit counts as a move, with the action NONE.
    """
    states, actions, steps = decisions_of(record)
    if record.forfeited is not None:
        actions, steps = [*actions, NONE], [*steps, len(record.steps)]
    explored = set(record.explored)
    rows = [row for row, step in enumerate(steps) if step not in explored]
    return states.take(rows), [actions[row] for row in rows], [steps[row] for row in rows]


def judge_actions(
    judge: JudgingAgent, layouts: Array, states: Array, actions: Array
) -> tuple[Array, Array, Array, Array]:
    """Return each state's win probabilities (-1 if illegal), best action and regret.

    The fourth array is what each action adds to a total: a less biased regret, if there is one.
    """
    rows, is_forfeit = np.arange(len(states)), actions == NONE
    values, charges = judge.values_and_charges(layouts, states, rows)
    chances = np.fmax(values, -1)
    best = chances.argmax(axis=1)
    costs = chances[rows, best] - np.where(is_forfeit, 0, chances[rows, actions])
    return chances, best, costs, np.where(is_forfeit, costs, charges[rows, actions])
