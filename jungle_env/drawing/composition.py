"""Whole pictures: a position, and a layout to print."""

from collections.abc import Sequence

from jungle_env.drawing import artwork, sheet, table
from jungle_env.drawing.markup import Piece, box, document, flow, place, text, wrapped
from jungle_env.drawing.palette import EDGE, FAINT_INK, JUNGLE, LEAF, PAPER, WHITE
from jungle_env.errors import JungleError
from jungle_env.layout import Layout
from jungle_env.snapshot.data import HasSnapshot
from jungle_env.words.names import seat_names
from jungle_env.words.sentences import headline

_MARGIN, _GAP, _HEADLINE = 16, 12, 50
_FACE, _FACE_PITCH, _LINE, _LABEL = 48, 70, 12, 66


def draw_game(
    state: HasSnapshot, names: Sequence[str] | None = None, ending: str | None = None
) -> str:
    """Draw the headline, the dice and every sheet.

    Args:
        state: The step to draw, as a state or its snapshot.
        names: A name for each player. By default the players are called by their seats, from 1.
        ending: The headline of a game that was stopped before the rules ended it.

    Returns:
        An SVG document, whose size stays the same throughout a game.

    Raises:
        JungleError: There is not exactly one name for each player.
    """
    snapshot = state.__snapshot__()
    players = snapshot.players
    if names is not None and (isinstance(names, str) or len(names) != players):
        raise JungleError(f"names must be a list of {players} names, one for each player")
    names = seat_names(players) if names is None else list(map(str, names))
    sheets = [sheet.sheet(snapshot, seat, name, not ending) for seat, name in enumerate(names)]
    across = 3 if players == 3 else 2
    grid = flow(sheets, across * (sheet.WIDTH + _GAP) - _GAP, _GAP, _GAP)
    width, top = grid.width + 2 * _MARGIN, _HEADLINE + table.HEIGHT + _GAP
    height = top + grid.height + _MARGIN
    names, mover = _shortened(names), snapshot.turn_player
    # An ending is written for the text view, which calls a player by its index.
    words = ending.replace(f"player {mover}", names[mover]) if ending else headline(snapshot, names)
    parts = [
        box(0, 0, width, height, 22, JUNGLE),
        _foliage(width),
        text(words, width / 2, 33, 20, WHITE, "middle", room=width - 4 * _MARGIN),
        table.table(snapshot).at((width - table.WIDTH) / 2, _HEADLINE),
        grid.at(_MARGIN, top),
    ]
    return document(Piece("".join(parts), width, height), words)


def draw_layout(layout: Layout) -> str:
    """Draw a blank sheet beside every face of every die, on white, to be printed.

    Args:
        layout: The layout to draw.

    Returns:
        An SVG document.
    """
    blank, dice = sheet.blank_sheet(layout), _all_faces(layout)
    width = blank.width + _GAP + dice.width + 2 * _MARGIN
    height = _HEADLINE + max(blank.height, dice.height) + _MARGIN
    parts = [
        box(0, 0, width, height, 0, WHITE),
        text(f"Layout: {layout.name}", _MARGIN + 4, 34, 20, JUNGLE, room=width - 3 * _MARGIN),
        blank.at(_MARGIN, _HEADLINE),
        dice.at(_MARGIN + blank.width + _GAP, _HEADLINE),
    ]
    return document(Piece("".join(parts), width, height), f"The sheet and dice of {layout.name}")


def _shortened(names: Sequence[str]) -> list[str]:
    return [name if len(name) <= 30 else name[:29] + "…" for name in names]


def _foliage(width: float) -> str:
    """Leaves that grow from behind the sheets, on both sides of the dice."""
    leaves = ((58, 128, 96, -24), (142, 140, 84, 38), (102, 112, 112, 8), (44, 158, 62, -55))
    parts = []
    for index, (x, y, size, degrees) in enumerate(leaves):
        leaf = artwork.leaf("#3aa35c" if index > 1 else LEAF, JUNGLE)
        parts.append(place(artwork.turned(leaf, degrees), x, y, size))
        parts.append(place(artwork.turned(leaf, -degrees), width - x, y, size))
    return "".join(parts)


def _all_faces(layout: Layout) -> Piece:
    parts, y = [], 14
    for die, faces in enumerate(layout.dice, 1):
        parts.append(text(f"Die {die}", 13, y + 29, 13))
        labels = [wrapped(symbol.partition(":")[2], 11, _LABEL) for symbol in faces]
        for at, (symbol, label) in enumerate(zip(faces, labels, strict=True)):
            x, below = 88 + at * _FACE_PITCH, y + _FACE + _LINE + 1
            parts.append(table.face(layout, symbol, x - _FACE / 2, y, _FACE))
            parts.append(text(symbol.partition(":")[0], x, below, 10, FAINT_INK, "middle"))
            for row, part in enumerate(label, 1):
                parts.append(text(part, x, below + row * _LINE, 11, anchor="middle", room=_LABEL))
        y += _FACE + _LINE * (2 + max(map(len, labels))) + 2
    paper = box(1.5, 1.5, sheet.WIDTH - 3, y - 3, 16, PAPER, stroke=EDGE, stroke_width=3)
    return Piece(paper + "".join(parts), sheet.WIDTH, y)
