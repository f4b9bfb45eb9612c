"""The dice: on the table, in the hand, and as icons."""

from collections.abc import Sequence

from jungle_env.drawing.markup import Piece, box, document, place, tag, text, title
from jungle_env.drawing.palette import EDGE, FAINT_INK, GOLD, INK, PAPER, SHADES, WHITE
from jungle_env.drawing.symbols import face_art, prize_art
from jungle_env.layout import Layout, symbol_color
from jungle_env.snapshot.data import HasSnapshot, Snapshot
from jungle_env.words.names import face_caption, prize_caption

WIDTH, HEIGHT = 640, 96
_DIE, _DIE_PITCH, _TABLE_WIDTH, _ICON = 56, 64, 340, 40
_HAND_LEFT = _TABLE_WIDTH + 20
_HAND_ROOM = WIDTH - _HAND_LEFT - 12


def draw_table(state: HasSnapshot) -> str:
    """Draw the table, the hand or the fountain roll, and the bonuses.

    Args:
        state: The step to draw, as a state or its snapshot.

    Returns:
        An SVG document, whose size never changes.
    """
    return document(table(state.__snapshot__()), "The dice")


def draw_symbols(layout: Layout, symbols: Sequence[str]) -> str:
    """Draw faces side by side, as an icon.

    Args:
        layout: The layout that the faces belong to.
        symbols: The faces, such as `["coconut:left", "coconut:right"]`.

    Returns:
        An SVG document.
    """
    faces = (
        face(layout, symbol, 2 + _ICON * at, 2, _ICON - 4) for at, symbol in enumerate(symbols)
    )
    words = " and ".join(map(face_caption, symbols))
    return document(Piece("".join(faces), _ICON * len(symbols), _ICON), words)


def face(
    layout: Layout, symbol: str, x: float, y: float, size: float, words: str = "", hit: bool = False
) -> str:
    """Draw a die's face in its colour, with its top left corner at `x`, `y`."""
    color = symbol_color(symbol)
    fill, edge = (SHADES[color].pale, SHADES[color].bright) if color else (WHITE, INK)
    role = {"class_": "hit"} if hit else {}
    return (
        box(x, y, size, size, size / 5, fill, stroke=edge, stroke_width=size / 20, **role)
        + (title(words) if words else "")
        + place(face_art(layout)[symbol], x + size / 2, y + size / 2, 0.8 * size)
    )


def table(snapshot: Snapshot) -> Piece:
    parts = [
        _tray("table", 1, _TABLE_WIDTH - 2),
        _tray("hand", _TABLE_WIDTH + 7, WIDTH - _TABLE_WIDTH - 8),
        text("Table", 14, 18, 12, FAINT_INK),
        *(_table_die(snapshot, die, symbol) for die, symbol in enumerate(snapshot.table)),
        _hand(snapshot),
        _bonuses(snapshot),
    ]
    return Piece("".join(parts), WIDTH, HEIGHT)


def _tray(part: str, x: float, width: float) -> str:
    return box(x, 1, width, HEIGHT - 2, 14, PAPER, stroke=EDGE, stroke_width=2, data_part=part)


def _table_die(snapshot: Snapshot, die: int, symbol: str | None) -> str:
    x, y = 14 + die * _DIE_PITCH, 24
    spent = symbol is not None and die in snapshot.spent
    number = text(f"{die + 1}{' spent' * spent}", x + _DIE / 2, 91, 9, FAINT_INK, "middle")
    if symbol is None:
        gap = box(x, y, _DIE, _DIE, 11, "none", stroke=EDGE, stroke_width=2, stroke_dasharray="5 5")
        return gap + number
    words = f"die {die + 1}: {face_caption(symbol)}{', spent' * spent}"
    drawn = face(snapshot.layout, symbol, x, y, _DIE, words, hit=True)
    glow = box(x - 5, y - 5, _DIE + 10, _DIE + 10, 15, GOLD) * (die == snapshot.joker_die)
    opacity = 0.35 if spent else 1
    return glow + tag("g", drawn, data_die=die, data_face=symbol, opacity=opacity) + number


def _hand(snapshot: Snapshot) -> str:
    rolled = [(die, symbol) for die, symbol in enumerate(snapshot.fountain_roll) if symbol]
    tokens = rolled or list(snapshot.hand)
    parts = [text("Fountain roll" if rolled else "Hand", _HAND_LEFT, 18, 12, FAINT_INK)]
    pitch = min(50, _HAND_ROOM / max(len(tokens), 1))
    for at, (die, symbol) in enumerate(tokens):
        words, size = f"{face_caption(symbol)} from die {die + 1}", 0.88 * pitch
        x = _HAND_LEFT + at * pitch
        parts.append(tag("g", face(snapshot.layout, symbol, x, 80 - size, size, words)))
        parts.append(text(str(die + 1), x + size / 2, 91, 9, FAINT_INK, "middle"))
    return "".join(parts)


def _bonuses(snapshot: Snapshot) -> str:
    """Draw the bonuses. The one being taken comes first, on gold."""
    bonuses = [snapshot.bonus] * bool(snapshot.bonus) + list(snapshot.waiting_bonuses)
    if not bonuses:
        return ""
    pitch = min(27, 110 / len(bonuses))
    left = WIDTH - 22 - pitch * (len(bonuses) - 1)
    parts = []
    for at, bonus in enumerate(map(str, bonuses)):
        now = at == 0 and snapshot.bonus is not None
        art = title(f"{prize_caption(bonus)}, {'being taken' if now else 'waiting'}")
        art += box(-60, -60, 120, 120, 60, GOLD, data_part="bonus") * now + prize_art(bonus)
        parts.append(place(art, left + at * pitch, 19, 23))
    return text("Bonus", left - 18, 23, 12, FAINT_INK, "end") + "".join(reversed(parts))
