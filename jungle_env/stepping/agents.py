"""Asking agents for their moves, without importing the package that makes them."""

from collections.abc import Callable, Container, Sequence
from copy import deepcopy
from functools import cache, cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from jungle_env.errors import AgentError, IllegalActionError, JungleError
from jungle_env.game import Game
from jungle_env.internal import action_number, illegal_action, is_legal
from jungle_env.kernels.opponents import Seats
from jungle_env.kernels.schema import NONE, Array
from jungle_env.state import State
from jungle_env.stepping.many_games import BatchStepper

# A name in any form that `jungle_agents.load` takes, a factory, or an agent.
AgentLike = Any


@runtime_checkable
class CompiledAgent(Protocol):
    """A stateless agent that reads the kernels' structs, and is trusted to play legally."""

    def act_on_states(self, layouts: Array, states: Array, indices: Array, keys: Array) -> Array:
        """Return a legal action for each of `states[indices]`, given a random key for each."""


@runtime_checkable
class PlaysOn(CompiledAgent, Protocol):
    """A compiled agent that can also make its moves itself, on any thread.

    Its `games_worth_a_thread` is the smallest batch for which another thread saves time.
    """

    def play_on(self, seats: Seats, indices: Array) -> None:
        """Move in each of these games, as `act_on_states` would, until another agent's turn."""


@cache
def _loader() -> Callable[..., Any]:
    """Find the function in `jungle_agents` that loads an agent."""
    for entry in entry_points(group="junglefeest", name="load_agent"):
        return entry.load()
    raise JungleError("agents can be named only if junglefeest is installed: pip install .")


def as_mix(opponents: AgentLike | Sequence[AgentLike]) -> list[AgentLike]:
    mix = list(opponents) if isinstance(opponents, list | tuple) else [opponents]
    if not mix:
        raise JungleError("opponents must name at least one agent")
    return mix


class SeatedAgent:
    """Calls an agent with copies of the states, and turns its failures into an `AgentError`.

    A relative path in `source` starts from `folder`. Two are equal if they call the same object.
    """

    def __init__(
        self, source: AgentLike, game: Game, seed: int, name: str = "", folder: Path | None = None
    ) -> None:
        self.name = name or str(source)
        self.agent = _loader()(source, game, seed, folder)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SeatedAgent) and other.agent is self.agent

    def __hash__(self) -> int:
        return id(self.agent)

    @cached_property
    def is_compiled(self) -> bool:
        # By its class, so that a wrapper which forwards attributes is still asked itself.
        return issubclass(type(self.agent), CompiledAgent)

    @cached_property
    def plays_on(self) -> bool:
        return issubclass(type(self.agent), PlaysOn)

    @cached_property
    def has_memory(self) -> bool:
        """Whether the agent is stateful, and so must follow one game at a time from its start."""
        return hasattr(self.agent, "reset") and not self.is_compiled

    def keep_apart_from(self, seated: Container["SeatedAgent"]) -> None:
        """Switch to a copy of the agent, if it is stateful and already holds another seat."""
        if self.has_memory and self in seated:
            try:
                self.agent = deepcopy(self.agent)
            except Exception as error:
                raise JungleError(
                    f"agent {self.name!r} has reset(), so each seat needs its own copy, but it "
                    f"cannot be copied ({error}); give a factory(game, seed) in its place"
                ) from error

    def reset(self, seed: int, state: State) -> None:
        if hasattr(self.agent, "reset"):
            self._ask(lambda: self.agent.reset(seed), lambda: state)

    def act(self, state: State, forfeits: bool = False) -> int:
        try:
            action = self._ask(lambda: self.agent.act(state.clone()), lambda: state)
        except AgentError as error:
            # This is how an agent says that it has no legal move to offer.
            if not isinstance(refusal := error.__cause__, IllegalActionError):
                raise
            if forfeits:
                return NONE
            raise AgentError(self.name, f"played illegally: {refusal}", error.position) from refusal
        if is_legal(state, number := action_number(state, action)):
            return number
        if forfeits:
            return NONE
        raise self._played_illegally(action, state)

    def act_in(self, slots: BatchStepper, indices: Array, forfeits: bool = False) -> Array:
        """Return a legal action for each of these games, in one batch if the agent can.

        With `forfeits`, an illegal action is replaced by NONE and raises no error.
        """
        if self.is_compiled:
            return self._act_on_states(slots, indices)
        if not hasattr(self.agent, "act_batch"):
            return np.array(
                [self.act(slots.position(slot), forfeits) for slot in indices], np.int64
            )

        def act(rows: slice) -> Array:
            return np.asarray(self.agent.act_batch(*slots.observe(indices[rows])))

        actions = self._ask(
            lambda: act(slice(None)), lambda: _failing_position(slots, indices, act)
        )
        if actions.shape != indices.shape or actions.dtype.kind not in "iu":
            problem = f"returned {actions.dtype} {actions.shape} for {len(indices)} observations"
            raise AgentError(self.name, problem, slots.position(indices[0]).to_json())
        actions = actions.astype(np.int64)
        for index in slots.illegal(indices, actions):
            if not forfeits:
                raise self._played_illegally(int(actions[index]), slots.position(indices[index]))
            actions[index] = NONE
        return actions

    def _act_on_states(self, slots: BatchStepper, indices: Array) -> Array:
        assert slots.agent_rng is not None
        keys = slots.agent_rng.draw(indices)

        def act(rows: slice) -> Array:
            return self.agent.act_on_states(slots.layouts, slots.states, indices[rows], keys[rows])

        try:
            return act(slice(None))
        except (JungleError, SystemExit) as error:  # A user's network or evaluator has failed.
            position = _failing_position(slots, indices, act).to_json()
            raise AgentError(self.name, f"failed: {error}", position) from error

    def _ask(self, call: Callable[[], Any], position: Callable[[], State]) -> Any:
        try:
            return call()
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            problem = f"raised {type(error).__name__}: {error}"
            raise AgentError(self.name, problem, position().to_json()) from error

    def _played_illegally(self, action: object, state: State) -> AgentError:
        return AgentError(
            self.name, f"played illegally: {illegal_action(state, action)}", state.to_json()
        )


def _failing_position(slots: BatchStepper, indices: Array, act: Callable[[slice], Array]) -> State:
    """Find a position of a failed batch that also fails alone, or else return the first."""
    for index, slot in enumerate(indices):
        try:
            act(slice(index, index + 1))
        except KeyboardInterrupt:
            raise
        except BaseException:
            return slots.position(slot)
    return slots.position(indices[0])
