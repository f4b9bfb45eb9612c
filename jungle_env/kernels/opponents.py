"""What an agent's kernel needs to play on in a batch, until another seat is to move."""

from typing import NamedTuple

from jungle_env.compiler.decorators import inlined
from jungle_env.kernels.dice import next_word
from jungle_env.kernels.episodes import has_ended, run_to_decision
from jungle_env.kernels.schema import NONE, Array


class Seats(NamedTuple):
    """The arrays of a batch, and which of its agents is to play."""

    layouts: Array
    settings: Array
    states: Array
    episodes: Array
    movers: Array
    agent_keys: Array
    agent_counters: Array
    line_ups: Array
    agent: int


@inlined
def is_to_move(seats: Seats, game: int) -> bool:
    return seats.line_ups[game, seats.movers[game]] == seats.agent


@inlined
def next_key(seats: Seats, game: int) -> int:
    return next_word(seats.agent_keys, seats.agent_counters, game)


@inlined
def make_move(seats: Seats, game: int, action: int) -> None:
    settings, state, episode = seats.settings[0], seats.states[game], seats.episodes[game]
    run_to_decision(seats.layouts[0], settings, state, episode.dice_key, action)
    seats.movers[game] = NONE if has_ended(settings, state) else state.player
