"""Which layouts are accepted, and what is said about the others."""

import random
import tomllib
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generated_layouts import generated_layout
from jungle_env import LayoutError, load_layout
from jungle_env.layouts.loading import layout_from_dict
from referee import COLORS, Sheet, color_of

SAMPLE = (Path(__file__).parents[1] / "data" / "layout-v1.toml").read_text(encoding="utf-8")
REMOVED = object()


def edited(changes):
    """The sample, with new values at keys such as "green.rows.0.between"."""
    document = tomllib.loads(SAMPLE)
    for key, value in changes.items():
        *path, last = (int(part) if part.isdigit() else part for part in key.split("."))
        holder = document
        for part in path:
            holder = holder[part]
        if value is REMOVED:
            del holder[last]
        else:
            holder[last] = value
    return document


def faults_of(document):
    try:
        layout_from_dict(document, "test")
    except LayoutError as error:
        return error.faults
    return ()


def keys_in(value, prefix=""):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield f"{prefix}{key}"
            yield from keys_in(value[key], f"{prefix}{key}.")


def half_kinds(count):
    extra = [[f"h{number}"] * 2 for number in range(count - 3)]
    return [["left", "right"], ["whole", "whole"], *extra]


@pytest.mark.parametrize(
    ("key", "value", "fault"),
    [
        ("format", REMOVED, "format: is missing"),
        ("format", 2, "format: 2 is newer than format 1"),
        ("format", True, "format: must be 1, not true"),
        ("name", " ", "name: must be text of 1 to 100 characters"),
        ("name", "n" * 101, "name: must be text of 1 to 100 characters"),
        ("name", "a\x1b[2Jb", r"name: 'a\x1b[2Jb' has a control character"),
        ("Name", "other", "name: is given twice"),
        ("pink", REMOVED, "pink: is missing"),
        ("green", [], "green: must be a table, not a list"),
        ("rules.finish_rond", True, "rules.finish_rond: unknown key; did you mean 'finish_round'?"),
        ("rules.\x1b", True, r"rules.'\x1b': unknown key"),
        ("rules.finish_round", "no", "rules.finish_round: must be true or false"),
        ("dice.4", REMOVED, "dice: must have 5 entries, not 4"),
        ("dice.1.5", REMOVED, "dice[1]: must have 6 entries, not 5"),
        ("dice.0.3", "bananna", "dice[0][3]: unknown face 'bananna'; did you mean 'banana'?"),
        ("dice.0.1", "flwer:lily", "dice[0][1]: unknown face 'flwer:lily'; did you mean 'flower:l"),
        ("dice.0.3", "banana:big", "dice[0][3]: unknown face"),
        ("dice.0.1", "flower", "dice[0][1]: 'flower' needs a kind"),
        ("dice.0.1", "flower:a+b", "dice[0][1]: must be a kind"),
        ("dice.0.1", "flower:lilly", "dice[0][1]: green.rows has no flower kind 'lilly'; did you"),
        ("dice.0.0", "butterfly:lily", "dice[0][0]: green.rows has no butterfly kind 'lily'"),
        ("dice.0.2", "coconut:top", "dice[0][2]: pink.matches has no coconut kind 'top'"),
        ("green.rows", [], "green.rows: must not be empty"),
        ("green.rows.1.flowers", [], "green.rows[1].flowers: must not be empty"),
        ("green.rows.1.butterfly", "sky blue", "green.rows[1].butterfly: must be a kind"),
        ("green.rows.1.flowers.0", "r" * 41, "green.rows[1].flowers[0]: must be a kind of 1 to 40"),
        ("green.rows.1.between", ["", "star"], "green.rows[1].between[1]: needs flower 2"),
        ("green.rows.0.below", ["", "", "star"], "green.rows[0].below[2]: needs flower 2"),
        ("green.rows.1.below", ["star"], "green.rows[1].below[0]: needs a next row"),
        ("blue.columns.pink", [], "blue.columns.pink: must not be empty"),
        ("blue.columns.pink", REMOVED, "blue.columns.pink: is missing"),
        ("blue.row_prizes", ["", "", "", "star"], "blue.row_prizes[3]: needs cell 3"),
        ("pink.matches", [], "pink.matches: must not be empty"),
        ("pink.matches.1", ["whole"], "pink.matches[1]: must have 2 entries"),
        ("pink.matches.1", ["whole", "left"], "pink.matches[1]: 'left' is already in"),
        ("pink.matches", half_kinds(33), "pink.matches: has 33 half kinds, and the limit is 32"),
        ("pink.coconuts", [], "pink.coconuts: must not be empty"),
        ("pink.coconuts", [""] * 44, "sheet: has 65 cells"),
        ("pink.coconuts.0", "stra", "pink.coconuts[0]: unknown prize 'stra'; did you mean 'star'?"),
        ("pink.coconuts.0", "purple:6", "pink.coconuts[0]: must be 'purple:<n>' with n from 1"),
        ("pink.coconuts.0", None, "pink.coconuts[0]: must be a prize in quotes"),
        ("purple.crates", [], "purple.crates: must not be empty"),
        ("purple.crates.0.bunches", [], "purple.crates[0].bunches: must not be empty"),
        *[
            ("purple.crates.0.bunches.1", size, "purple.crates[0].bunches[1]: must be a whole")
            for size in (0, 6, 1.5, True, "2")
        ],
    ],
)
def test_one_mistake_is_one_fault_with_its_key_and_reason(key, value, fault):
    (found,) = faults_of(edited({key: value}))
    assert found.startswith(fault)


