"""Indices for a layout's sheets and tables. Stored solutions depend on those of the sheets."""

from collections import Counter
from functools import lru_cache
from itertools import accumulate, product
from math import prod

import numpy as np

from jungle_agents.solver.kernels.positions import Numbering, score_sheets
from jungle_agents.solver.size import cell_runs
from jungle_env import Game
from jungle_env.internal import blank_states, tables_of
from jungle_env.kernels.schema import ELEPHANT, JOKER, NOTHING, Array
from jungle_env.layout import DICE, MAX_CELLS


@lru_cache(maxsize=16)
def numbering_of(game: Game) -> Numbering:
    layout = tables_of(game).compiled[0]
    colors = [sorted(layout.counts_for[faces].tolist()) for faces in layout.faces]
    die_kinds = [colors.index(shown) for shown in colors]
    cell_codes, sheet_numbers, sheets, stars = _number_sheets(game)
    face_codes, table_numbers, tables, ways = _number_tables(game, die_kinds)
    codes = cell_codes, sheet_numbers, face_codes, table_numbers
    return Numbering(*codes, sheets, stars, tables, ways, int(any(die_kinds)))


def count_crosses(sheets: Array) -> Array:
    return np.array([(sheet % 2**64).bit_count() for sheet in sheets.tolist()])


def _number_sheets(game: Game) -> tuple[Array, Array, Array, Array]:
    """Number the sheets, emptiest first. Those with a big star come last, by stars alone."""
    cell_codes, sheets = np.zeros(MAX_CELLS, np.int64), np.zeros(1, np.int64)
    for run in cell_runs(tables_of(game)):
        cell_codes[run] = len(sheets)
        starts = np.array([0, *accumulate(1 << cell for cell in run)], np.uint64).view(np.int64)
        sheets = (starts[:, None] | sheets).ravel()
    stars, ended = np.empty(len(sheets), np.int64), np.empty(len(sheets), bool)
    score_sheets(tables_of(game).compiled, blank_states(game, 1), sheets, stars, ended)

    playing = np.flatnonzero(~ended)
    playing = playing[np.argsort(count_crosses(sheets[playing]), kind="stable")]
    final_stars, ranks = np.unique(stars[ended], return_inverse=True)
    numbers = np.empty(len(sheets), np.int64)
    numbers[playing], numbers[ended] = np.arange(len(playing)), len(playing) + ranks
    return cell_codes, numbers, sheets[playing], np.concatenate([stars[playing], final_stars])


def _number_tables(game: Game, die_kinds: list[int]) -> tuple[Array, Array, Array, Array]:
    """Number every table of dice, with or without spent dice.

    Which die shows a symbol matters only if a fountain roll can take it, and then only by the
    colours on that die.
    """
    layout = tables_of(game).compiled[0]
    dice = [{NOTHING: 0, **Counter(faces)} for faces in layout.faces.tolist()]
    face_codes = np.zeros((DICE, layout.symbol_count), np.int64)
    for die, faces in enumerate(dice):
        face_codes[die, list(faces)] = np.arange(len(faces)) * prod(map(len, dice[die + 1 :]))

    known: dict[tuple[tuple[int, int], ...], int] = {}
    tables: list[tuple[int, ...]] = []
    numbers, ways = [], []
    for table in product(*dice):
        kinds = zip(table, die_kinds, strict=True)
        key = sorted((symbol, kind * (symbol in (ELEPHANT, JOKER))) for symbol, kind in kinds)
        numbers.append(known.setdefault(tuple(key), len(known)))
        if len(tables) < len(known):
            tables.append(table)
            ways.append(0)
        ways[numbers[-1]] += prod(faces[symbol] for faces, symbol in zip(dice, table, strict=True))
    return face_codes, np.array(numbers), np.array(tables, np.uint8), np.array(ways)
