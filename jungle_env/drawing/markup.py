"""SVG elements as text. They have no ids and no styles, so any number fit in one page."""

import unicodedata
from collections.abc import Iterable
from html import escape
from math import ceil
from textwrap import wrap
from typing import NamedTuple

from jungle_env.drawing.palette import INK

FONTS = "Trebuchet MS, Helvetica, Arial, Liberation Sans, sans-serif"
ART_SIZE = 100


class Piece(NamedTuple):
    """Markup that fills a box whose top left corner is the origin."""

    markup: str
    width: float
    height: float

    def at(self, x: float, y: float) -> str:
        return tag("g", self.markup, transform=f"translate({x:g} {y:g})")

    def scaled(self, factor: float) -> "Piece":
        markup = tag("g", self.markup, transform=f"scale({factor:.3g})")
        return Piece(markup, self.width * factor, self.height * factor)


def tag(name: str, *children: str, **attributes: str | float) -> str:
    """Write an element. `stroke_width` stands for `stroke-width`, and `class_` for `class`."""
    opening = name
    for key, value in attributes.items():
        shown = _escaped(value) if isinstance(value, str) else f"{round(value, 2):g}"
        opening += f' {key.rstrip("_").replace("_", "-")}="{shown}"'
    return f"<{opening}>{''.join(children)}</{name}>" if children else f"<{opening}/>"


def document(piece: Piece, label: str) -> str:
    # Video encoders need even sizes.
    width, height = 2 * ceil(piece.width / 2), 2 * ceil(piece.height / 2)
    return tag(
        "svg",
        piece.markup,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        role="group",
        aria_label=label,
        font_family=FONTS,
        stroke_linecap="round",
        stroke_linejoin="round",
    )


def title(words: str) -> str:
    return tag("title", _escaped(words))


def box(
    x: float, y: float, width: float, height: float, radius: float, fill: str, **more: str | float
) -> str:
    return tag("rect", x=x, y=y, width=width, height=height, rx=radius, fill=fill, **more)


def circle(x: float, y: float, radius: float, fill: str, **more: str | float) -> str:
    return tag("circle", cx=x, cy=y, r=radius, fill=fill, **more)


def shape(outline: str, fill: str, **more: str | float) -> str:
    return tag("path", d=outline, fill=fill, **more)


def line(route: str, color: str, width: float, **more: str | float) -> str:
    return shape(route, "none", stroke=color, stroke_width=width, **more)


def place(art: str, x: float, y: float, size: float, **more: str | float) -> str:
    """Scale a picture that is `ART_SIZE` across to `size`, and centre it on `x`, `y`."""
    return tag("g", art, transform=f"translate({x:g} {y:g}) scale({size / ART_SIZE:.3g})", **more)


def text(
    words: str,
    x: float,
    y: float,
    size: float,
    color: str = INK,
    anchor: str = "start",
    room: float | None = None,
) -> str:
    """Write a line of text that shrinks to fit in `room`, and beyond that loses its middle."""
    if room is not None and _ems(words) * size > room:
        size = max(0.7 * size, room / _ems(words))
        if _ems(words) * size > room + 1:
            kept = min(len(words) // 2, int(room))
            while kept and _ems(f"{words[:kept]}…{words[-kept:]}") * size > room:
                kept -= 1
            words = f"{words[:kept]}…{words[len(words) - kept :]}"
    look: dict[str, str | float] = {"font_size": size, "font_weight": "bold", "fill": color}
    return tag("text", _escaped(words), x=x, y=y, text_anchor=anchor, **look)


def wrapped(words: str, size: float, room: float) -> list[str]:
    """Split words into lines that `text` shows in full, shrinking them a little at most."""
    widest = max(map(_em, words), default=1.0)
    return wrap(words, int(room / (0.8 * size * widest)))


def flow(pieces: Iterable[Piece], width: float, gap: float, row_gap: float) -> Piece:
    """Lay pieces out from left to right in centred rows, as many in each as fit."""
    rows: list[list[Piece]] = [[]]
    for piece in pieces:
        if rows[-1] and sum(other.width + gap for other in rows[-1]) + piece.width > width:
            rows.append([])
        rows[-1].append(piece)
    parts, y = [], 0.0
    for row in rows:
        x = (width + gap - sum(piece.width + gap for piece in row)) / 2
        for piece in row:
            parts.append(piece.at(x, y))
            x += piece.width + gap
        y += max(piece.height for piece in row) + row_gap
    return Piece("".join(parts), width, y - row_gap)


def _ems(words: str) -> float:
    """Overestimate the width of a text in ems, since the viewer picks the font."""
    return sum(map(_em, words))


def _em(letter: str) -> float:
    if letter in "MWmw@%…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    if letter in " ijlft.,:;!'-":
        return 0.34
    return 0.76 if letter.isupper() else 0.6


def _escaped(words: str) -> str:
    # XML has no way to write most control characters.
    if not words.isprintable():
        words = "".join(letter if letter.isprintable() else " " for letter in words)
    return escape(words)
