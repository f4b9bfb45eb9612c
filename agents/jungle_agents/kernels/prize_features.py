"""The features that a family adds to a policy's, which `prize_features.py` declares."""

import numpy as np

from jungle_env.compiler.decorators import inlined, kernel
from jungle_env.kernels.bits import count_bits, lowest_bit, without_lowest
from jungle_env.kernels.schema import MAX_PRIZES, NONE, Array, Struct, struct_type
from jungle_env.layout import MAX_BUNCH, MAX_PLAYERS

MOST_GROUPS = 3

# A group has a feature for each distance up to its reach and each kind of reward. Unless it is
# `by_reward`, the kinds are two: a bonus and a star.
GROUP = struct_type(first_feature="i2", reach="i1", by_reward="i1")
WATCHED_PLACE = struct_type(
    groups=(GROUP, (MAX_PLAYERS, MOST_GROUPS)),  # for each seat; a spare one has no reach
    needs="i8",  # its cells, and those that must be crossed before them
    first_entry="i8",
)
PRIZE_FEATURES = struct_type(
    places=(WATCHED_PLACE, MAX_PRIZES),
    place_count="i8",
    reward_count="i8",
    star="i8",  # its index among the rewards
    cell_count="i8",
    seated_entry="i8",
    first_bunch="i8",  # a cell
    first_bunch_entry="i8",
    first_bunch_feature="i8",
    size_count="i8",
    sizes=("i8", MAX_BUNCH),
)


@inlined
def which_is_on(entries: Array, first: int, count: int) -> int:
    for index in range(count):
        if entries[np.uint32(first + index)]:
            return index
    return NONE


@inlined
def size_index(plan: Struct, entries: Array, bunch: int) -> int:
    first = plan.first_bunch_entry + bunch * plan.size_count
    return max(0, which_is_on(entries, first, plan.size_count))


@inlined
def open_cells_of(plan: Struct, entries: Array, seat: int, seats: int) -> int:
    """Return a seat's open cells as bits: 0 if it is empty, or not among the first `seats`."""
    cells = 0
    for cell in range(plan.cell_count if seat < seats and entries[plan.seated_entry + seat] else 0):
        cells |= (entries[np.uint32(seat * plan.cell_count + cell)] == 0) << cell
    return cells


@inlined
def distance_to(plan: Struct, entries: Array, missing: int) -> int:
    """Count the crosses that are missing, or for a crate the bananas."""
    distance, bunches = count_bits(missing), missing & -1 << plan.first_bunch
    while bunches:
        bunch = lowest_bit(bunches) - plan.first_bunch
        distance += plan.sizes[size_index(plan, entries, bunch)] - 1
        bunches = without_lowest(bunches)
    return distance


@inlined
def mark_groups(
    plan: Struct, place: Struct, seat: int, distance: int, reward: int, features: Array
) -> None:
    for number in range(MOST_GROUPS):
        group = place.groups[seat, number]
        if distance <= group.reach:
            kinds = plan.reward_count if group.by_reward else 2
            kind = reward if group.by_reward else int(reward == plan.star)
            features[np.uint32(group.first_feature + (distance - 1) * kinds + kind)] = 1


@kernel
def add_prize_features(plan: Struct, entries: Array, seats: int, features: Array) -> None:
    """Switch on the features of the first `seats` seats, among others that are already written."""
    sheets = (
        open_cells_of(plan, entries, 0, seats),
        open_cells_of(plan, entries, 1, seats),
        open_cells_of(plan, entries, 2, seats),
        open_cells_of(plan, entries, 3, seats),
    )
    for index in range(plan.place_count):
        place = plan.places[index]
        reward = which_is_on(entries, place.first_entry, plan.reward_count)
        for seat in range(seats if reward != NONE else 0):
            if sheets[seat] & place.needs:
                distance = distance_to(plan, entries, sheets[seat] & place.needs)
                mark_groups(plan, place, seat, distance, reward, features)
    for bunch in range(plan.cell_count - plan.first_bunch):
        first = plan.first_bunch_feature + bunch * plan.size_count
        is_open = sheets[0] >> plan.first_bunch + bunch & 1
        features[first + size_index(plan, entries, bunch)] = is_open
