"""The agent protocol, and the base classes of the built-in agents and judges."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

import numpy as np

from jungle_env import Game, JungleError, State
from jungle_env.internal import as_state_of, struct_of, tables_of
from jungle_env.kernels.dice import stream_key
from jungle_env.kernels.schema import Array
from jungle_env.stepping.settings import checked_seed
from jungle_env.stepping.streams import Streams

FIRST_GAME = np.zeros(1, np.int64)


class Agent(Protocol):
    """A player: any object with an `act` method.

    It may also have `reset(seed)`, which is called before each game, and
    `act_batch(observations, masks)`, which returns an action for each of many positions.
    """

    def act(self, state: State) -> int:
        """Choose an action.

        Args:
            state: A position in which this agent has to decide.

        Returns:
            One of `state.legal_actions()`.
        """


def check_decision(game: Game, state: State) -> State:
    """Return the state as `game` shows it, or raise unless a player has to decide in it."""
    if not isinstance(state, State):
        raise JungleError(f"an agent acts on a State, not on {type(state).__name__}")
    if (own := as_state_of(game, state)) is None:
        raise JungleError(f"this agent was made for {game}, not for {state.game}")
    if state.current_player is None:
        reason = "the game is over" if state.is_terminal else "a die is to be rolled"
        raise JungleError(f"there is nothing to decide: {reason}")
    return own


def arrays_of(state: State) -> tuple[Array, Array]:
    """Return the `layouts` and `states` of a batch that holds this position alone."""
    return tables_of(state).compiled, struct_of(state)


class BuiltInAgent(ABC):
    """A stateless agent. In a batch, its random keys come from each game and not its seed."""

    def __init__(self, game: Game, seed: int) -> None:
        self.game = game
        self.reset(seed)

    def reset(self, seed: int) -> None:
        """Start the agent's random choices anew from this seed."""
        self._rng = Streams(np.array([stream_key(checked_seed(seed), "agent")]))

    def act(self, state: State) -> int:
        """Choose an action in a position of this agent's game. See `Agent.act`."""
        arrays = arrays_of(check_decision(self.game, state))
        return int(self.act_on_states(*arrays, FIRST_GAME, self._rng.draw(FIRST_GAME))[0])

    @abstractmethod
    def act_on_states(self, layouts: Array, states: Array, indices: Array, keys: Array) -> Array:
        """Choose a legal action for each of `states[indices]`, given a random key for each."""

    def _described(self, layouts: Array) -> Array:
        """Return tables with the family's observation entries, which a single layout's lack."""
        lacks_entries = self.game.family and not layouts["description_size"][0]
        return tables_of(self.game).compiled if lacks_entries else layouts


class Measured(NamedTuple):
    """The accuracy that a judge's file states, and the layout or family that it holds for."""

    fingerprint: str
    is_for_many_layouts: bool
    by_players: dict[int, tuple[float, float | None]]
    """The error and the threshold of `Accuracy`, by the number of players."""


class JudgingAgent(BuiltInAgent):
    """An agent that also gives win probabilities, which are estimates unless `is_exact`."""

    is_exact = False
    # A built-in judge's name, under which its accuracy has been measured.
    name: str | None = None
    measured: Measured | None = None

    @abstractmethod
    def action_values(self, layouts: Array, states: Array, indices: Array) -> Array:
        """Return (n, actions): the mover's win probability after each action, or NaN."""

    def values_and_charges(
        self, layouts: Array, states: Array, indices: Array
    ) -> tuple[Array, Array]:
        """Return `action_values`, and each action's regret as it counts towards a total.

        That is the best value minus the action's, unless the judge has a less biased estimate.
        """
        values = self.action_values(layouts, states, indices)
        return values, np.nanmax(values, axis=1, keepdims=True) - values

    @abstractmethod
    def seat_chances(self, state: State) -> tuple[float, ...]:
        """Return each player's win probability, in a game that is not over."""

    def win_chances(self, state: State) -> dict[int, float]:
        """Map each legal action to the mover's win probability after it."""
        chances = self.action_values(*arrays_of(check_decision(self.game, state)), FIRST_GAME)[0]
        return {action: float(chances[action]) for action in state.legal_actions()}
