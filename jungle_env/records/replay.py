"""Replaying a record's steps in compiled code."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from jungle_env.game import Game
from jungle_env.internal import tables_of
from jungle_env.kernels.positions import FIRST_FACE, replay
from jungle_env.kernels.schema import NONE, STATE, Array
from jungle_env.layout import FACES
from jungle_env.state import State


class Replay(NamedTuple):
    """A replayed game. `states` has the position before each step, and then the last one.

    `choices` is the number of legal actions at each step, or 0 for a die, and `actions` has the id
    of the action wherever that is not 0.
    """

    states: Array
    actions: Array
    choices: Array


@lru_cache(maxsize=1)  # Judging asks twice about each record.
def replayed(game: Game, steps: tuple[int | str, ...]) -> Replay:
    """Replay a `Record`'s game and steps. The arrays are cached, and must not be changed."""
    numbers = _numbers(game, steps)
    states, choices = np.zeros(len(steps) + 1, STATE), np.empty(len(steps), np.int64)
    replay(tables_of(game).compiled, game.players, numbers, states, choices)
    return Replay(states, numbers, choices)


def plain_start(game: Game, steps: Sequence[Any]) -> tuple[State, int]:
    """Play unchecked steps while they are legal and spelled as we write them, and count those."""
    # Other types may have no hash, or pass for a face, as True and 1.0 do.
    numbers = _numbers(game, steps if set(map(type, steps)) <= {int, str} else ())
    states, choices = np.zeros(2, STATE), np.empty(1, np.int64)
    count = replay(tables_of(game).compiled, game.players, numbers, states, choices)
    return State(game, states[count % 2 :][:1]), count


def _numbers(game: Game, steps: Sequence[int | str]) -> Array:
    number_of = _step_numbers(game.action_names).get
    return np.fromiter(map(number_of, steps, repeat(NONE)), np.int64, len(steps))


@lru_cache(maxsize=64)
def _step_numbers(action_names: tuple[str, ...]) -> dict[int | str, int]:
    numbers: dict[int | str, int] = {face: FIRST_FACE + face for face in range(FACES)}
    return numbers | {name: action for action, name in enumerate(action_names)}
