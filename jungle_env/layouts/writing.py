"""A layout as a TOML file, with the comments that someone needs to edit it."""

import json

from jungle_env.layout import COLORS, FORMAT, Layout

_INTRODUCTION = """\
# A layout for junglefeest: the faces of the dice, and the cells and prizes of the score sheet.
# It starts as a stand-in. If you own the game, replace the values with the printed ones.
# `jungle layout check` lists any faults, and `jungle layout show` draws what you have typed.
#
# A kind is a word of your choice, spelt the same on the dice and on the sheet.
# A prize is one of:
#   ""                        nothing
#   "star"                    a star
#   "green", "blue", "pink"   a bonus: one cross in that category
#   "purple:1" to "purple:5"  a bonus: that many bananas
# Leave out the four big stars. Every sheet has them."""

_DICE = """\
# One line for each of the 5 dice, with its 6 faces in any order. A face is one of:
#   "butterfly:<kind>", "flower:<kind>", "coconut:<kind>" (one half),
#   "banana", "elephant" or "joker"."""

_GREEN = """\
# Flowers: one [[green.rows]] for each row, from the top down.
#   butterfly  the kind of butterfly that the row needs
#   flowers    the kind of each flower, from left to right
#   between    the prize between flowers 1 and 2, then between 2 and 3, and so on
#   below      the prize between flower 1 and the one under it, then for flower 2, and so on
# `between` and `below` can stop after their last prize."""

_PURPLE = """\
# Bananas: one [[purple.crates]] for each crate.
#   bunches  the number of bananas in each bunch, from 1 to 5
#   prize    the prize for the full crate"""


def to_toml(layout: Layout) -> str:
    """Write a layout as text that `load_layout` reads back."""
    lines = [
        _INTRODUCTION,
        "",
        *_entries(format=FORMAT, name=layout.name),
        "",
        _DICE,
        "dice = [",
        *(f"  {_value(faces)}," for faces in layout.dice),
        "]",
        "",
        _GREEN,
    ]
    for row in layout.rows:
        lines += ["[[green.rows]]", *_entries(**vars(row)), ""]
    lines += [
        "[blue]",
        "# The fountain: the prize for each full row of four cells, from the bottom up.",
        *_entries(row_prizes=layout.row_prizes),
        "",
        "[blue.columns]",
        "# The prize of each cell in a column, from the bottom up. The big star takes the third",
        "# cell of all four columns, or the top cell of a shorter one.",
        *_entries(**dict(zip(COLORS, layout.columns, strict=True))),
        "",
        "[pink]",
        '# The pairs of halves that make a coconut: ["left", "right"], or ["dots", "dots"].',
        *_entries(matches=layout.matches),
        "# The prize of each coconut, in the order that they are crossed.",
        *_entries(coconuts=layout.coconuts),
        "",
        _PURPLE,
    ]
    for crate in layout.crates:
        lines += ["[[purple.crates]]", *_entries(**vars(crate)), ""]
    lines += [
        "[rules]",
        "# false: a big star for a player who is not active can end the game in mid-round.",
        *_entries(finish_round=layout.finish_round),
        "# false: a joker in the fountain roll counts for nothing, instead of for any colour.",
        *_entries(wild_fountain_jokers=layout.wild_fountain_jokers),
    ]
    return "\n".join(lines) + "\n"


def _entries(**values: object) -> list[str]:
    return [f"{key} = {_value(value)}" for key, value in values.items()]


def _value(value: object) -> str:
    # JSON and TOML spell these values alike, as long as no character becomes a surrogate pair.
    return json.dumps(value, ensure_ascii=False)
