"""The stars that sheets have won from each colour's prizes, read off the compiled layouts."""

import numpy as np

from jungle_env.kernels.schema import COLOR_COUNT, STAR, Array


def prize_stars(layouts: Array, rows: Array, sheets: Array) -> Array:
    """Count the stars from prizes, without big stars, as [game, seat, colour].

    `rows` has each game's layout, or one for all. A family's layouts have equally many star prizes.
    """
    small = layouts["prize_count"][0] - COLOR_COUNT  # The big stars come last.
    is_star = layouts["prize_reward"][:, :small] == STAR
    cells, colors = (
        layouts[field][:, :small][is_star].reshape(len(layouts), -1)[rows].T[..., None]
        for field in ("prize_cells", "prize_color")
    )
    stars, open_cells = np.zeros((COLOR_COUNT, *sheets.shape), np.int8), ~sheets
    for its_cells, its_colors in zip(cells, colors, strict=True):
        is_won = open_cells & its_cells == 0
        for color in set(its_colors.ravel().tolist()):
            stars[color] += is_won & (its_colors == color)
    return np.moveaxis(stars, 0, -1)
