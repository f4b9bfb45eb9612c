"""The calls from Python for many games at once. `settings` is an array of one."""

from jungle_env.compiler.decorators import entry_point, inlined
from jungle_env.kernels.bits import WORD, copy_struct, lowest_bit, prefetch
from jungle_env.kernels.choices import is_legal, open_cells
from jungle_env.kernels.dice import draw, drawn_member, next_word, random_action
from jungle_env.kernels.episodes import (
    has_ended,
    is_truncated,
    pay,
    run_to_decision,
    start_episode,
)
from jungle_env.kernels.observing import write_mask, write_observation
from jungle_env.kernels.rules import start_game, win_share
from jungle_env.kernels.schema import NONE, OVER, UNBUILT, Array, Struct

_GAMES_AHEAD = 2


@entry_point
def first_illegal(layouts: Array, states: Array, indices: Array, actions: Array) -> int:
    """Return the index of the first action that is illegal in its game, or NONE."""
    for index in range(len(indices)):
        if not is_legal(layouts[0], states[indices[index]], actions[index]):
            return index
    return NONE


@entry_point
def start_episodes(
    layouts: Array, settings: Array, states: Array, episodes: Array, indices: Array
) -> bool:
    """Start the next game in each of these slots. False if one had no game with a decision."""
    for game in indices:
        if not start_episode(layouts, settings[0], states[game], episodes[game], game):
            return False
    return True


@entry_point
def start_games(layouts: Array, states: Array) -> None:
    for game in range(len(states)):
        start_game(layouts[0], states[game])


@entry_point
def play(
    layouts: Array,
    settings: Array,
    states: Array,
    episodes: Array,
    indices: Array,
    actions: Array,
    movers: Array,
) -> None:
    """Play an action, or NONE, in each of these games, and note who moves next, or NONE."""
    for index, game in enumerate(indices):
        state = states[game]
        run_to_decision(layouts[0], settings[0], state, episodes[game].dice_key, actions[index])
        movers[game] = NONE if has_ended(settings[0], state) else state.player


@entry_point
def pay_all(settings: Array, states: Array, episodes: Array, rewards: Array) -> None:
    for game in range(len(states)):
        pay(settings[0], states[game], episodes[game], rewards[game])


@inlined
def prefetch_own_row(layouts: Array, state: Struct, action: int) -> None:
    """Prefetch what a step will read of its game's layout, which in a family differs by game."""
    own = layouts[state.layout]
    cell = lowest_bit(open_cells(state) & layouts[0].action_cells[action % WORD]) % WORD
    prefetch(own.bunches_within[:])
    prefetch(own.description[layouts[0].description_size // WORD :])
    prefetch(own.cell_bananas[cell:])
    prefetch(own.cell_prize_count[cell:])
    prefetch(own.cell_prize_cells[cell])
    prefetch(own.cell_prize_rewards[cell])


@entry_point
def step(
    layouts: Array,
    settings: Array,
    states: Array,
    episodes: Array,
    actions: Array,
    outputs: tuple[Array, Array, Array, Array, Array, Array],
    final_states: Array,
    start: int,
    stop: int,
) -> bool:
    """Step and auto-reset games in one pass. Returns False if a slot found no game to start."""
    observations, masks, players, rewards, terminated, truncated = outputs
    for game in range(start, stop):
        if len(layouts) > 1 and game + _GAMES_AHEAD < stop:
            prefetch_own_row(layouts, states[game + _GAMES_AHEAD], actions[game + _GAMES_AHEAD])
        state, episode = states[game], episodes[game]
        run_to_decision(layouts[0], settings[0], state, episode.dice_key, actions[game])
        pay(settings[0], state, episode, rewards[game])
        terminated[game] = (state.phase == OVER) | (actions[game] == NONE)
        truncated[game] = is_truncated(settings[0], state)
        if terminated[game] | truncated[game]:
            copy_struct(final_states[game], state)
            if not start_episode(layouts, settings[0], state, episode, game):
                return False
            if state.phase == UNBUILT:
                continue
        players[game] = state.player
        write_observation(layouts[0], state, state.player, observations[game])
        write_mask(layouts[0], state, masks[game])
    return True


@entry_point
def observe(
    layouts: Array,
    states: Array,
    indices: Array,
    observers: Array,
    observations: Array,
    masks: Array,
) -> None:
    """Fill a row for each of these games. The mask is that of the player to move."""
    for index, game in enumerate(indices):
        write_observation(layouts[0], states[game], observers[index], observations[index])
        write_mask(layouts[0], states[game], masks[index])


@entry_point
def random_actions(
    layouts: Array, states: Array, key: int, actions: Array, start: int, stop: int
) -> None:
    for game in range(start, stop):
        actions[game] = random_action(layouts[0], states[game], draw(key, game))


@entry_point
def draw_next(keys: Array, counters: Array, streams: Array, words: Array) -> None:
    """Take the next word of each of these streams."""
    for index, stream in enumerate(streams):
        words[index] = next_word(keys, counters, stream)


@entry_point
def draw_members(last_member: int, dice_keys: Array, members: Array) -> None:
    for index in range(len(members)):
        members[index] = drawn_member(last_member, dice_keys[index])


@entry_point
def win_shares(states: Array, shares: Array) -> None:
    for game in range(len(states)):
        for player in range(states[game].players):
            shares[game, player] = win_share(states[game], player)
