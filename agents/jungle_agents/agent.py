"""What an agent is, and what the built-in ones have in common."""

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
    """The state as `game` shows it, if it is a position of that game in which a player decides."""
    if not isinstance(state, State):
        raise JungleError(f"an agent acts on a State, not on {type(state).__name__}")
    if (own := as_state_of(game, state)) is None:
        raise JungleError(f"this agent was made for {game}, not for {state.game}")
    if state.current_player is None:
        reason = "the game is over" if state.is_terminal else "a die is to be rolled"
        raise JungleError(f"there is nothing to decide: {reason}")
    return own


def arrays_of(state: State) -> tuple[Array, Array]:
    """The `layouts` and `states` of a batch that holds this position alone."""
    return tables_of(state).compiled, struct_of(state)


class BuiltInAgent(ABC):
    """Has no memory. In a batch, its random numbers come with each game and not from its seed."""

    def __init__(self, game: Game, seed: int) -> None:
        self.game = game
        self.reset(seed)

    def reset(self, seed: int) -> None:
        """Start the agent's random choices anew from this seed."""
        self._luck = Streams(np.array([stream_key(checked_seed(seed), "agent")]))

    def act(self, state: State) -> int:
        """The action for a position of this agent's game. See `Agent.act`."""
        arrays = arrays_of(check_decision(self.game, state))
        return int(self.act_on_states(*arrays, FIRST_GAME, self._luck.draw(FIRST_GAME))[0])

    @abstractmethod
    def act_on_states(self, layouts: Array, states: Array, games: Array, luck: Array) -> Array:
        """A legal action for each of `states[games]`, given a random word for each."""

    def _described(self, layouts: Array) -> Array:
        """A family's agent that was made for a single layout has its own tables of that layout."""
        lacks_entries = self.game.family and not layouts["description_size"][0]
        return tables_of(self.game).compiled if lacks_entries else layouts


class Measured(NamedTuple):
    """What a judge's file states of its accuracy, and for which layout or family."""

    fingerprint: str
    is_for_many_layouts: bool
    by_players: dict[int, tuple[float, float | None]]
    """The error and the threshold."""


class JudgingAgent(BuiltInAgent):
    """Has win chances, which are estimates unless `is_exact`."""

    is_exact = False
    # A built-in judge's name, under which its accuracy has been measured.
    name: str | None = None
    measured: Measured | None = None

    @abstractmethod
    def action_values(self, layouts: Array, states: Array, games: Array) -> Array:
        """For each of `states[games]`, the mover's win chance by action, or NaN if illegal."""

    def values_and_charges(
        self, layouts: Array, states: Array, games: Array
    ) -> tuple[Array, Array]:
        """`action_values`, and what each action adds to a total of costs.

        That is the best chance minus its own, unless the judge has a less biased estimate.
        """
        values = self.action_values(layouts, states, games)
        return values, np.nanmax(values, axis=1, keepdims=True) - values

    @abstractmethod
    def seat_chances(self, state: State) -> tuple[float, ...]:
        """Each player's expected share of the win, in a game that is not over."""

    def win_chances(self, state: State) -> dict[int, float]:
        """The mover's expected share of the win after each legal action."""
        chances = self.action_values(*arrays_of(check_decision(self.game, state)), FIRST_GAME)[0]
        return {action: float(chances[action]) for action in state.legal_actions()}
