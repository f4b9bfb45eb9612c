"""The calls from Python for a single game. Each struct comes as an array of one."""

from jungle_env.compiler.decorators import entry_point
from jungle_env.kernels import rules
from jungle_env.kernels.choices import forced_action, is_legal, next_legal
from jungle_env.kernels.dice import keyed_face
from jungle_env.kernels.episodes import (
    has_ended,
    is_truncated,
    number_next_game,
    pay,
    run_to_decision,
)
from jungle_env.kernels.observing import write_mask, write_observation
from jungle_env.kernels.schema import NONE, OVER, Array


@entry_point
def settle(layouts: Array, states: Array) -> None:
    """Move a position that was put together in Python on to its next step."""
    rules.settle(layouts[0], states[0])
    rules.pass_the_turn(layouts[0], states[0])


@entry_point
def try_action(layouts: Array, states: Array, action: int) -> bool:
    if not is_legal(layouts[0], states[0], action):
        return False
    rules.act(layouts[0], states[0], action)
    rules.pass_the_turn(layouts[0], states[0])
    return True


@entry_point
def legal_from(layouts: Array, states: Array, start: int) -> int:
    return next_legal(layouts[0], states[0], start)


@entry_point
def observe(layouts: Array, states: Array, player: int, observation: Array, mask: Array) -> None:
    """Write the observation, and the mask if it has room and the player is to move."""
    write_observation(layouts[0], states[0], player, observation)
    if len(mask) and player == states[0].player:
        write_mask(layouts[0], states[0], mask)


@entry_point
def draw_new_dice(settings: Array, episodes: Array) -> None:
    number_next_game(settings[0], episodes[0], 0)


@entry_point
def automatic_step(layouts: Array, settings: Array, states: Array, episodes: Array) -> int:
    """Return the next face or forced move that `run_to_decision` would play, or NONE."""
    if has_ended(settings[0], states[0]):
        return NONE
    if states[0].rolling:
        return keyed_face(states[0], episodes[0].dice_key)
    return forced_action(layouts[0], states[0])


@entry_point
def step_game(
    layouts: Array, settings: Array, states: Array, episodes: Array, action: int, rewards: Array
) -> tuple[bool, bool]:
    """Play a legal action, or NONE, run to the next decision, and pay if `rewards` has room.

    Returns whether the game is terminated and whether it is truncated.
    """
    run_to_decision(layouts[0], settings[0], states[0], episodes[0].dice_key, action)
    if len(rewards):
        pay(settings[0], states[0], episodes[0], rewards)
    return states[0].phase == OVER, is_truncated(settings[0], states[0])
