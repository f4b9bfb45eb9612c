"""The SVG drawing of the game."""

import random
import re
import runpy
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generated_layouts import generated_layout, shipped_layout, with_short_columns
from jungle_env import Game, JungleError, load_layout
from jungle_env.drawing.composition import draw_game, draw_layout
from jungle_env.drawing.sheet import draw_sheet
from jungle_env.drawing.table import draw_symbols, draw_table
from jungle_env.layouts.loading import layout_from_dict

SVG = "{http://www.w3.org/2000/svg}"
ROOT = Path(__file__).parents[2]
TABLE = ["butterfly:red", "flower:hibiscus", "coconut:left", "elephant", "joker"]
parse = ElementTree.fromstring


def stretched(flowers=1, coconuts=1, bunches=1, height=3):
    document, kind = shipped_layout("standard"), "w" * 40
    document["dice"] = [[f"flower:{kind}", "butterfly:red", *["banana", "joker"] * 2]] * 5
    row = {"butterfly": "red", "flowers": [kind] * flowers, "between": ["star"] * (flowers - 1)}
    document["green"]["rows"] = [row]
    document["blue"]["columns"]["pink"] = ["star"] * height
    document["pink"]["coconuts"] = ["star"] * coconuts
    document["purple"]["crates"] = [{"bunches": [2] * bunches, "prize": "star"}]
    return layout_from_dict(document, "stretched")


LAYOUTS = [
    load_layout("standard"),
    load_layout("patterns"),
    *(stretched(flowers=count) for count in (5, 7, 8, 50)),
    stretched(coconuts=50),
    stretched(bunches=50),
    stretched(height=52),
    load_layout("mini"),
    *(layout_from_dict(with_short_columns(seed), "short") for seed in range(3)),
    *(layout_from_dict(generated_layout(seed), "generated") for seed in range(14)),
]
each_layout = pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.fingerprint[:6])


def played(game, steps, seed=0):
    rng, state = random.Random(seed), game.new_state()
    for _ in range(steps):
        if not state.is_terminal:
            state.apply(rng.choice(state.legal_actions()))
    return state


def words(svg, element="text"):
    return [found.text for found in parse(svg).iter(SVG + element)]


def hit_boxes(element, x=0.0, y=0.0, scale=1.0):
    """Left, top, right and bottom of each hit shape, in the drawing's units."""
    transform = element.get("transform", "")
    if moved := re.search(r"translate\((\S+) (\S+)\)", transform):
        x, y = x + scale * float(moved[1]), y + scale * float(moved[2])
    if scaled := re.search(r"scale\((\S+)\)", transform):
        scale *= float(scaled[1])
    if element.get("class") == "hit":
        left, top, size = (scale * float(element.get(key)) for key in ("x", "y", "width"))
        yield x + left, y + top, x + left + size, y + top + size
    for child in element:
        yield from hit_boxes(child, x, y, scale)


@each_layout
def test_every_cell_and_die_has_a_place_of_its_own_inside_the_picture(layout):
    players = 2 + len(layout.cells) % 3
    picture = parse(draw_game(played(Game(players, layout), 5)))
    _, _, width, height = map(float, picture.get("viewBox").split())
    boxes = list(hit_boxes(picture))
    assert len(boxes) == players * len(layout.cells) + 5
    for left, top, right, bottom in boxes:
        assert 0 < left < right - 25 < right < width and 0 < top < bottom < height
    for a, b in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sampled_from(LAYOUTS), st.integers(2, 4), st.integers(0, 700), st.integers(0, 99))
def test_a_sheet_shows_exactly_its_crosses_prizes_and_score(layout, players, steps, seed):
    state, seat = played(Game(players, layout), steps, seed), seed % players
    svg = draw_sheet(state, seat, "a")
    cells = parse(svg).findall(".//*[@data-cell]")
    assert sorted(cell.get("data-cell") for cell in cells) == sorted(layout.cells)
    assert {(cell.get("data-seat"), cell[0].get("class")) for cell in cells} == {(str(seat), "hit")}
    crossed = {c.get("data-cell") for c in cells if c.find("*[@class='cross']") is not None}
    assert crossed == set(state.sheet(seat))
    titles = words(svg, "title")
    assert sum(title.endswith("star, won") for title in titles) == state.stars[seat]
    bonuses = [prize for prize in layout.prizes if prize.reward != "star"]
    # A fountain cell holds its own bonus, under its cross.
    apart = [cells for cells, _ in bonuses if len(cells) > 1 or "fountain" not in cells[0]]
    won = sum(crossed.issuperset(cells) for cells in apart)
    assert sum(bool(re.fullmatch(r"\w+ bonus.*, won", title)) for title in titles) == won
    blank = draw_game(state.game.new_state())
    assert parse(draw_game(state)).get("viewBox") == parse(blank).get("viewBox")


@each_layout
def test_kinds_differ_without_their_colours(layout):
    symbols = {f"butterfly:{row.butterfly}" for row in layout.rows}
    symbols |= {f"flower:{kind}" for row in layout.rows for kind in row.flowers}
    symbols |= {f"coconut:{kind}" for match in layout.matches for kind in match}
    symbols |= {"banana", "elephant", "joker"}
    colorless = r'(fill|stroke|aria-label)="[^"]*"'
    shapes = {re.sub(colorless, "", draw_symbols(layout, [symbol])) for symbol in symbols}
    assert len(shapes) == len(symbols)


