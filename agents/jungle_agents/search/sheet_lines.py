"""The lines of a sheet, by which a `sheet-value` network tells prizes apart.

They are the same for all the shuffles of a layout. Stored weights depend on them.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jungle_agents.kernels.sheet_features import (
    CRATE_SHAPES,
    FIRST_LINE,
    FIRST_PRIZE,
    LINES,
    REWARDS,
)
from jungle_env.kernels.bits import indexes_of
from jungle_env.kernels.schema import BLUE, COLOR_COUNT, GREEN, Array
from jungle_env.layout import MAX_BUNCH
from jungle_env.tables import Tables

_REACH_OF_COLOR = (2, 8, 13, CRATE_SHAPES)
_REACH_OF_COLUMN, _REACH_OF_FLOWERS = 4, 2
# Further lines share the features of earlier ones, so that any layout fits a network's inputs.
_MOST_LINES = 24


class SheetLines(NamedTuple):
    compiled: Array
    feature_count: int
    most_listed: int
    """No sheet of the layout, or of a shuffle of it, has a longer list of features."""


@lru_cache(maxsize=64)
def sheet_lines(tables: Tables) -> SheetLines:
    layout, compiled = tables.compiled[0], np.zeros(1, LINES)
    flowers = indexes_of(int(layout.color_cells[GREEN]))
    alike = dict.fromkeys(
        layout.butterfly_cells[layout.cell_butterfly[cell]]
        & layout.flower_cells[layout.cell_flower[cell]]
        for cell in flowers
    )
    lines = [
        *zip(layout.color_cells, range(COLOR_COUNT), _REACH_OF_COLOR, strict=True),
        *((cells, BLUE, _REACH_OF_COLUMN) for cells in layout.column_cells),
        *((cells, GREEN, _REACH_OF_FLOWERS) for cells in alike),
    ]
    sizes = [_line_size(reach) for *_, reach in lines[:_MOST_LINES]]
    firsts = np.cumsum([FIRST_LINE, *sizes])
    compiled["count"] = len(lines)
    for index, (cells, color, reach) in enumerate(lines):
        compiled["lines"][0, index] = cells, color, firsts[min(index, _MOST_LINES - 1)], reach
        compiled["of_cell"][0, indexes_of(int(cells))] = index
    of_sheet = 1 + COLOR_COUNT + MAX_BUNCH + len(flowers)
    return SheetLines(compiled, int(firsts[-1]), of_sheet + 2 * (len(lines) + layout.prize_count))


def carried_over(weight: Array, feature_count: int) -> Array:
    """Fit the first layer of another layout's network to a layout with so many features.

    Only the lines of flowers differ, and they come last. If their number does too, each starts as
    the mean of the other layout's.
    """
    reaches = (*_REACH_OF_COLOR, *[_REACH_OF_COLUMN] * COLOR_COUNT)
    first, size = FIRST_LINE + sum(map(_line_size, reaches)), _line_size(_REACH_OF_FLOWERS)
    if len(weight) == feature_count or len(weight) <= first or (len(weight) - first) % size:
        return weight
    mean = weight[first:].reshape(-1, size, weight.shape[1]).mean(axis=0)
    return np.vstack([weight[:first], *[mean] * ((feature_count - first) // size)])


def _line_size(reach: int) -> int:
    return FIRST_PRIZE + reach * REWARDS
