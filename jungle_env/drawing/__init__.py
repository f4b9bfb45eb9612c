"""The one drawing of the game, as SVG text. It needs no graphics library."""
