"""The checks that compare one part of a layout with another.

The layout may have gaps where its reader found a fault. A check keeps quiet about what a gap
hides, so that one mistake is reported once.
"""

from collections.abc import Iterator
from itertools import permutations

from jungle_env.errors import suggest
from jungle_env.kernels.schema import FIRST_FLOWER_ACTION
from jungle_env.layout import (
    COLORS,
    DICE,
    FACES,
    MAX_CELLS,
    MAX_HALF_KINDS,
    Layout,
    symbol_color,
)
from jungle_env.layouts.reading import UNREADABLE

# Each flower and bunch has an action, and all crossing actions must fit one 64-bit word.
_MAX_OWN_ACTIONS = MAX_CELLS - FIRST_FLOWER_ACTION


def find_faults(layout: Layout) -> Iterator[str]:
    """Yield each fault of a layout, as `key: reason`."""
    yield from _size_faults(layout)
    yield from _match_faults(layout)
    yield from _kind_faults(layout)
    yield from _prize_faults(layout)
    yield from _ending_faults(layout)


def find_obstacles(layout: Layout) -> dict[str, str]:
    """Map each colour that the dice cannot complete without bonuses to the reason."""
    finders = _green_obstacle, _blue_obstacle, _pink_obstacle, _purple_obstacle
    return {
        color: why for color, find in zip(COLORS, finders, strict=True) if (why := find(layout))
    }


def _size_faults(layout: Layout) -> Iterator[str]:
    if len(layout.cells) > MAX_CELLS:
        counts = ", ".join(f"{len(layout.cells_by_color[color])} {color}" for color in COLORS)
        yield f"sheet: has {len(layout.cells)} cells ({counts}), and the limit is {MAX_CELLS}"
    elif (
        own := sum(len(layout.cells_by_color[c]) for c in ("green", "purple"))
    ) > _MAX_OWN_ACTIONS:
        yield f"sheet: has {own} flowers and bunches, and the limit is {_MAX_OWN_ACTIONS}"
    halves = {half for match in layout.matches for half in match} - {UNREADABLE}
    if len(halves) > MAX_HALF_KINDS:
        yield f"pink.matches: has {len(halves)} half kinds, and the limit is {MAX_HALF_KINDS}"


def _match_faults(layout: Layout) -> Iterator[str]:
    first_entry: dict[str, int] = {}
    for entry, match in enumerate(layout.matches):
        for half in dict.fromkeys(match):
            if half != UNREADABLE and first_entry.setdefault(half, entry) != entry:
                yield (
                    f"pink.matches[{entry}]: {half!r} is already in "
                    f"pink.matches[{first_entry[half]}]; a half kind belongs to exactly one entry"
                )


def _kind_faults(layout: Layout) -> Iterator[str]:
    flowers = [kind for row in layout.rows for kind in row.flowers or [UNREADABLE]]
    known = {
        "butterfly": ([row.butterfly for row in layout.rows], "green.rows"),
        "flower": (flowers, "green.rows"),
        "coconut": ([half for match in layout.matches for half in match], "pink.matches"),
    }
    for die, faces in enumerate(layout.dice[:DICE]):
        for index, face in enumerate(faces[:FACES]):
            symbol, _, kind = face.partition(":")
            if not kind:
                continue
            kinds, place = known[symbol]
            if kinds and UNREADABLE not in kinds and kind not in kinds:
                hint = suggest(kind, dict.fromkeys(kinds[:MAX_CELLS]))
                yield f"dice[{die}][{index}]: {place} has no {symbol} kind {kind!r}; {hint}"


def _prize_faults(layout: Layout) -> Iterator[str]:
    for number, row in enumerate(layout.rows):
        if not row.flowers:
            continue
        key = f"green.rows[{number}]"
        for at in _prizes_from(len(row.flowers) - 1, row.between):
            yield f"{key}.between[{at}]: needs flower {at + 1}, {_ends(row.flowers, 'the row')}"
        if number + 1 == len(layout.rows):
            for at in _prizes_from(0, row.below):
                yield f"{key}.below[{at}]: needs a next row, but this row is the last"
        elif next_flowers := layout.rows[number + 1].flowers:
            shorter = min(row.flowers, next_flowers, key=len)
            which = "the row" if shorter is row.flowers else "the next row"
            for at in _prizes_from(len(shorter), row.below):
                yield f"{key}.below[{at}]: needs flower {at}, {_ends(shorter, which)}"
    if lowest := min(layout.columns, key=len):
        which = f"the {COLORS[layout.columns.index(lowest)]} column"
        for at in _prizes_from(len(lowest), layout.row_prizes):
            yield f"blue.row_prizes[{at}]: needs cell {at} of each column, {_ends(lowest, which)}"


def _prizes_from(start: int, prizes: tuple[str, ...]) -> list[int]:
    return [at for at in range(start, len(prizes)) if prizes[at]]


def _ends(cells: tuple[str, ...], which: str) -> str:
    return f"but {which} ends at {len(cells) - 1} (counting from 0)"


def _ending_faults(layout: Layout) -> Iterator[str]:
    shape = [len(faces) for faces in layout.dice]
    if shape != [FACES] * DICE or any(UNREADABLE in faces for faces in layout.dice):
        return
    if len(obstacles := find_obstacles(layout)) == len(COLORS):
        reasons = "; ".join(f"{color}: {why}" for color, why in obstacles.items())
        yield f"dice: cannot complete any category without bonuses ({reasons})"


def _green_obstacle(layout: Layout) -> str | None:
    for row in layout.rows:
        for flower in row.flowers:
            needed = f"butterfly:{row.butterfly}", f"flower:{flower}"
            if UNREADABLE not in (row.butterfly, flower) and not _two_dice_show(layout, *needed):
                return f"no two dice show {needed[0]} and {needed[1]}"
    return None


def _blue_obstacle(layout: Layout) -> str | None:
    rolled = [face for faces in _dice_that_show(layout, "elephant") for face in faces]
    if not rolled:
        return "no die shows an elephant"
    if layout.wild_fountain_jokers and "joker" in rolled:
        return None
    shown = {symbol_color(face) for face in rolled}
    missing = [color for color in COLORS if color not in shown]
    return f"no die of the fountain roll shows {missing[0]}" if missing else None


def _pink_obstacle(layout: Layout) -> str | None:
    # One joker is both halves of a coconut.
    if not layout.matches or _dice_that_show(layout, "joker"):
        return None
    for match in layout.matches:
        if UNREADABLE in match or _two_dice_show(layout, *(f"coconut:{half}" for half in match)):
            return None
    return "no two dice show matching halves"


def _purple_obstacle(layout: Layout) -> str | None:
    largest = max((bunch for crate in layout.crates for bunch in crate.bunches), default=0)
    if largest > len(_dice_that_show(layout, "banana")):
        return f"too few dice show a banana for a bunch of {largest}"
    return None


def _can_show(faces: tuple[str, ...], face: str) -> bool:
    return face in faces or "joker" in faces


def _dice_that_show(layout: Layout, face: str) -> list[tuple[str, ...]]:
    return [faces for faces in layout.dice if _can_show(faces, face)]


def _two_dice_show(layout: Layout, first: str, second: str) -> bool:
    pairs = permutations(layout.dice, 2)
    return any(_can_show(one, first) and _can_show(other, second) for one, other in pairs)
