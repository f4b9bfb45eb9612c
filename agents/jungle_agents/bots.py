"""The bots that need no weights. `random` and `greedy` are baselines and never change."""

import math
import numbers
from dataclasses import asdict, dataclass, fields

import numpy as np

from jungle_agents.agent import BuiltInAgent
from jungle_agents.kernels.bots import (
    choose_at_random,
    choose_by_turn_search,
    play_on_at_random,
    play_on_by_turn_search,
)
from jungle_agents.kernels.turn_tree import TREE
from jungle_agents.scratch import scratch
from jungle_agents.search.fountain_odds import fountain_odds
from jungle_env import Game, JungleError
from jungle_env.errors import suggest
from jungle_env.internal import tables_of
from jungle_env.kernels.opponents import Seats
from jungle_env.kernels.schema import Array, struct_type
from jungle_env.runtime.interrupts import in_short_calls


@dataclass(frozen=True)
class HeuristicWeights:
    """The heuristic's weights, in stars. `benchmarks/tune_heuristic.py` found them."""

    flower: float = 0.25
    fountain_cell: float = 0.5
    coconut: float = 0.28
    bunch: float = -0.03
    banana: float = 0.29
    """Each banana of a bunch after the first."""
    star_progress: float = 0.37
    """A star whose cells are almost all crossed."""
    bonus_progress: float = 0.45
    die_left: float = 0.11
    """The cost of leaving a plain die to the others."""
    joker_left: float = 0.25
    ending: float = 4.6
    """Ending the game when ahead. Ending it when behind costs as much."""

    def compiled(self) -> Array:
        weights = np.zeros(1, _WEIGHTS)
        for name, weight in asdict(self).items():
            if not isinstance(weight, numbers.Real) or not math.fabs(weight) <= 1e6:
                raise JungleError(f"{name} must be a number within a million of 0, not {weight!r}")
            weights[name] = weight
        return weights


_WEIGHTS = struct_type(**dict.fromkeys(asdict(HeuristicWeights()), "f8"))


class RandomBot(BuiltInAgent):
    """Picks uniformly among the legal actions."""

    games_worth_a_thread = 2048

    def act_on_states(self, layouts: Array, states: Array, indices: Array, keys: Array) -> Array:
        actions = np.empty(len(indices), np.int64)
        choose_at_random(layouts, states, indices, keys, actions)
        return actions

    def play_on(self, seats: Seats, indices: Array) -> None:
        play_on_at_random(seats, indices)


class GreedyBot(BuiltInAgent):
    """Plays for the highest expected 100 × stars + crossed cells at the end of its turn."""

    games_worth_a_thread = 64
    _weights = np.zeros(0, _WEIGHTS)

    def act_on_states(self, layouts: Array, states: Array, indices: Array, keys: Array) -> Array:
        actions = np.empty(len(indices), np.int64)
        search = fountain_odds(tables_of(self.game)), scratch("tree", TREE), self._weights

        def choose(part: slice) -> None:
            decisions = indices[part], keys[part], actions[part]
            choose_by_turn_search(layouts, states, *decisions, *search)

        in_short_calls(choose, len(indices), first_size=128)
        return actions

    def play_on(self, seats: Seats, indices: Array) -> None:
        search = fountain_odds(tables_of(self.game)), scratch("tree", TREE), self._weights
        in_short_calls(
            lambda part: play_on_by_turn_search(seats, indices[part], *search), len(indices), 128
        )


class HeuristicBot(GreedyBot):
    """Searches its turn like `greedy`, but evaluates each afterstate by `HeuristicWeights`."""

    def __init__(self, game: Game, seed: int, **weights: float) -> None:
        super().__init__(game, seed)
        known = [field.name for field in fields(HeuristicWeights)]
        for name in weights:
            if name not in known:
                raise JungleError(f"unknown option {name!r}: {suggest(name, known)}")
        self._weights = HeuristicWeights(**weights).compiled()
