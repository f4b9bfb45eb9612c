"""How many positions a game has, and whether that is few enough to solve."""

from math import prod

from rich.filesize import decimal

from jungle_env import Game, JungleError, Layout
from jungle_env.internal import judged_layouts, plain_game, tables_of
from jungle_env.kernels.bits import indexes_of
from jungle_env.tables import Tables

MAX_POSITIONS = 50_000_000
_BYTES_FOR_A_POSITION = 24  # at the peak, when the table is written


def cell_runs(tables: Tables) -> list[list[int]]:
    """List the cells that each action crosses, in order. A sheet has a prefix of each list."""
    return [indexes_of(cells) for cells in tables.compiled[0].action_cells.tolist() if cells]


def count_positions(game: Game) -> int:
    """Count the combinations of sheets with which a round can start."""
    tables, sheets = tables_of(game), 1
    layout = tables.compiled[0]
    for cells, goal in zip(
        layout.color_cells.tolist(), layout.big_star_cells.tolist(), strict=True
    ):
        runs = [run for run in cell_runs(tables) if cells >> run[0] & 1]
        last_needed = [max(at for at, cell in enumerate(run) if goal >> cell & 1) for run in runs]
        with_big_star = prod(len(run) - at for run, at in zip(runs, last_needed, strict=True))
        sheets *= prod(len(run) + 1 for run in runs) - with_big_star
    return sheets**game.players


def single_game(game: Game) -> Game:
    """Turn the game of a one-seed family into that on its only layout. Others stay as they are."""
    layout = judged_layouts(game)
    return plain_game(game.players, layout) if game.family and isinstance(layout, Layout) else game


def is_solvable(game: Game) -> bool:
    game = single_game(game)
    return game.players == 2 and not game.family and count_positions(game) <= MAX_POSITIONS


def check_solvable(game: Game) -> None:
    game = single_game(game)
    if game.family:
        raise JungleError(f"the solver takes a single layout, not the family {game.family.name}")
    if not is_solvable(game):
        positions = count_positions(game)
        count = f"{positions:,}" if positions < 10**18 else f"{positions:.1e}"
        raise JungleError(
            f"layout {game.layout.name!r} with {game.players} players has {count} positions, "
            f"which would need {decimal(positions * _BYTES_FOR_A_POSITION)} of memory; the solver "
            f"takes 2 players and at most {MAX_POSITIONS:,} positions, as on the layout 'mini'"
        )
