"""Seeded, valid layouts of many shapes, as the dicts that their TOML files would give."""

import random
import tomllib
from importlib import resources
from itertools import pairwise
from typing import NamedTuple

COLORS = ("green", "blue", "pink", "purple")
BONUSES = ("green", "blue", "pink", "purple:1", "purple:2", "purple:3", "purple:4", "purple:5")


class Style(NamedTuple):
    cells: tuple[int, int]
    kinds: int
    half_kinds: tuple[int, int]
    bonus_share: float = 0.3
    joker_share: float = 0.17


STYLES = {
    "tiny": Style(cells=(15, 18), kinds=1, half_kinds=(1, 2)),
    "ordinary": Style(cells=(30, 55), kinds=3, half_kinds=(2, 4)),
    "64 cells": Style(cells=(64, 64), kinds=2, half_kinds=(1, 4)),
    "many kinds": Style(cells=(64, 64), kinds=20, half_kinds=(12, 32)),
    "many bonuses": Style(cells=(40, 64), kinds=2, half_kinds=(1, 3), bonus_share=0.9),
    "many jokers": Style(cells=(30, 64), kinds=3, half_kinds=(3, 6), joker_share=0.5),
    "no jokers": Style(cells=(20, 40), kinds=2, half_kinds=(1, 4), joker_share=0),
}


def shipped_layout(name):
    path = resources.files("jungle_env") / "layouts" / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


def generated_layout(seed):
    """Successive seeds go through every style, and every setting of the two switches."""
    rng = random.Random(seed)
    style_name, style = list(STYLES.items())[seed % len(STYLES)]

    def prizes(count):
        return [
            rng.choice(BONUSES if rng.random() < style.bonus_share else ("", "star"))
            for _ in range(count)
        ]

    def some_prizes(most):
        return prizes(rng.choice([most, most, rng.randint(0, most)]))

    # The smallest sheet has 12 fountain cells and one cell in each other category.
    spare = rng.randint(*style.cells) - 15
    extra = rng.choices(COLORS, weights=[3, 1, 2, 2], k=spare)
    rows = [
        {
            "butterfly": f"b{rng.randrange(style.kinds)}",
            "flowers": [f"f-{rng.randrange(style.kinds)}" for _ in range(length)],
            "between": some_prizes(length - 1),
        }
        for length in split(rng, 1 + extra.count("green"), longest=6)
    ]
    for row, next_row in pairwise(rows):
        if rng.random() < 0.7:
            row["below"] = some_prizes(min(len(row["flowers"]), len(next_row["flowers"])))
    taller = rng.choices(COLORS, k=extra.count("blue"))
    columns = {color: prizes(3 + taller.count(color)) for color in COLORS}
    matches = generated_matches(rng, rng.randint(*style.half_kinds))
    crates = [
        {"bunches": rng.choices([1, 1, 1, 2, 2, 3, 4, 5], k=length), "prize": prizes(1)[0]}
        for length in split(rng, 1 + extra.count("purple"), longest=4)
    ]
    return {
        "format": 1,
        "name": f"{style_name} {seed}",
        "dice": generated_dice(rng, rows, matches, style.joker_share),
        "rules": {"finish_round": seed % 2 == 0, "wild_fountain_jokers": seed % 4 < 2},
        "green": {"rows": rows},
        "blue": {"columns": columns, "row_prizes": some_prizes(min(map(len, columns.values())))},
        "pink": {"matches": matches, "coconuts": prizes(1 + extra.count("pink"))},
        "purple": {"crates": crates},
    }


def with_short_columns(seed):
    """A generated layout whose columns have 1 to 3 cells, and for an odd seed one coconut."""
    layout, rng = generated_layout(seed), random.Random(seed)
    blue = layout["blue"]
    for column in blue["columns"].values():
        del column[rng.choice([1, 1, 2, 3]) :]
    del blue["row_prizes"][min(map(len, blue["columns"].values())) :]
    if seed % 2:
        del layout["pink"]["coconuts"][1:]
    return layout


def split(rng, total, longest):
    lengths = []
    while sum(lengths) < total:
        lengths.append(rng.randint(1, min(longest, total - sum(lengths))))
    return lengths


def generated_matches(rng, half_kinds):
    # Shuffled, so that the order in `matches` differs from that of the alphabet.
    kinds = rng.sample([f"h_{number}" for number in range(half_kinds)], half_kinds)
    matches = []
    while kinds:
        first = kinds.pop()
        matches.append([first, kinds.pop() if kinds and rng.random() < 0.6 else first])
    return matches


def generated_dice(rng, rows, matches, joker_share):
    symbols = [
        [f"butterfly:{row['butterfly']}" for row in rows],
        [f"flower:{kind}" for row in rows for kind in row["flowers"]],
        [f"coconut:{kind}" for match in matches for kind in match],
        ["banana"],
        ["elephant"],
    ]
    dice = [
        [
            "joker" if rng.random() < joker_share else rng.choice(rng.choice(symbols))
            for _ in range(6)
        ]
        for _ in range(5)
    ]
    # A matching pair on two dice makes sure that the game can end.
    for faces, kind in zip(rng.sample(dice, 2), rng.choice(matches), strict=True):
        faces[rng.randrange(6)] = f"coconut:{kind}"
    return dice
