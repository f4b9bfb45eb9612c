"""The four parts of a sheet. Each wraps to the width that it is given."""

from collections.abc import Iterator

from jungle_env.drawing import artwork
from jungle_env.drawing.marks import PRIZE_SIZE, Marks
from jungle_env.drawing.markup import Piece, box, flow, line, place, tag, title
from jungle_env.drawing.palette import DARK_GOLD, PALE_GOLD, SHADES, WHITE
from jungle_env.drawing.symbols import face_art, prize_art
from jungle_env.layout import COLORS, Layout, big_star_heights
from jungle_env.words.names import face_caption

_FLOWER, _FLOWER_PITCH, _BUTTERFLY = 38, 59, 43
_DROP, _DROP_PITCH = 31, 34
_COCONUT, _COCONUT_PITCH = 32, 34.5
_BUNCH, _BUNCH_PITCH = 33, 35
_WOOD, _DARK_WOOD = "#e2ad6b", "#a06e33"


def flowers_width(layout: Layout) -> float:
    """The width that the flowers need if no row is to wrap."""
    return _row_width(max(len(row.flowers) for row in layout.rows))


def flowers(marks: Marks, width: float) -> Piece:
    per_line = int((width - _BUTTERFLY) // _FLOWER_PITCH)
    per_line += flowers_width(marks.layout) <= width  # no stem sticks out at the end
    beds = []
    for rows in _linked_rows(marks.layout):
        longest = max(len(marks.layout.rows[number].flowers) for number in rows)
        for start in range(0, longest, per_line):
            beds.append(_bed(marks, rows, range(start, min(start + per_line, longest))))
    # Beds of one width line up in columns.
    widest = max(bed.width for bed in beds)
    return flow([bed._replace(width=widest) for bed in beds], width, 14, 9)


def _row_width(count: int) -> float:
    return _BUTTERFLY + (count - 1) * _FLOWER_PITCH + _FLOWER


def _linked_rows(layout: Layout) -> Iterator[range]:
    """Yield the runs of rows that must stay above each other, because prizes lie between them."""
    first = 0
    for number, row in enumerate(layout.rows):
        if not any(row.below):
            yield range(first, number + 1)
            first = number + 1


def _bed(marks: Marks, rows: range, positions: range) -> Piece:
    art, stem = face_art(marks.layout), SHADES["green"].bright
    stems, cells, prizes = [], [], []
    y = _FLOWER / 2 - _FLOWER_PITCH
    runs_on = any(len(marks.layout.rows[number].flowers) > positions.stop for number in rows)
    width = _row_width(len(positions)) + (_FLOWER_PITCH - _FLOWER) * runs_on
    for number in rows:
        row = marks.layout.rows[number]
        if positions.start >= len(row.flowers):
            continue
        y += _FLOWER_PITCH
        butterfly = f"butterfly:{row.butterfly}"
        if positions.start == 0:
            cells.append(place(title(face_caption(butterfly)) + art[butterfly], 19, y, 38))
        else:  # the row goes on from above, so its stem does too
            stems.append(line(f"M2 {y:g}H{_BUTTERFLY}", stem, 4))
            cells.append(place(title(face_caption(butterfly)) + art[butterfly], 22, y, 26))
        for at in positions[: len(row.flowers) - positions.start]:
            x = _BUTTERFLY + _FLOWER / 2 + (at - positions.start) * _FLOWER_PITCH
            name, symbol = f"flower:{number}:{at}", f"flower:{row.flowers[at]}"
            cells.append(marks.cell(name, art[symbol], x, y, _FLOWER, "green"))
            if at + 1 < len(row.flowers):
                reach = _FLOWER_PITCH - _FLOWER / 2
                stems.append(line(f"M{x:g} {y:g}h{reach:g}", stem, 4))
            if at < len(row.between):
                pair = name, f"flower:{number}:{at + 1}"
                prizes.append(marks.prize(row.between[at], pair, x + _FLOWER_PITCH / 2, y))
            if at < len(row.below) and row.below[at]:
                pair = name, f"flower:{number + 1}:{at}"
                stems.append(line(f"M{x:g} {y:g}v{_FLOWER_PITCH}", stem, 4))
                prizes.append(marks.prize(row.below[at], pair, x, y + _FLOWER_PITCH / 2))
    return Piece("".join(stems + cells + prizes), width, y + _FLOWER / 2)


def fountain_shows_big_star(layout: Layout) -> bool:
    """Whether one row wins the big star, and has room at its end to show it."""
    row = _big_star_row(layout)
    return row is not None and not any(layout.row_prizes[row : row + 1])


def _big_star_row(layout: Layout) -> int | None:
    """Find the row that wins the big star, or None if its cells are in different rows."""
    heights = big_star_heights(layout)
    return heights[0] - 1 if len(set(heights)) == 1 else None


def fountain(marks: Marks) -> Piece:
    layout, water = marks.layout, SHADES["blue"]
    floor = max(map(len, layout.columns)) * _DROP_PITCH
    span = len(COLORS) * _DROP_PITCH
    parts, big_star_row = [], _big_star_row(layout)
    if big_star_row is None:
        for index, height in enumerate(big_star_heights(layout)):
            x, y = index * _DROP_PITCH - 1.5, floor - height * _DROP_PITCH - 1.5
            parts.append(box(x, y, 37, 37, 10, PALE_GOLD, stroke=DARK_GOLD))
    for height in range(min(map(len, layout.columns))):
        y = floor - (height + 0.5) * _DROP_PITCH
        reward = layout.row_prizes[height] if height < len(layout.row_prizes) else ""
        if height == big_star_row:
            parts.append(box(-1, y - 17.5, span + 33, 35, 10, PALE_GOLD, stroke=DARK_GOLD))
            parts.append(marks.big_star("blue", span + 16, y) * fountain_shows_big_star(layout))
        if reward:
            parts.append(line(f"M17 {y:g}H{span + 16}", water.bright, 4))
            row = [f"fountain:{color}:{height}" for color in COLORS]
            parts.append(marks.prize(reward, row, span + 16, y))
    parts.append(box(-1, floor + 2, span + 2, 26, 11, water.dark))
    for index, (color, column) in enumerate(zip(COLORS, layout.columns, strict=True)):
        x, shades = (index + 0.5) * _DROP_PITCH, SHADES[color]
        label = box(-66, -48, 132, 96, 40, shades.bright, stroke=WHITE, stroke_width=6)
        label += place(artwork.emblem(color, WHITE), 0, 0, 80)
        parts.append(place(title(f"{color} column") + label, x, floor + 15, 21))
        for height, reward in enumerate(column):
            name, y = f"fountain:{color}:{height}", floor - (height + 0.5) * _DROP_PITCH
            art = box(-50, -50, 100, 100, 22, shades.pale)
            if reward:
                art += place(prize_art(reward), 0, 0, 82)
            else:
                art += place(artwork.emblem("blue", shades.bright), 0, 0, 52, opacity=0.45)
            parts.append(marks.cell(name, art, x, y, _DROP, color))
            if reward == "star" and marks.has(name):
                parts.append(marks.prize(reward, [name], x + 8, y - 8, 16))
    parts.append(place(artwork.elephant(), span + 17, floor + 15, 30))
    return Piece("".join(parts), span + 32, floor + 28)


def coconuts(marks: Marks, width: float) -> Piece:
    rewards, per_line = marks.layout.coconuts, int(width // _COCONUT_PITCH)
    vine, parts, top = SHADES["pink"].bright, [], 0.0
    for start in range(0, len(rewards), per_line):
        y, shown = top + _COCONUT / 2, rewards[start : start + per_line]
        parts.append(line(f"M17 {y:g}h{(len(shown) - 1) * _COCONUT_PITCH:g}", vine, 4))
        for at, reward in enumerate(shown, start):
            x, name = (at - start + 0.5) * _COCONUT_PITCH, f"coconut:{at}"
            if reward:
                parts.append(line(f"M{x:g} {y:g}v24", vine, 3))
            parts.append(marks.cell(name, artwork.coconut(), x, y, _COCONUT, "pink"))
            parts.append(marks.prize(reward, [name], x, y + 29))
        top += _COCONUT + (PRIZE_SIZE + 2) * any(shown) + 6
    return Piece("".join(parts), min(len(rewards), per_line) * _COCONUT_PITCH, top - 6)


def bananas(marks: Marks, width: float) -> Piece:
    per_line = int((width - 6) // _BUNCH_PITCH)
    crates = [_crate(marks, number, per_line) for number in range(len(marks.layout.crates))]
    one_row = sum(crate.width + 8 for crate in crates) - 7
    # Slightly smaller crates look better than a straggler on a row of its own.
    if width < one_row < 1.2 * width:
        return flow(crates, one_row, 8, 6).scaled(width / one_row)
    return flow(crates, width, 8, 6)


def _crate(marks: Marks, number: int, per_line: int) -> Piece:
    crate = marks.layout.crates[number]
    names = [f"banana:{number}:{at}" for at in range(len(crate.bunches))]
    width = min(len(names), per_line) * _BUNCH_PITCH + 6
    bottom = ((len(names) - 1) // per_line + 1) * _BUNCH_PITCH + 3
    parts = [
        box(0, 0, width, bottom + 24, 7, _WOOD, stroke=_DARK_WOOD, stroke_width=1.5),
        line(f"M1 {bottom + 12}H{width - 1}", _DARK_WOOD, 1, opacity=0.6),
        line(
            "".join(f"M{x} {bottom + y}h.1" for x in (6, width - 6) for y in (6, 18)),
            _DARK_WOOD,
            2.5,
        ),
    ]
    for at, (name, size) in enumerate(zip(names, crate.bunches, strict=True)):
        row, column = divmod(at, per_line)
        x, y = 3 + (column + 0.5) * _BUNCH_PITCH, 3 + (row + 0.5) * _BUNCH_PITCH
        parts.append(marks.cell(name, _bunch(size), x, y, _BUNCH, "purple"))
    parts.append(marks.prize(crate.prize, names, width / 2, bottom + 11.5, 21))
    return Piece("".join(parts), width, bottom + 24)


def _bunch(size: int) -> str:
    """Bananas fanned out from one stalk."""
    if size == 1:
        return place(artwork.banana(), 0, 0, 92)
    step = min(26, 66 / (size - 1))
    fan = (
        tag("g", artwork.banana(), transform=f"rotate({(n - (size - 1) / 2) * -step:g} 27 -38)")
        for n in reversed(range(size))
    )
    return place("".join(fan), -3, -9, 72) + artwork.badge(size)
