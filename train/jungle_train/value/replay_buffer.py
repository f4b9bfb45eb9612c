"""The replay buffer of value learning, which holds the latest turns of self-play."""

import numpy as np

from jungle_agents.kernels.evaluation import OUTPUTS
from jungle_agents.kernels.features import STANDING_FEATURES
from jungle_agents.kernels.self_play import Examples
from jungle_agents.search.agents import value_inputs
from jungle_agents.search.sheet_lines import sheet_lines
from jungle_env import Game
from jungle_env.internal import tables_of
from jungle_env.kernels.schema import Array
from jungle_env.layout import MAX_PLAYERS


def blank_examples(game: Game, reads_sheets: bool, rows: int) -> Examples:
    listed = sheet_lines(tables_of(game)).most_listed if reads_sheets else 0
    return Examples(
        np.zeros((rows, STANDING_FEATURES if reads_sheets else value_inputs(game, ())), np.int8),
        np.zeros((rows, MAX_PLAYERS, listed), np.int16),
        np.zeros((rows, MAX_PLAYERS), np.int16),
        np.zeros((rows, OUTPUTS), np.float32),
    )


class ReplayBuffer:
    """A ring buffer of examples, in which the newest replace the oldest."""

    def __init__(self, blank: Examples) -> None:
        self._examples, self._players = blank, np.zeros(len(blank.targets), np.int64)
        self._next = self.size = 0

    def add(self, examples: Examples, players: int) -> None:
        rows = (self._next + np.arange(len(examples.targets))) % len(self._players)
        for ours, theirs in zip(self._examples, examples, strict=True):
            ours[rows] = theirs
        self._players[rows] = players
        self._next += len(rows)
        self.size = min(self._next, len(self._players))

    def batch(self, rows: Array) -> tuple[Examples, Array]:
        """Return the examples in these rows, and the number of players in each."""
        return Examples(*(array.take(rows, 0) for array in self._examples)), self._players[rows]
