"""The summary that `jungle layout check` prints for a valid layout."""

from collections import Counter
from collections.abc import Iterable

from jungle_env import Game, Layout
from jungle_env.layout import BONUSES, COLORS
from jungle_env.layouts.checks import find_obstacles

PUBLISHED_COUNTS = {"flowers": 12, "banana crates": 5, "coconuts": 13}
PUBLISHED_ROW_PRIZES = ("star", "star")


def summary(layout: Layout) -> list[str]:
    game, cells = Game(layout=layout), layout.cells_by_color
    bonuses = [prize.reward for prize in layout.prizes if prize.reward != "star"]
    facts = {
        "name": layout.name,
        "fingerprint": layout.fingerprint,
        "faces": _tallied(sorted(face.partition(":")[0] for die in layout.dice for face in die)),
        "cells": ", ".join(f"{len(cells[color])} {color}" for color in COLORS),
        "stars": f"{layout.most_stars} on a full sheet, the {len(COLORS)} big ones included",
        "bonuses": _tallied(sorted(bonuses, key=BONUSES.index)) or "none",
        "network": f"{len(game.observation_names)} inputs, {len(game.action_names)} actions",
    }
    differences = _differences(layout)
    notes = [*differences, *_likely_mistakes(layout)]
    verdict = [] if differences else ["It fits every published count."]
    return [
        *(f"{label:<12} {fact}" for label, fact in facts.items()),
        *verdict,
        *(f"note: {note}" for note in notes),
    ]


def _tallied(names: Iterable[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in Counter(names).items())


def _differences(layout: Layout) -> list[str]:
    counts = len(layout.cells_by_color["green"]), len(layout.crates), len(layout.coconuts)
    found = [
        f"{things}: {count} here, {published} in the published game"
        for (things, published), count in zip(PUBLISHED_COUNTS.items(), counts, strict=True)
        if count != published
    ]
    if layout.row_prizes[: len(PUBLISHED_ROW_PRIZES)] != PUBLISHED_ROW_PRIZES:
        found.append("in the published game, the fountain's two bottom rows each earn a star")
    return found


def _likely_mistakes(layout: Layout) -> list[str]:
    """List oddities that a variant may intend, but a copy of the printed game would not have."""
    needed = [
        *(f"butterfly:{row.butterfly}" for row in layout.rows),
        *(f"flower:{kind}" for row in layout.rows for kind in row.flowers),
        *(f"coconut:{half}" for match in layout.matches for half in match),
        "banana",
        "elephant",
    ]
    shown = {face for die in layout.dice for face in die}
    return [
        *(f"no die has the face {face}" for face in dict.fromkeys(needed) if face not in shown),
        *(
            f"the dice cannot complete {color} without bonuses: {why}"
            for color, why in find_obstacles(layout).items()
        ),
    ]
