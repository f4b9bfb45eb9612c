"""The luck of a roll: the win probabilities after it, minus their exact expectation."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from jungle_agents.agent import JudgingAgent
from jungle_agents.judges.seat_values import seat_values
from jungle_env import Positions, State
from jungle_env.internal import struct_of, tables_of
from jungle_env.kernels.bits import indexes_of
from jungle_env.kernels.schema import ELEPHANT, JOKER, Array
from jungle_env.layout import FACES
from jungle_env.positions import arrays_in
from jungle_env.records.outcome import win_shares
from jungle_env.tables import Tables


class Roll(NamedTuple):
    """A roll, with each seat's `expected` win probability and the `luck` that the dice added."""

    seat: int
    is_fountain: bool
    expected: Array
    luck: Array


def dice_to_roll(state: State) -> tuple[int, ...]:
    return tuple(indexes_of(int(struct_of(state)["rolling"][0])))


def weigh_roll(judge: JudgingAgent, state: State, faces: Sequence[int] = ()) -> Roll:
    """Compute the luck of the roll that is due, given the faces of some or all of its dice.

    The faces are looked up among the very values that are averaged, so luck averages zero however
    wrong the judge is.
    """
    is_fountain = state.phase != "roll"
    examples, kinds = _outcomes(tables_of(state.game), dice_to_roll(state), is_fountain)
    after = Positions([state])[np.zeros(len(examples), np.int64)]
    for one_die in examples.T:
        after = after.apply(one_die)
    by_faces = chances_in(judge, after)[kinds]
    expected, got = (
        by_faces[known].reshape(-1, state.game.players).mean(axis=0) for known in ((), tuple(faces))
    )
    return Roll(state.turn_player, is_fountain, expected, got - expected)


def chances_in(judge: JudgingAgent, positions: Positions) -> Array:
    """Return the win probabilities, [n, players], at decisions, before rolls or at the end."""
    structs = arrays_in(positions)[1]
    as_bytes = structs.view(f"V{structs.itemsize}")
    _, firsts, places = np.unique(as_bytes, return_index=True, return_inverse=True)
    distinct = positions[firsts]
    values = np.empty((len(distinct), positions.game.players))
    if (decides := distinct.player >= 0).any():
        values[decides] = seat_values(judge, distinct[decides])
    for row in np.flatnonzero(~decides):
        state = distinct[row]
        values[row] = (
            win_shares(state.stars) if state.is_terminal else weigh_roll(judge, state).expected
        )
    return values[places]


@lru_cache(maxsize=256)
def _outcomes(tables: Tables, dice: tuple[int, ...], is_fountain: bool) -> tuple[Array, Array]:
    """Group a roll's equivalent outcomes. Return one example of each group, and each one's group.

    In a fountain roll only the colours count. On the table, which die shows a symbol matters only
    if a fountain roll can take it, and then only by the colours on that die.
    """
    layout, meanings = tables.compiled[0], []
    numbers: dict[str, int] = {}
    for die in dice:
        symbols = layout.faces[die].tolist()
        colors = layout.counts_for[symbols].tolist()
        on_table = [(symbol, sorted(colors) * (symbol in (ELEPHANT, JOKER))) for symbol in symbols]
        shown = map(repr, colors if is_fountain else on_table)
        meanings.append([numbers.setdefault(meaning, len(numbers)) for meaning in shown])
    outcomes = np.sort(list(product(*meanings)))
    _, firsts, kinds = np.unique(outcomes, axis=0, return_index=True, return_inverse=True)
    shape = (FACES,) * len(dice)
    return np.transpose(np.unravel_index(firsts, shape)), kinds.reshape(shape)
