"""Turning the steps of a turn-based game into each seat's own transitions."""

from typing import NamedTuple

import numpy as np

from jungle_env.kernels.schema import Array


class Decisions(NamedTuple):
    """Transitions, grouped by game and seat. Each group's last is terminated or truncated."""

    step: Array
    next_step: Array  # where the seat decides again; after a termination, meaningless
    reward: Array
    terminated: Array
    truncated: Array


def own_decisions(movers: Array, rewards: Array, terminated: Array, cut: Array) -> Decisions:
    """Credit each decision with all that its seat earns until it decides again.

    The arguments have a row for each step, in order, and `rewards` a column for each seat. `cut`
    marks a step after which its game is not followed further. There a seat's last decision has no
    known outcome, so it only serves as the successor of the one before, which is `truncated`.
    """
    rows: list[tuple[int, int, float, bool, bool]] = []
    ends = np.flatnonzero(terminated | cut) + 1
    for game in np.split(np.arange(len(movers)), ends[ends < len(movers)]):
        for seat in np.unique(movers[game]):
            own = np.flatnonzero(movers[game] == seat)
            steps, earned = game[own], np.add.reduceat(rewards[game, seat], own)
            finished = bool(terminated[game[-1]])
            successors = [*steps[1:], steps[-1]] if finished else list(steps[1:])
            for index, successor in enumerate(successors):
                last = index == len(successors) - 1
                flags = last and finished, last and not finished
                rows.append((steps[index], successor, earned[index], *flags))
    columns = zip(*rows, strict=True) if rows else [()] * len(Decisions._fields)
    return Decisions(*map(np.array, columns, (np.int64, np.int64, np.float32, bool, bool)))
