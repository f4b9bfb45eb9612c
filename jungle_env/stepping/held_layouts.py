"""The compiled layouts behind `Positions`. Unlike those of a batch, they never change."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jungle_env.errors import JungleError
from jungle_env.game import Game
from jungle_env.internal import game_on_layout, shuffled_game, tables_of
from jungle_env.kernels.schema import LAYOUT, Array
from jungle_env.layout import Layout
from jungle_env.stepping.layout_rows import MAX_ROWS
from jungle_env.tables import LayoutSource, note_sources, sources_of

# Some structs, and the compiled layouts in which they name their rows.
Part = tuple[Array, Array]


def held_layouts(game: Game, parts: Sequence[Part]) -> Array:
    """Copy the layouts that the parts use into one new array, and point their structs at it."""
    if game.family is None:
        return tables_of(game).compiled
    rows: dict[LayoutSource, int] = {}
    pieces = [np.zeros(0, np.uint8)]
    for structs, layouts in parts:
        used, places = np.unique(structs["layout"], return_inverse=True)
        sources, known = sources_of(layouts), len(rows)
        new_rows = np.array(
            [rows.setdefault(_plainest(game, sources[row]), len(rows)) for row in used.tolist()],
            int,
        )
        check_layout_count(len(rows))
        structs["layout"] = new_rows[places]
        if len(used) and not layouts["description_size"][0]:  # A single layout, without the family.
            layouts = tables_of(game_of(game, sources[0])).compiled
        added, firsts = np.unique(new_rows, return_index=True)
        pieces.append(layouts.take(used[firsts[added >= known]]).view(np.uint8))
    return _numbered(np.concatenate(pieces).view(LAYOUT), list(rows))


def built_layouts(game: Game, sources: Sequence[LayoutSource]) -> Array:
    """Compile a family's layouts, with a row for each source."""
    check_layout_count(len(sources))
    layouts = tables_of(game).compiled.repeat(len(sources))
    seeds = {row: source for row, source in enumerate(sources) if isinstance(source, int)}
    arranger = tables_of(game).arranger
    arranger.shuffle(layouts, np.array(list(seeds), np.int64), list(seeds.values()))
    for row, source in enumerate(sources):
        if isinstance(source, Layout):
            layouts[row : row + 1] = tables_of(game_of(game, source)).compiled
    return _numbered(layouts, sources)


def game_of(game: Game, source: LayoutSource) -> Game:
    """Return a family's game on one layout."""
    return shuffled_game(game, source) if isinstance(source, int) else game_on_layout(game, source)


def check_layout_count(count: int) -> None:
    if count > MAX_ROWS:
        raise JungleError(
            f"Positions hold at most {MAX_ROWS:,} different layouts; use fewer positions or a "
            "smaller family"
        )


def _plainest(game: Game, source: LayoutSource) -> LayoutSource:
    """Replace a layout by its seed if it has one, so that it is held once and pickles small."""
    if isinstance(source, int):
        return source
    seed = tables_of(game).arranger.shuffler.seed_in(source.name)
    return source if seed is None or shuffled_game(game, seed).layout != source else seed


def _numbered(layouts: Array, sources: Sequence[Any]) -> Array:
    layouts["row"] = np.arange(len(layouts))
    note_sources(layouts, dict(enumerate(sources)))
    return layouts
