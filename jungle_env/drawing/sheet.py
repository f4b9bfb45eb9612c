"""A player's score sheet."""

from jungle_env.drawing import artwork, categories
from jungle_env.drawing.marks import Marks
from jungle_env.drawing.markup import Piece, box, document, place, shape, text, title
from jungle_env.drawing.palette import EDGE, GOLD, INK, JUNGLE, PAPER, SHADES, WHITE
from jungle_env.drawing.symbols import face_art, left_and_right
from jungle_env.layout import Layout
from jungle_env.snapshot.data import HasSnapshot, Snapshot
from jungle_env.words.names import CATEGORIES, counted, face_caption

WIDTH = 480
_MARGIN, _GAP, _HEADER, _HEADING, _PADDING = 8, 6, 40, 31, 7
_FULL = WIDTH - 2 * _MARGIN


def draw_sheet(state: HasSnapshot, seat: int, name: str) -> str:
    """Draw one player's sheet.

    Args:
        state: The step to draw, as a state or its snapshot.
        seat: The player's seat.
        name: The name at the top of the sheet.

    Returns:
        An SVG document, whose size depends on the layout alone.
    """
    return document(sheet(state.__snapshot__(), seat, name), f"The sheet of {name}")


def sheet(snapshot: Snapshot, seat: int, name: str, playing: bool = True) -> Piece:
    """Draw a sheet. `playing` is false for a game that was stopped before the rules ended it."""
    marks = Marks(snapshot.layout, seat, snapshot.sheets[seat])
    stars, status = snapshot.stars[seat], ""
    if snapshot.is_terminal:
        status = "winner" * (seat in snapshot.leaders)
    elif playing and seat == snapshot.turn_player:
        status = "to play"
    header = text(name, 16, 27, 18, room=230)
    if status:
        header += box(330, 10, 72, 22, 11, JUNGLE) + text(status, 366, 25.5, 13, WHITE, "middle")
    if playing and not snapshot.is_terminal and seat == snapshot.active_player:
        header += text("active", 320, 25.5, 13, JUNGLE, "end")
    header += place(title(counted(stars, "star")) + artwork.star(True), 424, 20, 25)
    header += text(str(stars), 440, 28, 21, room=34)
    return _paper(marks, header, lit=bool(status))


def blank_sheet(layout: Layout) -> Piece:
    header = text("Name", 16, 27, 14) + box(62, 29, 250, 1, 0, INK)
    header += place(artwork.star(True), 408, 20, 25) + box(426, 8, 42, 26, 7, WHITE, stroke=INK)
    return _paper(Marks(layout, 0, ()), header, lit=False)


def _paper(marks: Marks, header: str, lit: bool) -> Piece:
    inner, fountain = _FULL - 2 * _PADDING, categories.fountain(marks)
    right = fountain.width + 2 * _PADDING
    left = _FULL - _GAP - right
    # The fountain is narrow, so it shares its row: with the flowers if they fit there.
    beside = "green" if categories.flowers_width(marks.layout) <= left - 2 * _PADDING else "pink"
    draw = {"green": categories.flowers, "pink": categories.coconuts, "purple": categories.bananas}
    parts, y = [], float(_HEADER)
    for color, category in draw.items():
        shares = color == beside
        content = category(marks, left - 2 * _PADDING if shares else inner)
        height = _HEADING + max(content.height, fountain.height * shares) + _PADDING
        parts.append(
            _panel(marks, color, content, left if shares else _FULL, height).at(_MARGIN, y)
        )
        if shares:
            parts.append(
                _panel(marks, "blue", fountain, right, height).at(_MARGIN + left + _GAP, y)
            )
        y += height + _GAP
    height = y - _GAP + _MARGIN
    page = box(
        1.5, 1.5, WIDTH - 3, height - 3, 16, PAPER, stroke=GOLD if lit else EDGE, stroke_width=3
    )
    if lit:
        page += shape(f"M17 2H{WIDTH - 17}q15 0 15 15V37H2V17q0-15 15-15Z", GOLD, opacity=0.4)
    return Piece(page + header + "".join(parts), WIDTH, height)


def _panel(marks: Marks, color: str, content: Piece, width: float, height: float) -> Piece:
    shades = SHADES[color]
    spare = height - _HEADING - _PADDING - content.height
    parts = [
        box(0, 0, width, height, 11, shades.pale),
        place(artwork.emblem(color, shades.bright), 17, 15, 17),
        text(CATEGORIES[color].capitalize(), 30, 20, 13, shades.dark),
        content.at((width - content.width) / 2, _HEADING + spare / (1 if color == "blue" else 2)),
    ]
    if color != "blue" or not categories.fountain_shows_big_star(marks.layout):
        parts.append(marks.big_star(color, width - 21, 15.5))
    if color == "pink":
        parts.append(_pairs(marks.layout, width - 150))
    return Piece("".join(parts), width, height)


def _pairs(layout: Layout, room: float) -> str:
    """Draw the pairs of halves that make a coconut, unless there are too many to fit."""
    art, parts = face_art(layout), []
    if 48 * len(layout.matches) > room:
        return ""
    for index, match in enumerate(layout.matches):
        halves = [f"coconut:{kind}" for kind in left_and_right(match)]
        pair = place(art[halves[0]], -46, 0, 100) + place(art[halves[1]], 46, 0, 100)
        words = title(" matches ".join(map(face_caption, halves)))
        parts.append(place(words + pair, 124 + 48 * index, 15, 20))
    return "".join(parts)
