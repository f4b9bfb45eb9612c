"""The insides of `Game` and `State`, for the rest of this project. They are not for users."""

from collections.abc import Callable
from operator import attrgetter

from jungle_env.game import Game
from jungle_env.kernels.schema import Array
from jungle_env.snapshot import Event, Snapshot
from jungle_env.snapshot.events import events_between
from jungle_env.state import State
from jungle_env.tables import Tables

action_number = State._action_number
is_legal = State._is_legal
illegal_action = State._refusal
# These two are on the path of every step, where the call of a Python function shows.
tables_of: Callable[[Game], Tables] = attrgetter("_tables")
# The live struct that the kernels work on, as an array of one.
struct_of: Callable[[State], Array] = attrgetter("_records")


def blank_states(game: Game, count: int) -> Array:
    """Structs for the kernels to start games in."""
    return game._blank_records(count)


def snapshot_of(state: State) -> Snapshot:
    return state.__snapshot__()


def events_of(state: State, step: int) -> list[Event]:
    """What a legal action, or a face at a chance step, would lead to. The state is unchanged."""
    after = state.clone()
    after.apply(step)
    return events_between(snapshot_of(state), step, snapshot_of(after))
