"""A score sheet in plain text, prizes included."""

from itertools import zip_longest

from jungle_env import State
from jungle_env.layout import COLORS

LEGEND = "[x] crossed   * star   (pink) bonus   [2] bunch of 2 bananas"

_COCONUTS_ON_LINE = 7


def sheet_lines(state: State, seat: int) -> list[str]:
    layout, crossed = state.game.layout, set(state.sheet(seat))

    def boxes(line: str, prizes: tuple[str, ...], marks: list[str]) -> list[str]:
        """Each cell of a line, and after it its prize."""
        return [
            f"[{'x' if f'{line}:{at}' in crossed else mark}]{_prize(prize)}"
            for at, (mark, prize) in enumerate(zip_longest(marks, prizes, fillvalue=""))
        ]

    lines: list[tuple[str, list[str]]] = []
    has_kinds = len({kind for row in layout.rows for kind in row.flowers}) > 1
    for number, row in enumerate(layout.rows):
        kinds = [kind if has_kinds else " " for kind in row.flowers]
        lines.append(
            (f"row {number + 1} {row.butterfly}", boxes(f"flower:{number}", row.between, kinds))
        )
        if any(row.below):
            lines.append(("  with next row", _numbered("flower", row.below)))
    for color, column in zip(COLORS, layout.columns, strict=True):
        lines.append((f"{color} column", boxes(f"fountain:{color}", column, [" "] * len(column))))
    if any(layout.row_prizes):
        lines.append(("  in all four", _numbered("cell", layout.row_prizes)))
    coconuts = boxes("coconut", layout.coconuts, [" "] * len(layout.coconuts))
    for start in range(0, len(coconuts), _COCONUTS_ON_LINE):
        lines.append(("" if start else "coconuts", coconuts[start : start + _COCONUTS_ON_LINE]))
    crates = [
        "".join(boxes(f"banana:{number}", (), [str(size) for size in crate.bunches]))
        + _prize(crate.prize)
        for number, crate in enumerate(layout.crates)
    ]
    lines.append(("crates", [f"{crate} " for crate in crates]))
    return [f"  {label:<15} {' '.join(parts)}".rstrip() for label, parts in lines]


def _prize(reward: str) -> str:
    return {"": "", "star": "*"}.get(reward, f"({reward})")


def _numbered(thing: str, prizes: tuple[str, ...]) -> list[str]:
    return [f"{thing} {at}: {_prize(prize)} " for at, prize in enumerate(prizes, 1) if prize]
