"""Drawing the cells and prizes of one sheet, as open, crossed or won."""

from collections.abc import Iterable

from jungle_env.drawing import artwork
from jungle_env.drawing.markup import box, circle, line, place, tag, title
from jungle_env.drawing.palette import INK, SHADES, WHITE
from jungle_env.drawing.symbols import prize_art
from jungle_env.layout import Layout
from jungle_env.words.names import cell_caption, prize_caption

PRIZE_SIZE = 22


class Marks:
    def __init__(self, layout: Layout, seat: int, crossed: Iterable[str]) -> None:
        self.layout, self._seat, self._crossed = layout, seat, frozenset(crossed)

    def has(self, *cells: str) -> bool:
        return self._crossed.issuperset(cells)

    def cell(self, name: str, art: str, x: float, y: float, size: float, color: str) -> str:
        """Draw a cell as a tile centred on `x`, `y`."""
        crossed, shades = self.has(name), SHADES[color]
        tile = box(
            *(x - size / 2, y - size / 2, size, size, size / 4, WHITE),
            class_="hit",
            stroke=shades.bright,
            stroke_width=1.2,
        )
        picture = place(art, x, y, 0.86 * size, opacity=0.4 if crossed else 1)
        return tag(
            "g",
            tile,
            title(cell_caption(self.layout, name) + ", crossed" * crossed),
            picture,
            place(artwork.cross(), x, y, 0.84 * size, class_="cross") if crossed else "",
            data_seat=self._seat,
            data_cell=name,
        )

    def prize(
        self, reward: str, cells: Iterable[str], x: float, y: float, size: float = PRIZE_SIZE
    ) -> str:
        """Draw a prize. A star that is won is ringed, and a bonus that is won is struck out."""
        if not reward:
            return ""
        won = self.has(*cells)
        art = prize_art(reward, won)
        if won and reward == "star":
            art = circle(0, 0, 54, WHITE, stroke=INK, stroke_width=7) + place(art, 0, 0, 92)
        elif won:
            art = circle(0, 0, 48, WHITE) + tag("g", art, opacity=0.45)
            art += line("M-34 34L34-34", INK, 10)
        return place(title(prize_caption(reward) + ", won" * won) + art, x, y, size)

    def big_star(self, color: str, x: float, y: float) -> str:
        won = self.has(*self.layout.big_star_cells[color])
        art = artwork.big_star(won)
        if won:
            art = circle(0, 0, 57, WHITE, stroke=INK, stroke_width=5) + art
        return place(title(f"{color} big star" + ", won" * won) + art, x, y, 26)
