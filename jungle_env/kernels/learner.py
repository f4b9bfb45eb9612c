"""The calls from Python for a batch in which the caller has one seat in each game."""

from jungle_env.kernels.choices import is_legal
from jungle_env.kernels.compiling import entry_point, inlined
from jungle_env.kernels.dice import draw
from jungle_env.kernels.episodes import pay, start_episode
from jungle_env.kernels.observing import write_mask, write_observation
from jungle_env.kernels.opponents import Seats, make_move
from jungle_env.kernels.schema import NONE, OVER, Array


@inlined
def draw_below(draws: tuple[Array, Array], game: int, bound: int) -> int:
    keys, counters = draws
    counters[game] += 1
    return draw(keys[game], counters[game] - 1) % bound


@entry_point
def deal(
    seats: Seats, games: Array, draws: tuple[Array, Array], agents: int, fixed: int, own: Array
) -> bool:
    """Start these games, and draw their agents and, unless it is `fixed`, the caller's seat."""
    for game in games:
        state = seats.states[game]
        if not start_episode(
            seats.layouts[0], seats.settings[0], state, seats.episodes[game], game
        ):
            return False
        seats.movers[game] = state.player
        for seat in range(state.players):
            seats.line_ups[game, seat] = draw_below(draws, game, agents)
        own[game] = draw_below(draws, game, state.players) if fixed == NONE else fixed
        seats.line_ups[game, own[game]] = NONE
    return True


@entry_point
def try_actions(seats: Seats, actions: Array) -> bool:
    """Play in every game that is running, or in none if any action is illegal."""
    layout, movers = seats.layouts[0], seats.movers
    for game in range(len(actions)):
        if movers[game] != NONE and not is_legal(layout, seats.states[game], actions[game]):
            return False
    for game in range(len(actions)):
        if movers[game] != NONE:
            make_move(seats, game, actions[game])
    return True


@entry_point
def report(
    seats: Seats, own: Array, running: Array, by_seat: Array, outputs: tuple[Array, Array, Array]
) -> None:
    """The caller's reward and flags in each game that was `running`, in arrays of zeros."""
    rewards, terminated, truncated = outputs
    for game in range(len(running)):
        if running[game]:
            pay(seats.settings[0], seats.states[game], seats.episodes[game], by_seat)
            rewards[game] = by_seat[own[game]]
            terminated[game] = seats.states[game].phase == OVER
            truncated[game] = seats.movers[game] == NONE and not terminated[game]


@entry_point
def observe(seats: Seats, own: Array, games: Array, observations: Array, masks: Array) -> None:
    """The caller's views. The mask of a game that has ended stays as it is given."""
    for index, game in enumerate(games):
        write_observation(seats.layouts[0], seats.states[game], own[game], observations[index])
        if seats.movers[game] != NONE:
            write_mask(seats.layouts[0], seats.states[game], masks[index])
