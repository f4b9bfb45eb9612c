"""The one drawing of the game, as SVG text. It needs no graphics library."""

from jungle_env.drawing.composition import draw_game, draw_layout
from jungle_env.drawing.sheet import draw_sheet
from jungle_env.drawing.table import draw_symbols, draw_table

__all__ = ["draw_game", "draw_layout", "draw_sheet", "draw_symbols", "draw_table"]
