"""The one score sheet in text. It shows every prize, and the action that crosses each cell."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from jungle_env.layout import COLOR_OF_FAMILY, COLORS, Layout, big_star_heights
from jungle_env.snapshot.data import Snapshot
from jungle_env.words.names import CATEGORIES, pairs_in_words

WIDTH = 100
_LABEL = 17

Line = tuple[str, list[str]]


def sheet_lines(snapshot: Snapshot, seat: int) -> list[str]:
    """Write a player's sheet, indented to stand under their name. `legend_lines` explains it."""
    layout, crossed = snapshot.layout, set(snapshot.sheets[seat])
    categories = {"green": _flowers, "blue": _fountain, "pink": _coconuts, "purple": _bananas}
    lines = []
    for color, category in categories.items():
        needed = layout.big_star_cells[color]
        if color == "blue":  # The cells below those of the big star come first.
            heights = zip(COLORS, big_star_heights(layout), strict=True)
            needed = tuple(f"fountain:{name}:{at}" for name, top in heights for at in range(top))
        missing = len(set(needed) - crossed)
        big_star = f"{missing} more for the big star" if missing else "big star won"
        lines.append(f"  {CATEGORIES[color]} ({color}): {big_star}")
        for label, parts in category(layout, crossed):
            lines += _wrapped(f"    {label:<{_LABEL}}", parts)
    return lines


def legend_lines(layout: Layout, pairs: str | None = None) -> list[str]:
    """Explain how to read a sheet. `pairs` replaces the words for a coconut's halves."""
    colors = ", ".join(f"{symbol} {color}" for symbol, color in COLOR_OF_FAMILY.items())
    pairs = pairs or pairs_in_words(layout)
    jokers = "count for every colour" if layout.wild_fountain_jokers else "count for none"
    heights = big_star_heights(layout)
    shorter = " (or the last of a shorter one)" if min(heights) < max(heights) else ""
    goal = f"cell {max(heights)} of all four columns{shorter}"
    legend = f"""
        [x] is crossed. An open cell, or else its line, bears the name of the action that crosses
        it. * is a star, and (pink) a bonus: a free cross in that colour, or with (purple:2), of
        bunches of up to 2 bananas in all. A prize is won by the cell before it, by the two flowers
        around it, or by its whole crate. A big star counts as a star and ends the game. The
        fountain's is for {goal}, and the others are for a full
        category. The symbols have colours: {colors}. A flower takes a flower of its kind, and its
        row's butterfly, which can serve several. A coconut takes {pairs}. Elephants
        are rolled again, and one column gets a cross for each that shows its colour; jokers
        {jokers}. Columns and coconuts fill from the left.
    """
    return _wrapped("key:", legend.split())


def _flowers(layout: Layout, crossed: set[str]) -> Iterator[Line]:
    has_kinds = len({kind for row in layout.rows for kind in row.flowers}) > 1
    for number, row in enumerate(layout.rows):
        cells = [f"flower:{number}:{at}" for at in range(len(row.flowers))]
        boxes = [
            _box(cell in crossed, f"{cell} {kind}" if has_kinds else cell)
            + prize_mark(between, " ")
            for cell, kind, between in zip_longest(cells, row.flowers, row.between, fillvalue="")
        ]
        yield f"row {number + 1} {row.butterfly}", boxes
        if any(row.below):
            yield "  with next row", _numbered("flower", row.below)


def _fountain(layout: Layout, crossed: set[str]) -> Iterator[Line]:
    for color, column in zip(COLORS, layout.columns, strict=True):
        yield _filled_in_order(f"fountain:{color}", column, crossed)
    if any(layout.row_prizes):
        yield "  in all four", _numbered("cell", layout.row_prizes)


def _coconuts(layout: Layout, crossed: set[str]) -> Iterator[Line]:
    yield _filled_in_order("coconut", layout.coconuts, crossed)


def _bananas(layout: Layout, crossed: set[str]) -> Iterator[Line]:
    for number, crate in enumerate(layout.crates):
        sizes = {f"banana:{number}:{at}": size for at, size in enumerate(crate.bunches)}
        boxes = [_box(cell in crossed, f"{cell} takes {size}") for cell, size in sizes.items()]
        yield f"crate {number + 1}", [*boxes, prize_mark(crate.prize)]


def _filled_in_order(action: str, prizes: Sequence[str], crossed: set[str]) -> Line:
    boxes = [
        _box(f"{action}:{at}" in crossed, " ") + prize_mark(won) for at, won in enumerate(prizes)
    ]
    return action, boxes


def _box(is_crossed: bool, open_mark: str) -> str:
    return "[x]" if is_crossed else f"[{open_mark}]"


def prize_mark(reward: str, gap: str = "") -> str:
    return reward and gap + ("*" if reward == "star" else f"({reward})")


def _numbered(thing: str, prizes: Sequence[str]) -> list[str]:
    return [f"{thing} {at}: {prize_mark(prize)} " for at, prize in enumerate(prizes, 1) if prize]


def _wrapped(label: str, parts: list[str]) -> list[str]:
    """Wrap the parts after the label on as many lines as they need. A part is never split."""
    lines = [label]
    for part in parts:
        if len(lines[-1]) > len(label) and len(lines[-1]) + len(part) >= WIDTH:
            lines.append(" " * len(label))
        lines[-1] += f" {part}"
    return [line.rstrip() for line in lines if line.strip()]
