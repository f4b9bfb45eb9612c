"""The calls from Python for a batch in which the caller has one seat in each game."""

from jungle_env.compiler.decorators import entry_point
from jungle_env.kernels.choices import is_legal
from jungle_env.kernels.dice import next_word
from jungle_env.kernels.episodes import pay
from jungle_env.kernels.observing import write_mask, write_observation
from jungle_env.kernels.opponents import Seats, make_move
from jungle_env.kernels.schema import NONE, OVER, Array


@entry_point
def deal(
    seats: Seats, indices: Array, draws: tuple[Array, Array], agents: int, fixed: int, own: Array
) -> None:
    """Draw the agents of these new games and, unless it is `fixed`, the caller's seat."""
    keys, counters = draws
    for game in indices:
        state = seats.states[game]
        seats.movers[game] = state.player
        for seat in range(state.players):
            seats.line_ups[game, seat] = next_word(keys, counters, game) % agents
        own[game] = next_word(keys, counters, game) % state.players if fixed == NONE else fixed
        seats.line_ups[game, own[game]] = NONE


@entry_point
def try_actions(seats: Seats, actions: Array) -> bool:
    """Play in every game that is running, or in none if any action is illegal."""
    movers = seats.movers
    for game in range(len(actions)):
        state = seats.states[game]
        if movers[game] != NONE and not is_legal(seats.layouts[0], state, actions[game]):
            return False
    for game in range(len(actions)):
        if movers[game] != NONE:
            make_move(seats, game, actions[game])
    return True


@entry_point
def report(
    seats: Seats, own: Array, running: Array, by_seat: Array, outputs: tuple[Array, Array, Array]
) -> None:
    """Write the caller's reward and flags for each game that was `running`, into zeroed arrays."""
    rewards, terminated, truncated = outputs
    for game in range(len(running)):
        if running[game]:
            pay(seats.settings[0], seats.states[game], seats.episodes[game], by_seat)
            rewards[game] = by_seat[own[game]]
            terminated[game] = seats.states[game].phase == OVER
            truncated[game] = seats.movers[game] == NONE and not terminated[game]


@entry_point
def observe(seats: Seats, own: Array, indices: Array, observations: Array, masks: Array) -> None:
    """Write the caller's observations and masks. A finished game's mask is left as it is."""
    for index, game in enumerate(indices):
        state = seats.states[game]
        write_observation(seats.layouts[0], state, own[game], observations[index])
        if seats.movers[game] != NONE:
            write_mask(seats.layouts[0], state, masks[index])
