"""Expectimax over one turn, with rollouts to choose between actions of nearly equal value."""

import numpy as np

from jungle_agents.kernels.crossed_costs import add_crossed_costs
from jungle_agents.kernels.evaluation import Search, estimate, open_search, prepare, worth
from jungle_agents.kernels.turn_tree import back_up, best_child, grow, is_leaf
from jungle_env.compiler.decorators import entry_point, inlined, kernel
from jungle_env.kernels.bits import copy_struct
from jungle_env.kernels.dice import draw, roll_dice
from jungle_env.kernels.opponents import Seats, is_to_move, make_move, next_key
from jungle_env.kernels.rules import act, pass_the_turn
from jungle_env.kernels.schema import (
    ACTION_PASS,
    ACTION_REROLL,
    MAX_ACTIONS,
    NONE,
    OVER,
    REROLL,
    STATE,
    TURN_OVER,
    Array,
    Struct,
    struct_type,
)

_CANDIDATES = 4
REROLL_SAMPLES = 48
_SAME_VALUE = 1e-7

EFFORT = struct_type(
    budget="i8",  # rollouts for a decision, shared by its candidates
    rounds="i8",  # further rounds that a rollout lasts
    window="f8",  # how much worse than the best a candidate may look
    prior_rollouts="f8",  # with this many rollouts, their gain in later rounds counts half
)

CHOICES = struct_type(
    rollout=STATE,
    ends=(STATE, _CANDIDATES),  # where each candidate's best line stops
    stopped="i8",  # another thread sets it to cut the rollouts short
    candidates=("i8", _CANDIDATES),
    values=("f8", MAX_ACTIONS),  # by action; minus infinity if illegal
)


@kernel
def search_turn(search: Search, state: Struct) -> None:
    tree = search.tree
    grow(search.layout, tree, state, state.player == state.active)
    prepare(search, state)
    for node in range(tree.node_count):
        if is_leaf(tree, node):
            estimate(search, tree.states[node])
            tree.values[node] = worth(search, state.player)
            search.notes.doubts[node] = search.notes.doubt
    back_up(search.odds, tree)


@inlined
def end_of_best_line(tree: Struct, node: int) -> int:
    """Return the leaf or fountain roll that best play from a node leads to."""
    while not (is_leaf(tree, node) or tree.states[node].rolling):
        node = best_child(tree, node)
    return node


@kernel
def finish_turn(search: Search, state: Struct, dice_key: int) -> None:
    """Play to the end of the turn with these dice, and estimate the result."""
    while state.phase != TURN_OVER:
        if state.rolling:
            roll_dice(search.layout, state, dice_key)
        elif state.phase == REROLL:
            act(search.layout, state, ACTION_REROLL)
        else:
            search_turn(search, state)
            copy_struct(state, search.tree.states[end_of_best_line(search.tree, 0)])
    prepare(search, state)
    estimate(search, state)


@inlined
def rollout_gains(search: Search, state: Struct, dice_key: int, rounds: int) -> tuple[float, float]:
    """Roll out once, and return how the others' replies and later rounds changed the value."""
    player, this_round = state.player, state.round
    finish_turn(search, state, dice_key)
    after_turn = after_replies = latest = worth(search, player)
    pass_the_turn(search.layout, state)
    while state.phase != OVER and state.round <= this_round + rounds:
        is_reply = state.round == this_round
        finish_turn(search, state, dice_key)
        latest = worth(search, player)
        after_replies = latest if is_reply else after_replies
        pass_the_turn(search.layout, state)
    return after_replies - after_turn, latest - after_replies


@inlined
def pick_candidates(tree: Struct, effort: Struct, choices: Struct) -> int:
    """Pick the best few actions. Of those with equal values, which mostly end alike, one does."""
    ceiling = np.inf
    for count in range(min(_CANDIDATES, effort.budget)):
        best, best_value = NONE, tree.values[0] - effort.window
        for edge in range(tree.first_edge[1]):
            if best_value < tree.values[tree.edge_node[edge]] < ceiling - _SAME_VALUE:
                best, best_value = edge, tree.values[tree.edge_node[edge]]
        if best == NONE:
            return count
        choices.candidates[count], ceiling = tree.edge_action[best], best_value
        copy_struct(choices.ends[count], tree.states[end_of_best_line(tree, tree.edge_node[best])])
    return min(_CANDIDATES, effort.budget)


