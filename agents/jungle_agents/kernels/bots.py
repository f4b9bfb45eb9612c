"""The bots that need no weights: `random`, `greedy` and `heuristic`."""

from jungle_agents.kernels.turn_tree import back_up, best_edge, grow, is_full, is_leaf
from jungle_env.compiler.decorators import entry_point, inlined, kernel
from jungle_env.kernels.bits import count_bits
from jungle_env.kernels.dice import random_action
from jungle_env.kernels.opponents import Seats, is_to_move, make_move, next_key
from jungle_env.kernels.rules import has_big_star, turns_left_in_round
from jungle_env.kernels.schema import (
    ACTION_REROLL,
    BLUE,
    GREEN,
    JOKER,
    NONE,
    PINK,
    PURPLE,
    REROLL,
    STAR,
    WHOLE_PRIZE,
    Array,
    Struct,
)
from jungle_env.layout import DICE, MAX_BUNCH


@inlined
def greedy_value(state: Struct) -> float:
    return 100.0 * state.stars[state.player] + count_bits(state.sheets[state.player])


@inlined
def cells_value(layout: Struct, weights: Struct, sheet: int) -> float:
    value = (
        weights.flower * count_bits(sheet & layout.color_cells[GREEN])
        + weights.fountain_cell * count_bits(sheet & layout.color_cells[BLUE])
        + weights.coconut * count_bits(sheet & layout.color_cells[PINK])
        + weights.bunch * count_bits(sheet & layout.color_cells[PURPLE])
    )
    for bananas in range(1, MAX_BUNCH):
        larger_bunches = layout.color_cells[PURPLE] & ~layout.bunches_within[bananas]
        value += weights.banana * count_bits(sheet & larger_bunches)
    return value


@inlined
def progress_value(layout: Struct, weights: Struct, sheet: int) -> float:
    """Credit the prizes that are begun. It grows with the square, so finishing beats starting."""
    towards_stars = towards_bonuses = 0
    for prize in range(layout.prize_count):
        cells = layout.prize_cells[prize]
        done = count_bits(sheet & cells) * layout.prize_cell_share[prize]
        credit = done * done * (~sheet & cells != 0)
        towards_stars += credit * (layout.prize_reward[prize] == STAR)
        towards_bonuses += credit * (layout.prize_reward[prize] != STAR)
    credit = weights.star_progress * towards_stars + weights.bonus_progress * towards_bonuses
    return credit / WHOLE_PRIZE**2


@inlined
def leftover_cost(weights: Struct, state: Struct) -> float:
    cost = 0.0
    for die in range(DICE):
        worth = weights.joker_left if state.table[die] == JOKER else weights.die_left
        cost += worth * (~state.spent >> die & 1)
    return cost if state.player == state.active else 0.0


@inlined
def ending_value(layout: Struct, weights: Struct, state: Struct) -> float:
    """Value a big star, which ends the game and so is good only for whoever is ahead."""
    if not has_big_star(layout, state.sheets[state.player]):
        return 0.0
    best_rival = 0.0
    for offset in range(1, state.players):
        rival = (state.player + offset) % state.players
        if has_big_star(layout, state.sheets[rival]):
            return 0.0
        has_a_turn_left = offset <= turns_left_in_round(state)
        best_rival = max(best_rival, state.stars[rival] + 0.25 * has_a_turn_left)
    return weights.ending * min(1.0, max(-1.0, state.stars[state.player] - best_rival))


@kernel
def heuristic_value(layout: Struct, weights: Struct, state: Struct) -> float:
    """Evaluate the afterstate of a turn, in stars."""
    sheet = state.sheets[state.player]
    return (
        state.stars[state.player]
        + cells_value(layout, weights, sheet)
        + progress_value(layout, weights, sheet)
        - leftover_cost(weights, state)
        + ending_value(layout, weights, state)
    )


@inlined
def search_turn(layout: Struct, odds: Struct, weights: Array, tree: Struct, state: Struct) -> None:
    """Search as `heuristic` with these weights, or as `greedy` if the array is empty."""
    grow(layout, tree, state, len(weights) > 0)
    for node in range(tree.node_count):
        if not len(weights):
            tree.values[node] = greedy_value(tree.states[node])
        elif is_leaf(tree, node):
            tree.values[node] = heuristic_value(layout, weights[0], tree.states[node])
    back_up(odds, tree)


@entry_point
def choose_at_random(
    layouts: Array, states: Array, indices: Array, keys: Array, actions: Array
) -> None:
    for index, game in enumerate(indices):
        actions[index] = random_action(layouts[states[game].layout], states[game], keys[index])


@entry_point
def choose_by_turn_search(
    layouts: Array,
    states: Array,
    indices: Array,
    keys: Array,
    actions: Array,
    odds: Array,
    trees: Array,
    weights: Array,
) -> None:
    for index, game in enumerate(indices):
        if states[game].phase == REROLL:
            actions[index] = ACTION_REROLL
        else:
            search_turn(layouts[states[game].layout], odds[0], weights, trees[0], states[game])
            actions[index] = trees[0].edge_action[best_edge(trees[0], 0, keys[index])]


@entry_point
def play_on_at_random(seats: Seats, indices: Array) -> None:
    for game in indices:
        state = seats.states[game]
        while is_to_move(seats, game):
            action = random_action(seats.layouts[state.layout], state, next_key(seats, game))
            make_move(seats, game, action)


@entry_point
def play_on_by_turn_search(
    seats: Seats, indices: Array, odds: Array, trees: Array, weights: Array
) -> None:
    """Play as `choose_by_turn_search` does, reusing one tree until the turn ends or dice roll."""
    tree = trees[0]
    for game in indices:
        state, node = seats.states[game], NONE
        while is_to_move(seats, game):
            key = next_key(seats, game)
            if state.phase == REROLL:
                make_move(seats, game, ACTION_REROLL)
                continue
            if node == NONE:
                search_turn(seats.layouts[state.layout], odds[0], weights, tree, state)
                node = 0
            edge = best_edge(tree, node, key)
            make_move(seats, game, tree.edge_action[edge])
            node = tree.edge_node[edge]
            if is_leaf(tree, node) or tree.states[node].rolling or is_full(tree):
                node = NONE