@pytest.mark.parametrize(("kind", "fill"), [("red", "#ee4238"), ("yellow", "#ffd62e")])
def test_a_kind_named_after_a_colour_has_that_colour(kind, fill):
    assert f'fill="{fill}"' in draw_symbols(LAYOUTS[0], [f"butterfly:{kind}"])


def test_the_table_shows_the_dice_the_hand_and_what_is_spent():
    state = Game().position(table=TABLE)
    dice = parse(draw_table(state)).findall(".//*[@data-die]")
    assert [(die.get("data-die"), die.get("data-face"), die[0].get("class")) for die in dice] == [
        (str(number), face, "hit") for number, face in enumerate(TABLE)
    ]
    for action in ("color:green", "joker:flower:hibiscus", "flower:0:0"):
        state.apply(action)
    titles = words(draw_table(state), "title")
    assert {"die 5: joker, spent", "die 4: elephant", "hibiscus flower from die 2"} <= set(titles)
    assert "hibiscus flower from die 5" not in titles


def test_the_table_shows_the_fountain_roll_and_the_bonus_being_taken():
    state = Game().position(sheets=[["fountain:purple:0"], []], table=TABLE)
    for action in ("color:blue", "joker:leave", 3):
        state.apply(action)
    assert "Fountain roll" in words(draw_table(state))
    assert "banana from die 4" in words(draw_table(state), "title")
    state.apply("fountain:purple")
    assert "pink bonus, being taken" in words(draw_table(state), "title")


def test_the_picture_says_whose_decision_it_is_and_who_won():
    state = Game().position(table=[*TABLE[:4], None], current_player=1)
    assert "Round 1: two chooses a colour" in words(state.to_svg(["one", "two"]))
    assert {"active", "to play"} & set(words(draw_sheet(state, 0, "a"))) == {"active"}
    assert {"active", "to play"} & set(words(draw_sheet(state, 1, "a"))) == {"to play"}
    end = played(Game(4), 9999)
    winners = [stars == max(end.stars) for stars in end.stars]
    assert ["winner" in words(draw_sheet(end, seat, "a")) for seat in range(4)] == winners


def test_the_picture_counts_seats_and_dice_from_one():
    state = Game().position(table=TABLE, active_player=1)
    state.apply("color:green")
    shown = words(state.to_svg())
    assert shown[0] == "Round 1: seat 2 gives the joker on die 5 a green role, or leaves it"
    assert shown[1:10] == ["Table", *"12345", "Hand", *"12"]
    assert {"seat 1", "seat 2"} <= set(shown)
    assert "die 5: joker" in words(state.to_svg(), "title")
    assert words(Game().new_state().to_svg())[0] == "Round 1: seat 1 rolls die 1"
    stopped = draw_game(state, ending="Game over: player 1 forfeits")
    assert words(stopped)[0] == "Game over: seat 2 forfeits"


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.text() | st.sampled_from(['"><script>', "&amp;", "\\1\x00\ud800\uffff", "W" * 9999]))
def test_any_name_stays_text(name):
    state = played(Game(), 5)
    plain, named = (parse(state.to_svg(names).encode()) for names in (None, [name, name]))
    assert [(e.tag, e.keys()) for e in named.iter()] == [(e.tag, e.keys()) for e in plain.iter()]
    assert max(len(found.text or "") for found in named.iter()) < 200


def test_drawings_can_share_a_page_that_forbids_inline_styles():
    state = played(Game(2, "patterns"), 300)
    layout = state.game.layout
    for svg in draw_game(state), draw_layout(layout), draw_symbols(layout, ["joker", "banana"]):
        for element in parse(svg).iter():
            assert element.tag != SVG + "style" and not {"id", "style"} & set(element.keys())


@each_layout
def test_a_layout_is_drawn_with_every_face_labelled_in_full(layout):
    labels = "".join(words(draw_layout(layout)))
    for die, faces in enumerate(layout.dice, 1):
        label = labels.partition(f"Die {die}")[2]
        for face in faces:
            _, found, label = label.partition(face.replace(":", ""))
            assert found


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda state: state.to_svg(["one"]), "list of 2 names"),
        (lambda state: state.to_svg("ab"), "list of 2 names"),
    ],
)
def test_bad_arguments_are_named(draw, message):
    with pytest.raises(JungleError, match=message):
        draw(Game().new_state())


def test_a_notebook_shows_a_state_as_its_picture():
    state = played(Game(), 50)
    assert state._repr_svg_() == draw_game(state)


def test_the_picture_in_the_docs_is_up_to_date(capsys):
    runpy.run_path(str(ROOT / "examples" / "draw_a_game.py"))
    is_current = capsys.readouterr().out == (ROOT / "docs/images/game.svg").read_text("utf-8")
    assert is_current, "run: python examples/draw_a_game.py > docs/images/game.svg"
