"""The rules, second half: what an action does, and what comes next."""

from jungle_env.compiler.decorators import inlined, kernel
from jungle_env.kernels.bits import lowest_bit, without_lowest
from jungle_env.kernels.choices import fountain_count, legal_word, open_cells, own_layout
from jungle_env.kernels.schema import (
    ACTION_PASS,
    ACTION_REROLL,
    ALL_DICE,
    BANANA,
    BLUE,
    BONUS,
    BONUS_COUNT,
    COLOR,
    COLOR_COUNT,
    CROSS,
    FIRST_FOUNTAIN_ACTION,
    FOUNTAIN,
    FOUNTAIN_ROLL,
    GREEN,
    JOKER,
    JOKERS,
    MAX_PRIZES_OF_CELL,
    NONE,
    NOTHING,
    OVER,
    PINK,
    PURPLE,
    REROLL,
    ROLL,
    STAR,
    TURN_OVER,
    Struct,
)
from jungle_env.layout import DICE, MAX_PLAYERS

# Crosses and prizes


@inlined
def cross(layout: Struct, state: Struct, action: int) -> int:
    """Cross the next open cell that the action names, collect its prizes, and return the cell."""
    cell = lowest_bit(open_cells(state) & layout.action_cells[action])
    state.sheets[state.player] |= 1 << cell
    won, own = 0, own_layout(layout, state)
    for index in range(MAX_PRIZES_OF_CELL):
        won |= (open_cells(state) & own.cell_prize_cells[cell, index] == 0) << index
    won &= (1 << own.cell_prize_count[cell]) - 1
    while won:
        reward = own.cell_prize_rewards[cell, lowest_bit(won)]
        if reward == STAR:
            state.stars[state.player] += 1
        else:
            state.waiting[reward] += 1
        won = without_lowest(won)
    return cell


@inlined
def has_big_star(layout: Struct, sheet: int) -> bool:
    found = False
    for color in range(COLOR_COUNT):
        found |= ~sheet & layout.big_star_cells[color] == 0
    return found


# The hand


@inlined
def dice_showing(state: Struct, symbol: int) -> int:
    dice = 0
    for die in range(DICE):
        dice |= (state.table[die] == symbol) << die
    return dice


@inlined
def dice_holding(state: Struct, symbol: int) -> int:
    dice = 0
    for die in range(DICE):
        dice |= ((state.hand[die, 0] == symbol) | (state.hand[die, 1] == symbol)) << die
    return dice


@inlined
def spend(state: Struct, symbol: int) -> int:
    """Spend the die of the first token that shows the symbol, and return it. Jokers go first."""
    holders = dice_holding(state, symbol)
    jokers = holders & dice_showing(state, JOKER)
    die = lowest_bit(jokers if jokers else holders)
    state.spent |= 1 << die
    return die


@inlined
def use_up(state: Struct, symbol: int) -> None:
    die = spend(state, symbol)
    state.hand[die, int(state.hand[die, 0] != symbol)] = NOTHING


@inlined
def count_tokens(state: Struct, symbol: int) -> int:
    count = 0
    for die in range(DICE):
        count += (state.hand[die, 0] == symbol) + (state.hand[die, 1] == symbol)
    return count


@inlined
def empty_hand(state: Struct) -> None:
    for die in range(DICE):
        state.hand[die, 0] = state.hand[die, 1] = state.fountain_roll[die] = NOTHING


# Decisions


@inlined
def choose_color(layout: Struct, state: Struct, color: int) -> None:
    state.color = color
    for die in range(DICE):
        symbol = state.table[die]
        state.hand[die, 0] = symbol if layout.symbol_color[symbol] == color else NOTHING
    state.jokers = dice_showing(state, JOKER)
    state.phase = JOKERS


@inlined
def assign_joker(layout: Struct, state: Struct, role: int) -> None:
    die = lowest_bit(state.jokers)
    state.hand[die, 0] = layout.role_tokens[role, 0]
    state.hand[die, 1] = layout.role_tokens[role, 1]
    state.jokers = without_lowest(state.jokers)


@inlined
def pay_for(layout: Struct, state: Struct, cell: int) -> None:
    if state.color == GREEN:
        spend(state, layout.cell_butterfly[cell])
        use_up(state, layout.cell_flower[cell])
    elif state.color == PURPLE:
        for _ in range(own_layout(layout, state).cell_bananas[cell]):
            use_up(state, BANANA)
    else:
        for match in range(layout.match_count):
            first, second = layout.matches[match, 0], layout.matches[match, 1]
            if count_tokens(state, first) and count_tokens(state, second) > (first == second):
                use_up(state, first)
                use_up(state, second)
                break


@inlined
def take_next_bonus(state: Struct) -> None:
    """End the crosses from the dice or from a bonus, and the turn too if no bonus is waiting."""
    empty_hand(state)
    state.color = NONE
    waiting = 0
    for bonus in range(BONUS_COUNT):
        waiting |= (state.waiting[bonus] > 0) << bonus
    if waiting:
        state.bonus = lowest_bit(waiting)
        state.waiting[state.bonus] -= 1
        state.phase = BONUS
    else:
        state.bonus = NONE
        state.phase = TURN_OVER


@inlined
def finish_fountain(layout: Struct, state: Struct, action: int, count: int) -> None:
    for _ in range(count):
        if open_cells(state) & layout.action_cells[action]:
            cross(layout, state, action)
    take_next_bonus(state)


