"""The score sheet in text."""

import re
from collections import Counter
from dataclasses import replace

import pytest

from jungle_env import Game, load_layout, random_layout
from jungle_env.internal import snapshot_of
from jungle_env.words.ending import last_round, what_ended
from jungle_env.words.sentences import headline
from jungle_env.words.sheet import sheet_lines
from positions import BANANA, Position, coconuts

LAYOUTS = [load_layout("standard"), load_layout("patterns"), random_layout(1), random_layout(2)]
LAYOUTS += [load_layout("mini")]
each_layout = pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.name)


def blank_sheet(layout):
    return "\n".join(sheet_lines(snapshot_of(Game(2, layout).new_state()), 0))


@each_layout
def test_a_sheet_shows_every_cell_and_prize_once(layout):
    sheet = blank_sheet(layout)
    assert sheet.count("[") == len(layout.cells)
    shown = [bonus or "star" for bonus in re.findall(r"\*|\(([\w:]+)\)(?!:)", sheet)]
    assert Counter(shown) == Counter(prize.reward for prize in layout.prizes)
    assert max(map(len, sheet.splitlines())) <= 100


@each_layout
def test_a_sheet_names_every_action_that_crosses(layout):
    names = Game(2, layout).action_names
    crossing = {name for name in names if re.match("flower|fountain|coconut|banana", name)}
    assert crossing <= set(re.findall(r"[\w:]+", blank_sheet(layout)))


def test_a_state_shows_crosses_and_prizes_in_their_places():
    crossed = ["flower:0:1", "fountain:pink:0", "banana:4:0", *coconuts(2)]
    text = str(Position([BANANA] * 5, crossed).state)
    mine, theirs, legend, legal = (" ".join(part.split()) for part in text.split("\n\n")[1:])
    assert "row 1 red [flower:0:0] * [x] (pink) [flower:0:2] * [flower:0:3]" in mine
    assert "fountain:pink [x] [ ](purple:1) [ ]*" in mine
    assert "coconuts (pink): 11 more for the big star coconut [x] [x]* [ ](green)" in mine
    assert "crate 5 [x] [banana:4:1 takes 3] *" in mine
    assert "[x]" not in theirs
    assert "takes left + right halves" in legend and "jokers count for every colour" in legend
    assert legal == "legal: 3=color:purple"


def test_the_legend_follows_the_layout():
    text = " ".join(str(Game(2, "patterns").new_state()).split())
    assert "two dots halves or two stripes halves" in text and "jokers count for none" in text
    assert "[flower:0:1 orchid]" in text


def test_the_headline_calls_a_player_by_seat_or_by_name():
    snapshot = snapshot_of(Position([BANANA] * 5, active_player=1, round=3).state)
    assert headline(snapshot) == "Round 3: player 1 chooses a colour"
    assert headline(snapshot, ["mine", "greedy"]) == "Round 3: greedy chooses a colour"


def test_three_names_are_joined_as_in_a_sentence():
    snapshot = snapshot_of(Position([BANANA] * 5, others=[[], [], []]).state)
    full = tuple(coconuts(13))
    snapshot = replace(snapshot, sheets=(full, full, full, ()))
    assert last_round(snapshot, "abcd") == "Last round: a, b and c won a big star."
    assert re.findall(r", (and )?(\w) won", what_ended(snapshot, "abcd")) == [
        ("", "b"),
        ("and ", "c"),
    ]
