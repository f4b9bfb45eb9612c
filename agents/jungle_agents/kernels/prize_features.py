"""The features that a family adds to a policy's, which `prize_features.py` declares."""

from jungle_env.kernels.bits import count_bits, lowest_bit, without_lowest
from jungle_env.kernels.compiling import inlined, kernel
from jungle_env.kernels.schema import MAX_PRIZES, NONE, Array, Struct, struct_type
from jungle_env.layout import MAX_BUNCH, MAX_PLAYERS

MOST_GROUPS = 3

# A group has a feature for each distance up to its reach and each kind of reward.
GROUP = struct_type(first_feature="i4", reach="i4")
WATCHED_PLACE = struct_type(
    groups=(GROUP, (MAX_PLAYERS, MOST_GROUPS)),  # for each seat; a spare one has no reach
    needs="i8",  # its cells, and those that must be crossed before them
    first_entry="i8",
)
PRIZE_FEATURES = struct_type(
    places=(WATCHED_PLACE, MAX_PRIZES),
    place_count="i8",
    reward_count="i8",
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
    found = NONE
    for index in range(count):
        found = index if entries[first + index] else found
    return found


@inlined
def size_index(plan: Struct, entries: Array, bunch: int) -> int:
    first = plan.first_bunch_entry + bunch * plan.size_count
    return max(0, which_is_on(entries, first, plan.size_count))


@inlined
def open_cells_of(plan: Struct, entries: Array, seat: int) -> int:
    cells = 0
    for cell in range(plan.cell_count):
        cells |= (entries[seat * plan.cell_count + cell] == 0) << cell
    return cells


@inlined
def distance_to(plan: Struct, entries: Array, missing: int) -> int:
    """In crosses, but for a crate in bananas."""
    distance, bunches = count_bits(missing), missing & -1 << plan.first_bunch
    while bunches:
        bunch = lowest_bit(bunches) - plan.first_bunch
        distance += plan.sizes[size_index(plan, entries, bunch)] - 1
        bunches = without_lowest(bunches)
    return distance


@kernel
def add_prize_features(plan: Struct, entries: Array, seats: int, features: Array) -> None:
    """Switch on the features of the first `seats` seats, among others that are already written."""
    for seat in range(seats):
        if not entries[plan.seated_entry + seat]:
            return
        cells = open_cells_of(plan, entries, seat)
        for index in range(plan.place_count):
            place = plan.places[index]
            reward = which_is_on(entries, place.first_entry, plan.reward_count)
            if reward != NONE and cells & place.needs:
                distance = distance_to(plan, entries, cells & place.needs)
                for number in range(MOST_GROUPS):
                    group = place.groups[seat, number]
                    if distance <= group.reach:
                        first = group.first_feature + (distance - 1) * plan.reward_count
                        features[first + reward] = 1
        for bunch in range(0 if seat else plan.cell_count - plan.first_bunch):
            feature = plan.first_bunch_feature + bunch * plan.size_count
            features[feature + size_index(plan, entries, bunch)] = (
                cells >> plan.first_bunch + bunch & 1
            )
