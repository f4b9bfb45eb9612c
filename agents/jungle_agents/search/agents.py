"""The agents that search their turn by expectimax: `mcts` and the value networks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from jungle_agents.agent import JudgingAgent, arrays_of
from jungle_agents.kernels.dense import SCRATCH
from jungle_agents.kernels.evaluation import JUDGE, NOTES, OUTPUTS
from jungle_agents.kernels.features import STANDING_FEATURES, feature_count
from jungle_agents.kernels.look_ahead import (
    CHOICES,
    EFFORT,
    choose_by_search,
    judge_position,
    play_on_by_search,
    value_actions_by_search,
)
from jungle_agents.kernels.sheet_features import LINES
from jungle_agents.kernels.sheet_network import Networks
from jungle_agents.kernels.turn_tree import TREE
from jungle_agents.networks.weights_file import ValueLayers, Weights, packed
from jungle_agents.scratch import scratch
from jungle_agents.search.fountain_odds import fountain_odds
from jungle_agents.search.sheet_lines import sheet_lines
from jungle_agents.search.static_evaluation import EvaluationWeights
from jungle_env import Game, State
from jungle_env.errors import whole_number
from jungle_env.internal import as_state_of, tables_of
from jungle_env.kernels.opponents import Seats
from jungle_env.kernels.schema import Array
from jungle_env.layout import MAX_PLAYERS
from jungle_env.runtime.interrupts import call_stoppably, in_short_calls

MAX_BUDGET = 100_000
POSITION_SAMPLES = 12
# From this budget on, a single decision can keep Ctrl-C waiting.
_LONG_BUDGET = 128
# From these budgets on, a rollout lasts one more round. With fewer, noise would dominate.
_BUDGETS_FOR_ROUNDS = (16, 256)
_NO_LAYERS = np.zeros((0, 0), np.float32), np.zeros(0, np.int64)


class SearchAgent(JudgingAgent):
    """Searches its turn by expectimax, and spends `budget` rollouts on a close decision."""

    games_worth_a_thread = 8

    def __init__(self, game: Game, seed: int, budget: int) -> None:
        super().__init__(game, seed)
        self._networks = Networks(0, *_NO_LAYERS, *_NO_LAYERS, np.zeros(0, LINES))
        self._judge = np.zeros(1, JUDGE)
        self._effort = np.zeros(1, EFFORT)
        self._effort["budget"] = whole_number("budget", budget, 0, MAX_BUDGET)
        self._effort["rounds"] = sum(budget >= least for least in _BUDGETS_FOR_ROUNDS)

    def action_values(self, layouts: Array, states: Array, indices: Array) -> Array:
        return self._valued(layouts, states, indices, 0)[0]

    def values_and_charges(
        self, layouts: Array, states: Array, indices: Array
    ) -> tuple[Array, Array]:
        if self._networks.number < 2:
            return super().values_and_charges(layouts, states, indices)
        return self._valued(layouts, states, indices, len(indices))

    def _valued(
        self, layouts: Array, states: Array, indices: Array, charged: int
    ) -> tuple[Array, Array]:
        actions = len(self.game.action_names)
        values, charges = np.empty((len(indices), actions)), np.zeros((charged, actions))
        fixed = (
            self.search_arrays(layouts),
            np.zeros(1, EFFORT),
            scratch("choices", CHOICES),
            states,
        )
        in_short_calls(
            lambda part: value_actions_by_search(
                *fixed, indices[part], values[part], charges[part]
            ),
            len(indices),
            16,
        )
        return values, charges

    def seat_chances(self, state: State) -> tuple[float, ...]:
        """Estimate each player's win probability, in a game that is not over."""
        chances, choices = np.zeros(self.game.players), scratch("choices", CHOICES)
        layouts, states = arrays_of(as_state_of(self.game, state) or state)
        judge_position(self.search_arrays(layouts), choices, states, POSITION_SAMPLES, chances)
        return tuple(chances.tolist())

    def act_on_states(self, layouts: Array, states: Array, indices: Array, keys: Array) -> Array:
        actions = np.empty(len(indices), np.int64)
        self._search(choose_by_search, layouts, states, indices, keys, actions)
        return actions

    def play_on(self, seats: Seats, indices: Array) -> None:
        self._search(play_on_by_search, seats.layouts, seats, indices)

    def _search(
        self, kernel: Callable[..., None], layouts: Array, batch: Any, *by_game: Array
    ) -> None:
        """Call the kernel in such a way that Ctrl-C can stop it."""
        choices = scratch("choices", CHOICES)
        fixed = self.search_arrays(layouts), self._effort, choices, batch

        def search_part(part: slice) -> None:
            choices["stopped"] = False
            search = partial(kernel, *fixed, *(array[part] for array in by_game))
            if self._effort["budget"][0] < _LONG_BUDGET:
                search()
            else:
                call_stoppably(search, lambda: choices["stopped"].fill(True))

        in_short_calls(search_part, len(by_game[0]), first_size=4)

    def search_arrays(self, layouts: Array) -> tuple[Any, ...]:
        """Return the fields of a `Search`, for kernels that run in the calling thread."""
        odds = fountain_odds(tables_of(self.game))
        return (
            *(self._described(layouts), odds, self._judge, self._networks),
            *(scratch("tree", TREE), scratch("notes", NOTES), scratch("dense", SCRATCH)),
        )


class MonteCarloAgent(SearchAgent):
    """The agent `mcts`: expectimax with rollouts and a static evaluation, and no UCT tree."""

    def __init__(self, game: Game, seed: int, *, budget: int = 16) -> None:
        super().__init__(game, seed, budget)
        self.set_weights(EvaluationWeights())
        self._effort["window"], self._effort["prior_rollouts"] = 0.05, 16

    def set_weights(self, weights: EvaluationWeights) -> None:
        """Evaluate with these weights from now on."""
        self._judge["weights"] = weights.compiled()


class ValueAgent(SearchAgent):
    """Evaluates afterstates by a network from `jungle value`, or by the mean of two."""

    def __init__(
        self, networks: Sequence[ValueLayers], game: Game, seed: int, *, budget: int = 0
    ) -> None:
        super().__init__(game, seed, budget)
        (first, *others), lines, sheet = networks, sheet_lines(tables_of(game)), _NO_LAYERS
        if widths := [len(bias) for _, bias in first.sheet]:
            more = (other.sheet for other in others)
            sheet = packed(first.sheet, lines.feature_count, widths[-1], *more)
        needed, more = (value_inputs(game, widths), OUTPUTS), (other.later for other in others)
        later = packed(first.later, *needed, *more)
        self._networks = Networks(len(networks), *later, *sheet, lines.compiled)
        self._effort["window"], self._effort["prior_rollouts"] = 0.03, 32

    @classmethod
    def from_weights(cls, weights: Weights, game: Game, seed: int, *, budget: int = 0) -> Self:
        agent = cls(weights.value_networks, game, seed, budget=budget)
        agent.measured = weights.header.measured
        return agent

    def set_margin_weight(self, wins_per_star: float) -> None:
        """Play for the margin of stars as well as for the win."""
        self._judge["margin_weight"] = wins_per_star


def value_inputs(game: Game, sheet_widths: Sequence[int]) -> int:
    """Count the inputs of the dense layers that follow sheet layers of these widths, if any."""
    if sheet_widths:
        return STANDING_FEATURES + MAX_PLAYERS * sheet_widths[-1]
    return feature_count(tables_of(game).compiled)
