"""The agent `perfect`."""

from collections import Counter
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from jungle_agents.agent import JudgingAgent
from jungle_agents.scratch import scratch
from jungle_agents.search.fountain_odds import fountain_odds
from jungle_agents.solver.cache import cached_solution, read_table
from jungle_agents.solver.kernels.graph import LARGE_TREE
from jungle_agents.solver.kernels.moves import (
    choose_perfectly,
    play_on_perfectly,
    value_actions_exactly,
)
from jungle_agents.solver.kernels.positions import Numbering
from jungle_agents.solver.numbering import numbering_of
from jungle_agents.solver.size import single_game
from jungle_agents.solver.solving import Solution
from jungle_env import Game, State
from jungle_env.internal import struct_of, tables_of
from jungle_env.kernels.bits import indexes_of
from jungle_env.kernels.opponents import Seats
from jungle_env.kernels.schema import ALL_DICE, ROLL, STATE, Array
from jungle_env.layout import FACES
from jungle_env.runtime.interrupts import in_short_calls

_FIRST_CALL = 16  # decisions


@lru_cache(maxsize=4)
def solution_of(game: Game) -> Solution:
    return cached_solution(game).solution


class PerfectAgent(JudgingAgent):
    """Plays the minimax policy: the highest share of the win against a perfect opponent."""

    games_worth_a_thread = 16
    is_exact = True

    def __init__(self, game: Game, seed: int, solution: Solution | None = None) -> None:
        super().__init__(single_game(game), seed)
        self._solution = solution or solution_of(self.game)
        self._is_from_cache = solution is None

    @cached_property
    def _solution(self) -> Solution:
        return solution_of(self.game)

    def __getstate__(self) -> dict[str, Any]:
        """Leave a solution out of the pickle if the cache has it."""
        left_out = "_solution" if self._is_from_cache else None
        return {name: value for name, value in vars(self).items() if name != left_out}

    def action_values(self, layouts: Array, states: Array, indices: Array) -> Array:
        values = np.empty((len(indices), len(self.game.action_names)))
        fixed = self._arguments(layouts)
        in_short_calls(
            lambda part: value_actions_exactly(*fixed, states, indices[part], values[part]),
            len(indices),
            _FIRST_CALL,
        )
        return values

    def act_on_states(self, layouts: Array, states: Array, indices: Array, keys: Array) -> Array:
        actions = np.empty(len(indices), np.int64)
        fixed = *self._arguments(layouts), np.empty(len(self.game.action_names)), states
        in_short_calls(
            lambda part: choose_perfectly(*fixed, indices[part], keys[part], actions[part]),
            len(indices),
            _FIRST_CALL,
        )
        return actions

    def play_on(self, seats: Seats, indices: Array) -> None:
        fixed = *self._arguments(seats.layouts), np.empty(len(self.game.action_names)), seats
        in_short_calls(
            lambda part: play_on_perfectly(*fixed, indices[part]), len(indices), _FIRST_CALL
        )

    def seat_chances(self, state: State) -> tuple[float, ...]:
        first = self._first_seats_chance(state)
        return first, 1 - first

    def _first_seats_chance(self, state: State) -> float:
        struct, seat = struct_of(state)[0], state.active_player
        if state.current_player is not None:
            chance, seat = max(self.win_chances(state).values()), state.current_player
        elif state.is_terminal or (struct["phase"], struct["rolling"]) == (ROLL, ALL_DICE):
            numbering, solution = numbering_of(self.game), self._solution
            sheets = struct["sheets"][[seat, 1 - seat]].tolist()
            codes = [numbering.cell_codes[indexes_of(sheet)].sum() for sheet in sheets]
            is_reroll = struct["rerolled"] and not state.is_terminal
            shares = solution.after_reroll if is_reroll else solution.shares
            chance = float(shares[tuple(numbering.sheet_numbers[codes])])
        else:
            return self._mean_over_faces(state)
        return chance if seat == 0 else 1 - chance

    def _mean_over_faces(self, state: State) -> float:
        assert state.rolling_die is not None
        faces, total = self.game.layout.dice[state.rolling_die], 0.0
        for face, count in Counter(faces).items():
            after = state.clone()
            after.apply(faces.index(face))
            total += count * self._first_seats_chance(after)
        return total / FACES

    def _arguments(self, layouts: Array) -> tuple[tuple[Array, ...], Numbering]:
        """Return the fields of a `Player`, and the numbering, for kernels in this thread."""
        trees = scratch("large tree", LARGE_TREE), scratch("reply tree", LARGE_TREE)
        arrays = layouts, fountain_odds(tables_of(self.game)), *trees, scratch("state", STATE)
        return (*arrays, *self._solution), numbering_of(self.game)


def perfect_agent(game: Game, seed: int) -> PerfectAgent:
    """Make the agent `perfect`, which takes no options."""
    return PerfectAgent(game, seed)


def table_agent(path: Path, game: Game, seed: int) -> PerfectAgent:
    """Make a perfect agent from a copy of a solved table."""
    return PerfectAgent(game, seed, read_table(path, game))