@inlined
def check_candidates(search: Search, effort: Struct, choices: Struct, key: int) -> int:
    """Return the best action after the rollouts, which use common random numbers."""
    count = pick_candidates(search.tree, effort, choices)
    best, best_value = NONE, -np.inf
    for index in range(count if count > 1 else 0):
        rollouts, by_replies, by_rounds = effort.budget // count, 0.0, 0.0
        for rollout in range(rollouts):
            if choices.stopped:
                break
            copy_struct(choices.rollout, choices.ends[index])
            gains = rollout_gains(search, choices.rollout, draw(key, rollout), effort.rounds)
            by_replies, by_rounds = by_replies + gains[0], by_rounds + gains[1]
        action = choices.candidates[index]
        value = (
            choices.values[action]
            + by_replies / (rollouts + 1)
            + by_rounds / (rollouts + effort.prior_rollouts)
        )
        if value > best_value:
            best, best_value = action, value
    return best


@inlined
def sampled_worth(search: Search, choices: Struct, state: Struct, action: int, key: int) -> float:
    total = 0.0
    for sample in range(REROLL_SAMPLES):
        copy_struct(choices.rollout, state)
        act(search.layout, choices.rollout, action)
        finish_turn(search, choices.rollout, draw(key, sample))
        total += worth(search, state.player)
    return total / REROLL_SAMPLES


@kernel
def choose(search: Search, effort: Struct, choices: Struct, state: Struct, key: int) -> int:
    """Choose an action, and leave the action values from before any rollout in `choices`."""
    tree, values = search.tree, choices.values[: search.layout.action_count]
    for any_action in range(len(values)):
        values[any_action] = -np.inf
    if state.phase == REROLL:
        for option in (ACTION_REROLL, ACTION_PASS):
            values[option] = sampled_worth(search, choices, state, option, key)
        return ACTION_PASS if values[ACTION_PASS] > values[ACTION_REROLL] else ACTION_REROLL
    search_turn(search, state)
    best = 0
    for edge in range(tree.first_edge[1]):
        values[tree.edge_action[edge]] = tree.values[tree.edge_node[edge]]
        if values[tree.edge_action[edge]] > values[tree.edge_action[best]]:
            best = edge
    action = tree.edge_action[best]
    checked = check_candidates(search, effort, choices, key)
    return action if checked == NONE else checked


@entry_point
def choose_by_search(
    arrays: tuple[Array, ...],
    efforts: Array,
    all_choices: Array,
    states: Array,
    indices: Array,
    keys: Array,
    actions: Array,
) -> None:
    for index, game in enumerate(indices):
        search = open_search(arrays, states[game])
        actions[index] = choose(search, efforts[0], all_choices[0], states[game], keys[index])


@entry_point
def play_on_by_search(
    arrays: tuple[Array, ...], efforts: Array, all_choices: Array, seats: Seats, indices: Array
) -> None:
    for game in indices:
        search, choices = open_search(arrays, seats.states[game]), all_choices[0]
        while is_to_move(seats, game):
            state, key = seats.states[game], next_key(seats, game)
            make_move(seats, game, choose(search, efforts[0], choices, state, key))


@entry_point
def value_actions_by_search(
    arrays: tuple[Array, ...],
    efforts: Array,
    all_choices: Array,
    states: Array,
    indices: Array,
    values: Array,
    charges: Array,
) -> None:
    """Write a row of win probabilities for each game, with NaN for the illegal actions.

    If `charges` has rows, they get each regret by the double estimator, which needs two networks.
    """
    for index, game in enumerate(indices):
        search, choices = open_search(arrays, states[game]), all_choices[0]
        best = choose(search, efforts[0], choices, states[game], 0)
        for action in range(values.shape[1]):
            value = choices.values[action]
            values[index, action] = np.nan if value == -np.inf else min(max(value, 0.0), 1.0)
        if len(charges) and states[game].phase == REROLL:
            for action in (ACTION_REROLL, ACTION_PASS):
                charges[index, action] = choices.values[best] - choices.values[action]
        elif len(charges):
            add_crossed_costs(search, choices.values, charges[index])


@entry_point
def judge_position(
    arrays: tuple[Array, ...], all_choices: Array, states: Array, samples: int, chances: Array
) -> None:
    """Add each player's win probability after the turn under way, averaged over sampled dice."""
    search, rollout = open_search(arrays, states[0]), all_choices[0].rollout
    for sample in range(samples):
        copy_struct(rollout, states[0])
        finish_turn(search, rollout, draw(sample, sample))
        for player in range(len(chances)):
            chances[player] += search.notes.chances[player] / samples