@inlined
def use_bonus(layout: Struct, state: Struct, action: int) -> None:
    if action != ACTION_PASS:
        bananas = own_layout(layout, state).cell_bananas[cross(layout, state, action)]
        if state.bonus > PINK and state.bonus - bananas >= PURPLE:
            state.bonus -= bananas
            return
    take_next_bonus(state)


# Chance


@inlined
def pick_up_dice(state: Struct) -> None:
    for die in range(DICE):
        state.table[die] = NOTHING
    state.rolling = ALL_DICE
    state.phase = ROLL


@inlined
def roll_die(layout: Struct, state: Struct, face: int) -> None:
    die = lowest_bit(state.rolling)
    state.rolling = without_lowest(state.rolling)
    if state.phase == ROLL:
        state.table[die] = layout.faces[die, face]
    else:
        state.fountain_roll[die] = layout.faces[die, face]


@inlined
def start_fountain_roll(state: Struct) -> None:
    for die in range(DICE):
        state.rolling |= (state.hand[die, 0] != NOTHING) << die
    state.spent = state.rolling
    empty_hand(state)
    state.phase = FOUNTAIN_ROLL


# The flow of the game


@inlined
def leave_phase(state: Struct) -> None:
    if state.phase == ROLL:
        state.phase = COLOR
    elif state.phase == COLOR:
        state.phase = REROLL if state.player == state.active and not state.rerolled else TURN_OVER
    elif state.phase == JOKERS:
        if state.color == BLUE:
            start_fountain_roll(state)
        else:
            state.phase = CROSS
    elif state.phase == FOUNTAIN_ROLL:
        state.phase = FOUNTAIN
    else:
        take_next_bonus(state)


@kernel
def settle(layout: Struct, state: Struct) -> None:
    """Move on to the turn's next step. A decision with no legal action is never asked."""
    state.legal = 0
    while state.phase < OVER:
        state.legal = legal_word(layout, state)
        if state.legal or state.jokers:
            return
        leave_phase(state)


@kernel
def act(layout: Struct, state: Struct, action: int) -> None:
    """Play one legal step, and stop at TURN_OVER if it ends the turn."""
    if state.phase == COLOR:
        choose_color(layout, state, action)
    elif state.phase == CROSS:
        pay_for(layout, state, cross(layout, state, action))
    elif state.phase == JOKERS:
        assign_joker(layout, state, action)
    elif state.phase == BONUS:
        use_bonus(layout, state, action)
    elif state.phase == FOUNTAIN:
        count = fountain_count(layout, state, action - FIRST_FOUNTAIN_ACTION)
        finish_fountain(layout, state, action, count)
    elif state.phase != REROLL:
        roll_die(layout, state, action)
    elif action == ACTION_REROLL:
        state.rerolled = True
        pick_up_dice(state)
    else:
        state.phase = TURN_OVER
    settle(layout, state)


@inlined
def next_seat(state: Struct, seat: int) -> int:
    return seat + 1 if seat + 1 < state.players else 0


@inlined
def turns_left_in_round(state: Struct) -> int:
    return state.active - state.player - 1 + (state.players if state.active <= state.player else 0)


@inlined
def anyone_has_big_star(layout: Struct, state: Struct) -> bool:
    found = False
    for player in range(state.players):
        found |= has_big_star(layout, state.sheets[player])
    return found


@inlined
def turn_ends_game(layout: Struct, state: Struct) -> bool:
    if next_seat(state, state.player) == state.active:
        return anyone_has_big_star(layout, state)
    return (
        not layout.finish_round
        and has_big_star(layout, state.sheets[state.player])
        and not has_big_star(layout, state.sheets[state.active])
    )


@inlined
def start_round(state: Struct, active: int) -> None:
    state.round += 1
    state.active = state.player = active
    state.rerolled = False
    pick_up_dice(state)


@inlined
def clear_spent_dice(state: Struct) -> None:
    leaving = state.spent if state.player == state.active else 0
    for die in range(DICE):
        state.table[die] = NOTHING if leaving >> die & 1 else state.table[die]
    state.spent = 0


@inlined
def end_turn(layout: Struct, state: Struct) -> None:
    clear_spent_dice(state)
    if turn_ends_game(layout, state):
        state.phase = OVER
    elif next_seat(state, state.player) == state.active:
        start_round(state, next_seat(state, state.active))
    else:
        state.player = next_seat(state, state.player)
        state.phase = COLOR


@kernel
def pass_the_turn(layout: Struct, state: Struct) -> None:
    while state.phase == TURN_OVER:
        end_turn(layout, state)
        settle(layout, state)


@kernel
def start_game(layout: Struct, state: Struct) -> None:
    """Reset the struct to the start of a game, keeping its number of players."""
    for player in range(MAX_PLAYERS):
        state.sheets[player] = state.stars[player] = 0
    for bonus in range(BONUS_COUNT):
        state.waiting[bonus] = 0
    empty_hand(state)
    state.round = state.jokers = state.spent = 0
    state.color = state.bonus = NONE
    start_round(state, state.round)
    settle(layout, state)


@kernel
def win_share(state: Struct, player: int) -> float:
    """Return the player's share of the win, going by the stars so far."""
    winners = 0
    for other in range(state.players):
        if state.stars[other] > state.stars[player]:
            return 0.0
        winners += state.stars[other] == state.stars[player]
    return 1 / winners


@inlined
def win_return(state: Struct, player: int) -> float:
    if state.phase != OVER:
        return 0.0
    return (state.players * win_share(state, player) - 1) / (state.players - 1)
