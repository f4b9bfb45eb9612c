"""Counter-based random numbers, which do not depend on the order in which they are drawn."""

import hashlib

import numpy as np

from jungle_env.compiler.decorators import inlined
from jungle_env.kernels.bits import lowest_bit, shift_down
from jungle_env.kernels.choices import count_legal, nth_legal
from jungle_env.kernels.rules import roll_die, settle
from jungle_env.kernels.schema import ROLL, Array, Struct
from jungle_env.layout import DICE, FACES, MAX_PLAYERS

# The constants of the SplitMix64 generator.
_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)

# The first roll, the reroll, and each seat's fountain roll.
_ROLLS_IN_ROUND = 2 + MAX_PLAYERS


def stream_key(seed: int, purpose: str) -> int:
    """Derive a key for one use of a seed, independent of its other uses and of other seeds."""
    digest = hashlib.blake2b(f"{purpose}:{seed:x}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


@inlined
def draw(key: int, counter: int) -> int:
    """Return random 64-bit word number `counter` of the key's stream. It can be a key in turn."""
    word = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * _STRIDE
    word = (word ^ word >> np.uint64(30)) * _FIRST_MIX
    word = (word ^ word >> np.uint64(27)) * _SECOND_MIX
    return np.int64(word ^ word >> np.uint64(31))  # type: ignore[return-value]


@inlined
def next_word(keys: Array, counters: Array, stream: int) -> int:
    counters[stream] += 1
    return draw(keys[stream], counters[stream] - 1)


@inlined
def drawn_member(last_member: int, dice_key: int) -> int:
    """Draw the unsigned index of a game's layout in its family, from word 0, which no die uses."""
    word = draw(dice_key, 0)
    if last_member == -1:  # 2**64 layouts
        return word
    return np.int64(np.uint64(word) % np.uint64(last_member + 1))  # type: ignore[return-value]


@inlined
def below(word: int, bound: int) -> int:
    """Map a random word to a number from 0 to `bound` - 1, for a bound of at most 2**13."""
    return shift_down(word, 14) * bound >> 50


@inlined
def random_action(layout: Struct, state: Struct, key: int) -> int:
    return nth_legal(layout, state, below(key, count_legal(layout, state)))


@inlined
def keyed_face(state: Struct, dice_key: int) -> int:
    """Return the face that the rolling die shows in the game with this key."""
    roll = state.rerolled if state.phase == ROLL else 2 + state.player
    die = lowest_bit(state.rolling)
    return below(draw(dice_key, (state.round * _ROLLS_IN_ROUND + roll) * DICE + die), FACES)


@inlined
def roll_dice(layout: Struct, state: Struct, dice_key: int) -> None:
    """Finish the roll, and stop at TURN_OVER if it ends the turn."""
    while state.rolling:
        roll_die(layout, state, keyed_face(state, dice_key))
    settle(layout, state)