@pytest.mark.parametrize(
    "changes",
    [
        {"rules": REMOVED},
        {"green.rows.0.between": [], "blue.row_prizes": []},
        {"green.rows.0.between": REMOVED, "purple.crates.0.prize": REMOVED},
        {"green.rows.1.below": ["", ""], "green.rows.1.between": ["star", "", ""]},
        {"green.rows.0.flowers.2": "on-no_die-1"},
        {"green.rows.0.flowers.2": "œillet", "green.rows.0.flowers.1": "कमल"},
        {"pink.coconuts": [""] * 43},
        {"pink.matches": half_kinds(32)},
        {"dice": [["joker"] * 6] * 5},
    ],
)
def test_an_unusual_layout_within_the_rules_is_accepted(changes):
    assert faults_of(edited(changes)) == ()


def test_every_fault_is_listed_at_once_with_its_source():
    changes = {"name": 3, "dice.2.0": "flower:tulip", "green.rows.1.below": ["star"], "extra": 1}
    with pytest.raises(LayoutError) as refusal:
        layout_from_dict(edited(changes), "mine.toml")
    assert [line.split(": ")[:2] for line in str(refusal.value).splitlines()] == [
        ["mine.toml", key] for key in ("extra", "name", "dice[2][0]", "green.rows[1].below[0]")
    ]


def test_a_misspelt_key_is_not_also_reported_as_missing():
    faults = faults_of(edited({"pink.cocnuts": [""], "pink.coconuts": REMOVED}))
    assert faults == ("pink.cocnuts: unknown key; did you mean 'coconuts'?",)


def dice_alone_can_finish(document):
    """By trying every table on every last open cell."""
    sheet = Sheet(document)
    tables = list(product(*map(set, document["dice"])))
    for color, cells in (
        ("green", sheet.flowers),
        ("pink", sheet.coconuts),
        ("purple", sheet.bunches),
    ):
        can_be_crossed = []
        for cell in cells:
            sheet.crossed = set(cells) - {cell}
            can_be_crossed.append(any(color in sheet.usable_colors(table) for table in tables))
        if all(can_be_crossed):
            return True
    rolled = {face for die in document["dice"] if {"elephant", "joker"} & set(die) for face in die}
    wild = "joker" in rolled and document["rules"]["wild_fountain_jokers"]
    return wild or set(COLORS) <= set(map(color_of, rolled))


def test_a_layout_is_accepted_exactly_if_the_dice_alone_can_complete_a_category():
    rng = random.Random(0)
    faces = [*sorted({face for die in edited({})["dice"] for face in die} - {"joker"})]
    verdicts = []
    for _ in range(150):
        dice = [rng.choices(faces, k=count) * (6 // count) for count in (3, 2, 1, 1, 1)]
        if rng.random() < 0.1:
            dice[4][0] = "joker"
        document = edited({"dice": dice})
        verdicts.append(dice_alone_can_finish(document))
        assert (faults_of(document) == ()) == verdicts[-1], dice
    assert 30 < sum(verdicts) < 120


@pytest.mark.parametrize(
    ("first", "second", "accepted"),
    [
        (["butterfly:red", "flower:lily"], [], False),
        (["butterfly:red"], ["flower:lily"], True),
        (["coconut:left", "coconut:right", "coconut:whole"], [], False),
        (["coconut:left"], ["coconut:whole"], False),
        (["coconut:whole"], ["coconut:whole"], True),
        (["joker"], [], True),
        (["banana", "banana"], [], False),
        (["banana"], ["banana"], True),
        (["elephant", "banana"], ["coconut:left"], False),
        (["elephant", "banana"], ["coconut:left", "elephant"], True),
    ],
)
def test_a_category_counts_only_if_its_symbols_can_come_up_together(first, second, accepted):
    filler = "butterfly:red" if "flower:lily" not in first else "coconut:left"
    dice = [(faces + [filler] * 6)[:6] for faces in (first, second, [], [], [])]
    rows = [{"butterfly": "red", "flowers": ["lily"]}]
    faults = faults_of(edited({"dice": dice, "green.rows": rows, "purple.crates.1": REMOVED}))
    expected = [] if accepted else ["dice: cannot complete any category without bonuses"]
    assert [fault.partition(" (")[0] for fault in faults] == expected


def test_a_layout_survives_the_trip_through_its_dict():
    for seed in range(30):
        layout = layout_from_dict(generated_layout(seed), "test")
        assert layout_from_dict(layout.to_dict(), "test") == layout


@pytest.mark.parametrize(
    "fields", [{"coconuts": ("",) * 64}, {"columns": ()}, {"rows": ("red",)}, {"dice": {1, 2}}]
)
def test_a_layout_built_in_code_is_checked_too(fields):
    with pytest.raises(LayoutError):
        load_layout(replace(load_layout("standard"), **fields))


JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | st.sampled_from(["", "star", "joker", "flower:lily", "left", "purple:2"]),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.text(max_size=6), inner),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from([None, *keys_in(edited({}))]), JSON_VALUES)
def test_any_json_value_at_any_key_gives_a_sound_layout_or_printable_faults(key, value):
    document = value if key is None else edited({key: value})
    if faults := faults_of(document):
        assert all(fault.isprintable() and ": " in fault for fault in faults)
    else:
        layout = layout_from_dict(document, "test")
        assert load_layout(layout) == layout
        assert {cell for prize in layout.prizes for cell in prize.cells} <= set(layout.cells)
