"""Writing prizes and bunches into a compiled layout. Only these differ within a family."""

from jungle_env.compiler.decorators import entry_point, inlined
from jungle_env.kernels.bits import WORD, count_bits, lowest_bit, without_lowest
from jungle_env.kernels.schema import COLOR_COUNT, NONE, PINK, WHOLE_PRIZE, Array, Struct
from jungle_env.layout import MAX_BUNCH


@inlined
def describe(layout: Struct, bit: int) -> None:
    if bit != NONE:
        layout.description[bit // WORD] |= 1 << bit % WORD


@inlined
def up_to(line: int, cells: int) -> int:
    """Return the cells of a line that is crossed in order, up to the one among `cells`."""
    return line & (2 * (line & cells) - 1) if line & cells else 0


@inlined
def add_prize(layout: Struct, cells: int, reward: int) -> None:
    prize = layout.prize_count
    layout.prize_count += 1
    layout.prize_cells[prize], layout.prize_reward[prize] = cells, reward
    layout.prize_cell_share[prize] = WHOLE_PRIZE // count_bits(cells)
    layout.prize_needs[prize] = cells | up_to(layout.color_cells[PINK], cells)
    for color in range(COLOR_COUNT):
        layout.prize_needs[prize] |= up_to(layout.column_cells[color], cells)
        if layout.color_cells[color] & cells:
            layout.prize_color[prize] = color
    rest = cells
    while rest:
        cell = lowest_bit(rest)
        layout.cell_prize_cells[cell, layout.cell_prize_count[cell]] = cells
        layout.cell_prize_rewards[cell, layout.cell_prize_count[cell]] = reward
        layout.cell_prize_count[cell] += 1
        rest = without_lowest(rest)


@inlined
def clear(layout: Struct) -> None:
    layout.prize_count = 0
    for cell in range(layout.cell_count):
        layout.cell_prize_count[cell] = 0
    for bananas in range(MAX_BUNCH + 1):
        layout.bunches_within[bananas] = 0
    for word in range(len(layout.description)):
        layout.description[word] = 0


@entry_point
def arrange(
    layouts: Array, rows: Array, places: Array, bunch_bits: Array, rewards: Array, sizes: Array
) -> None:
    """Give each of these layouts a row of `rewards`, by place, and a row of `sizes`, by bunch."""
    for index, row in enumerate(rows):
        layout = layouts[row]
        clear(layout)
        for place in range(len(places)):
            reward = rewards[index, place]
            if reward != NONE:
                add_prize(layout, places[place].cells, reward)
                describe(layout, places[place].bits[reward])
        for bunch in range(len(bunch_bits)):
            cell, size = layout.cell_count - len(bunch_bits) + bunch, sizes[index, bunch]
            layout.cell_bananas[cell] = size
            for bananas in range(size, MAX_BUNCH + 1):
                layout.bunches_within[bananas] |= 1 << cell
            describe(layout, bunch_bits[bunch, size])
