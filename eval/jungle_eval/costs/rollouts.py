"""Checking what a move cost by playing it, and the better move, to the end of the game."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from jungle_agents.agent import JudgingAgent
from jungle_env import State
from jungle_env.internal import plain_game, struct_of, tables_of
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import NONE, Array
from jungle_env.stepping.many_games import BatchStepper
from jungle_env.stepping.settings import MAX_ROUNDS, Settings
from jungle_env.stepping.streams import words_of
from jungle_eval.costs.judge import Judge
from jungle_eval.costs.tally import Costly
from jungle_eval.runner.jobs import Work
from jungle_eval.runner.run import Runner
from jungle_eval.runner.scores import UNIT
from jungle_eval.stats.intervals import difference_interval

_CHUNK_ROLLOUTS = 128

# A cost by rollouts, and the ends of its interval.
Check = tuple[float, float, float]


class RolloutJob(Work):
    """Plays the rollouts. A chunk is the index of a decision and the first of its rollouts."""

    def __init__(self, judge: Judge, found: Sequence[Costly], count: int, seed: int) -> None:
        self._judge, self._found, self._count, self._seed = judge, found, count, seed
        self.total_games = len(found) * count

    def chunks(self) -> Iterator[tuple[int, int]]:
        return product(range(len(self._found)), range(0, self._count, _CHUNK_ROLLOUTS))

    def games_in(self, played: tuple[int, Array]) -> int:
        return len(played[1])

    def play(self, chunk: tuple[int, int]) -> tuple[int, Array]:
        """Return the decision's index, and the better move's gain in each rollout, in `UNIT`s."""
        index, first = chunk
        one = self._found[index]
        numbers = np.arange(first, min(first + _CHUNK_ROLLOUTS, self._count))
        key = stream_key(self._seed, f"rollouts of game {one.game} {one.struct.hex()}")
        judge, state = self._judge.agent(), one.state(self._judge.game)
        dice_keys = words_of(key, numbers)
        better, played = (
            rolled_out(judge, state, action, dice_keys) for action in (one.better, one.played)
        )
        return index, np.rint((better - played) * UNIT).astype(np.int64)

    def costs(self, runner: Runner) -> list[Check]:
        """Estimate each decision's cost from its rollouts, with the 95% confidence interval."""
        gains: list[list[int]] = [[] for _ in self._found]
        with runner.run(self) as run:
            for index, part in run.played:
                gains[index] += part.tolist()
        return [difference_interval(np.array(of_one), UNIT) for of_one in gains]


def rolled_out(judge: JudgingAgent, state: State, action: int, dice_keys: Array) -> Array:
    """Play the action and the rest of the game on each dice key, and return the mover's shares.

    Every seat then makes the move that the judge values most. The action NONE is a forfeit.
    """
    if action == NONE:
        return np.zeros(len(dice_keys))
    game = plain_game(state.game.players, state.game.layout)
    slots = BatchStepper(game, len(dice_keys), Settings(max_rounds=state.round + MAX_ROUNDS))
    slots.states[:], slots.episodes["dice_key"] = struct_of(state), dice_keys
    slots.play(slots.all, np.full(slots.count, action))
    while len(rows := np.flatnonzero(slots.movers != NONE)):
        values = judge.action_values(tables_of(state).compiled, slots.states, rows)
        slots.play(rows, np.nanargmax(values, axis=1))
    return slots.win_shares()[:, state.turn_player]
