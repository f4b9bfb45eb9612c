"""A position as the observation and the mask that a player gets."""

import numpy as np

from jungle_env.compiler.decorators import inlined, kernel
from jungle_env.kernels.bits import WORD, spread_16_bits, spread_64_bits
from jungle_env.kernels.choices import fountain_count, next_legal, own_layout
from jungle_env.kernels.schema import (
    BLUE,
    BONUS_COUNT,
    COLOR_COUNT,
    NONE,
    OVER,
    Array,
    Struct,
)
from jungle_env.layout import DICE, MAX_PLAYERS


@inlined
def seats_after(state: Struct, observer: int, player: int) -> int:
    return player - observer + (state.players if player < observer else 0)


@kernel
def write_observation(layout: Struct, state: Struct, observer: int, entries: Array) -> None:
    description = own_layout(layout, state).description
    starts, end = layout.starts, len(entries) - layout.description_size
    # The description's first word spills zeros into the parts before it, so it goes first.
    words = (layout.description_size + WORD - 1) // WORD
    for word in range(words):
        spread_64_bits(description[word], entries, len(entries) - WORD * (words - word))
    # Each sheet spills up to 64 zeros into the parts after it, which always have that much room.
    for seat in range(MAX_PLAYERS):
        player = observer + seat - (state.players if observer + seat >= state.players else 0)
        sheet = state.sheets[player] if seat < state.players else 0
        spread_64_bits(sheet, entries, seat * layout.cell_count)
    for start in range(starts.stars, end - WORD, WORD):
        spread_64_bits(0, entries, start)
    spread_64_bits(0, entries, end - WORD)

    for player in range(state.players):
        seat = seats_after(state, observer, player)
        entries[starts.stars + seat] = state.stars[player]
        entries[starts.seated + seat] = 1
    entries[starts.turn + seats_after(state, observer, state.player)] = state.phase != OVER
    entries[starts.active + seats_after(state, observer, state.active)] = 1
    entries[starts.phase + state.phase] = 1
    entries[starts.rerolled] = state.rerolled

    # These three parts follow each other. The zero that spills over lands on the hand.
    dice_marks = state.rolling | state.jokers << DICE | state.spent << 2 * DICE
    spread_16_bits(dice_marks, entries, starts.rolling)
    first_waiting = starts.waiting
    for bonus in range(BONUS_COUNT):
        entries[np.uint64(first_waiting + bonus)] = state.waiting[bonus]

    # What is absent marks entry 0, which is then mended: quicker than branching on the dice.
    entries[(starts.color + state.color) * (state.color != NONE)] = 1
    entries[(starts.bonus + state.bonus) * (state.bonus != NONE)] = 1
    for die in range(DICE):
        token, second_token = state.hand[die, 0], state.hand[die, 1]
        entries[layout.table_entry[die, state.table[die]]] = 1
        entries[layout.hand_entry[die, token]] = 1
        entries[layout.hand_entry[die, second_token]] = 1 + (second_token == token)
    entries[0] = state.sheets[observer] & 1
    if state.color == BLUE:
        for color in range(COLOR_COUNT):
            entries[starts.fountain + color] = fountain_count(layout, state, color)


@inlined
def write_mask(layout: Struct, state: Struct, mask: Array) -> None:
    """Write the action mask of the player to move, which is all zeros if no one is."""
    actions = 0 if state.rolling else state.legal
    # Every layout has more than 16 actions. The last piece overlaps the one before it.
    for piece in range(0, min(len(mask), WORD), 16):
        start = min(piece, min(len(mask), WORD) - 16)
        spread_16_bits(actions >> start, mask, start)
    for action in range(WORD, len(mask)):
        mask[action] = 0
    role = next_legal(layout, state, WORD)
    while role != NONE:
        mask[role] = 1
        role = next_legal(layout, state, role + 1)
