"""Games of a value network against itself, as examples to learn from."""

from jungle_agents.kernels.features import add_fixed_features, add_turn_features, player_at
from jungle_agents.kernels.judging import STARS_PER_OUTPUT, Search, margin, open_search
from jungle_agents.kernels.look_ahead import finish_turn
from jungle_env.kernels.bits import copy_struct
from jungle_env.kernels.compiling import entry_point, inlined
from jungle_env.kernels.rules import clear_spent_dice, pass_the_turn, start_game, win_share
from jungle_env.kernels.schema import OVER, STATE, Array, Struct, struct_type
from jungle_env.layout import MAX_PLAYERS

TURN = struct_type(state=STATE, chances=("f8", MAX_PLAYERS), margins=("f8", MAX_PLAYERS))


@inlined
def play_game(search: Search, state: Struct, dice_key: int, turns: Array) -> int:
    """Note every turn with its estimate, until the end or until `turns` is full."""
    start_game(search.layout, state)
    for count in range(len(turns)):
        if state.phase == OVER:
            return count
        finish_turn(search, state, dice_key)
        copy_struct(turns[count].state, state)
        for player in range(state.players):
            turns[count].chances[player] = search.notes.chances[player]
            turns[count].margins[player] = search.notes.margins[player]
        pass_the_turn(search.layout, state)
    return len(turns)


@inlined
def write_features(search: Search, state: Struct, features: Array) -> None:
    layout, scratch = search.layout, search.scratch
    clear_spent_dice(state)
    scratch.count = 0
    add_fixed_features(layout, scratch, state)
    add_turn_features(layout, scratch, state.sheets[state.player], state)
    for index in range(scratch.count):
        features[scratch.inputs[index]] += 1


@entry_point
def write_examples(
    arrays: tuple[Array, ...],
    states: Array,
    dice_key: int,
    trace_decay: float,
    turns: Array,
    features: Array,
    targets: Array,
) -> int:
    """Play one game and fill a zeroed row for each of its turns. Returns how many.

    A turn's target is the λ-return: a blend of the next turn's estimate and its target. The last
    target is the result, if the game was finished, and otherwise the last estimate.
    """
    search, final = open_search(arrays, states[0]), states[0]
    count = play_game(search, final, dice_key, turns)
    chances, margins = search.notes.chances, search.notes.margins
    if final.phase == OVER:
        for player in range(final.players):
            chances[player], margins[player] = win_share(final, player), margin(final, player)
    for row in range(count - 1, -1, -1):
        turn = turns[row]
        write_features(search, turn.state, features[row])
        for seat in range(final.players):
            player = player_at(turn.state, seat)
            targets[row, seat] = chances[player]
            gain = margins[player] - margin(turn.state, player)
            targets[row, MAX_PLAYERS + seat] = gain / STARS_PER_OUTPUT
            chances[player] += (1 - trace_decay) * (turn.chances[player] - chances[player])
            margins[player] += (1 - trace_decay) * (turn.margins[player] - margins[player])
    return count
