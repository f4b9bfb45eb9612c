"""Which picture stands for each face and prize of a layout."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from jungle_env.drawing import artwork
from jungle_env.drawing.markup import circle, place, text
from jungle_env.drawing.palette import COLOR_WORDS, SHADES, WHITE
from jungle_env.layout import Layout

_BUTTERFLY_COLORS = ("orange", "blue", "yellow", "pink", "turquoise", "red", "purple")
_FLOWER_COLORS = ("pink", "orange", "violet", "white", "red", "cyan", "yellow")


@lru_cache(maxsize=32)
def face_art(layout: Layout) -> dict[str, str]:
    """Map every symbol that a die or a joker can show to its picture."""
    art = {"banana": artwork.banana(), "elephant": artwork.elephant(), "joker": artwork.joker()}
    butterflies = (row.butterfly for row in layout.rows)
    flowers = (kind for row in layout.rows for kind in row.flowers)
    for name, draw, kinds, forms, colors in (
        ("butterfly", artwork.butterfly, butterflies, len(artwork.WINGS), _BUTTERFLY_COLORS),
        ("flower", artwork.flower, flowers, len(artwork.PETALS), _FLOWER_COLORS),
    ):
        painted = _painted(kinds, colors)
        for index, (kind, color) in enumerate(painted.items()):
            number = artwork.badge(index + 1) if len(painted) > forms else ""
            art[f"{name}:{kind}"] = draw(index % forms, color) + number
    return art | _halves(layout.matches)


def prize_art(reward: str, won: bool = False) -> str:
    """Draw a star, which lights up when it is won, or a bonus as a disc with its emblem."""
    if reward == "star":
        return artwork.star(won)
    color, _, bananas = reward.partition(":")
    disc = circle(0, 0, 46, SHADES[color].bright, stroke=SHADES[color].dark, stroke_width=5)
    emblem = artwork.emblem(color, WHITE)
    if bananas:
        return disc + place(emblem, 17, 7, 46) + text(bananas, -18, 18, 56, WHITE, "middle")
    return disc + place(emblem, 0, 0, 70)


def _word_in(kind: str, words: Iterable[str]) -> str | None:
    return next((word for word in re.split("[-_]", kind) if word in words), None)


def _painted(kinds: Iterable[str], colors: Sequence[str]) -> dict[str, str]:
    """Give each kind a colour: the one that it names, or else one of those that remain."""
    named = {kind: _word_in(kind, COLOR_WORDS) for kind in kinds}
    free = [color for color in colors if color not in named.values()] or colors
    return {
        kind: COLOR_WORDS[word or free[index % len(free)]]
        for index, (kind, word) in enumerate(named.items())
    }


def _halves(matches: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Draw the halves. Matching ones share a pattern and face each other, or up if alike."""
    named = [_word_in(first, artwork.SHELL_PATTERNS) for first, _ in matches]
    free = [name for name in artwork.SHELL_PATTERNS if name not in named] or ["plain"]
    patterns = [
        word or free[named[:index].count(None) % len(free)] for index, word in enumerate(named)
    ]
    art = {}
    for index, (match, pattern) in enumerate(zip(matches, patterns, strict=True)):
        number = artwork.badge(index + 1) if len(set(patterns)) < len(matches) else ""
        left, right = left_and_right(match)
        for kind, degrees in ((left, 0),) if left == right else ((left, 75), (right, -75)):
            color = _word_in(kind, COLOR_WORDS)
            half = artwork.coconut_half(pattern, color and COLOR_WORDS[color])
            art[f"coconut:{kind}"] = artwork.turned(half, degrees) + number
    return art


def left_and_right(match: tuple[str, str]) -> tuple[str, str]:
    first, second = match
    swapped = _word_in(first, ["right"]) or _word_in(second, ["left"])
    return (second, first) if swapped else match
