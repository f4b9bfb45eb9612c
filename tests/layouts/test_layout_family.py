import copy
import pickle
from dataclasses import replace
from importlib.resources import files
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jungle_env import Game, JungleError, LayoutFamily, load_layout, random_layout
from jungle_env.layout import Crate

STANDARD = load_layout("standard")
FAMILY = LayoutFamily(range(200))
SEEDS = st.integers(0, 2**64 - 1)
LIKES = st.sampled_from(["standard", "patterns", "mini"]) | st.builds(random_layout, SEEDS)


def description(game, layout):
    """The names of the further entries that are on."""
    plain = len(Game(layout=layout).observation_names)
    entries = game.on(layout).new_state().observation()
    assert set(entries[plain:]) <= {0, 1}
    return {name for name, on in zip(game.observation_names, entries, strict=True) if on} - set(
        game.observation_names[:plain]
    )


def spelled_out(layout):
    """The same, read off the layout's fields."""
    found = [(f"coconut:{at}", prize) for at, prize in enumerate(layout.coconuts)]
    found += [(f"crate:{at}", crate.prize) for at, crate in enumerate(layout.crates)]
    for number, row in enumerate(layout.rows):
        found += [(f"between:{number}:{at}", prize) for at, prize in enumerate(row.between)]
        found += [(f"below:{number}:{at}", prize) for at, prize in enumerate(row.below)]
    for color, column in zip(("green", "blue", "pink", "purple"), layout.columns, strict=True):
        found += [(f"fountain:{color}:{at}", prize) for at, prize in enumerate(column)]
    return {f"prize:{place}:{prize}" for place, prize in found if prize} | {
        f"bunch:{number}:{at}:{size}"
        for number, crate in enumerate(layout.crates)
        for at, size in enumerate(crate.bunches)
    }


@settings(max_examples=12, deadline=None, derandomize=True)
@given(like=LIKES, seeds=st.lists(SEEDS, min_size=1, max_size=3, unique=True))
def test_a_family_holds_the_shuffles_of_its_seeds_and_its_entries_describe_each(like, seeds):
    family = LayoutFamily(seeds, like)
    game, plain = Game(3, family), Game(3, like)
    assert list(family) == [random_layout(seed, like=like) for seed in seeds]
    assert game.action_names == plain.action_names
    assert game.observation_names[: len(plain.observation_names)] == plain.observation_names
    assert len(set(game.observation_names)) == len(game.observation_names)
    for layout in (family[-1], family.like):
        assert description(game, layout) == spelled_out(layout)


def test_a_family_works_like_a_list():
    assert len(FAMILY) == 200
    assert FAMILY[3] == random_layout(3, like="standard")
    assert FAMILY[10:20:5] == LayoutFamily([10, 15]) != LayoutFamily([15, 10])
    assert FAMILY[3] in FAMILY
    assert not any(other in FAMILY[4:] for other in (FAMILY[3], STANDARD, "standard"))
    assert replace(FAMILY[3], name=FAMILY[4].name) not in FAMILY
    with pytest.raises(IndexError, match="no layout number 200"):
        FAMILY[200]


def test_the_range_of_all_seeds_is_a_family_like_any_other():
    family = LayoutFamily(range(2**64))
    assert family
    assert family[-1] == random_layout(2**64 - 1, like="standard")
    assert family[-1] in family
    assert list(islice(family, 2)) == [FAMILY[0], FAMILY[1]]


@pytest.mark.parametrize(
    ("text", "seeds"),
    [
        ("standard@0:200", range(200)),
        (" Standard @ 1_000 : 1_002 ", [1000, 1001]),
        ("standard@3,5,8", [3, 5, 8]),
        ("standard@9:-1:-3", [9, 6, 3, 0]),
        ("standard@7:8", [7]),
    ],
)
def test_one_spelling_names_a_family_in_text(text, seeds):
    family = LayoutFamily(seeds)
    assert Game(layout=text).family == family == Game(layout=str(family)).family


def test_a_family_like_a_file_is_spelled_with_its_path_unless_a_file_has_that_name(tmp_path):
    text = (files("jungle_env.layouts") / "mini.toml").read_text("utf-8")
    (tmp_path / "a@b.toml").write_text(text)
    (tmp_path / "c@1").write_text(text)
    assert Game(layout=f"{tmp_path}/a@b.toml@0:4").family == LayoutFamily(range(4), "mini")
    assert Game(layout=f"{tmp_path}/c@1") == Game(layout="mini")


@pytest.mark.parametrize(
    ("seeds", "cause"),
    [
        (range(0), "at least one seed"),
        ([], "at least one seed"),
        (200, r"such as range\(200\)"),
        ("0:5", "expected a list"),
        ([1, 2, 1], "1 is listed twice"),
        ([1.5], "whole number"),
        (range(-1, 5), "not -1"),
        (range(2**64 + 1), "not 18446744073709551616"),
        (iter(int, 1), "more than 10,000"),
    ],
)
def test_bad_seeds_are_refused_with_the_cause(seeds, cause):
    with pytest.raises(JungleError, match=cause):
        LayoutFamily(seeds)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("standard@5:5", "at least one seed"),
        *((f"standard@{slip}", "START:STOP") for slip in ("", "200", "0-9", "0..9", ":9", "0:9:0")),
        ("standrad@0:9", "did you mean 'standard'"),
        ("standard@0:9@0:9", "a single layout is needed"),
    ],
)
def test_a_slip_in_the_spelling_is_explained(text, cause):
    with pytest.raises(JungleError, match=cause):
        Game(layout=text)


def test_the_game_of_a_whole_family_does_not_pass_for_one_of_its_layouts():
    game = Game(2, FAMILY)
    with pytest.raises(JungleError, match="has many layouts"):
        game.layout  # noqa: B018
    assert game.new_state().game == game.position().game == game.on(FAMILY[0])
    assert game.on(FAMILY[3]).layout == FAMILY[3]
    assert len({game, game.on(FAMILY[3]), game.on(FAMILY[4]), Game(2, FAMILY[3])}) == 4
    with pytest.raises(JungleError, match="has no family"):
        Game().on(FAMILY[3])


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        (load_layout("patterns"), "other dice"),
        (replace(STANDARD, coconuts=(*STANDARD.coconuts, "")), "other cells"),
        (replace(STANDARD, finish_round=False), "other rules"),
        (replace(STANDARD, crates=(Crate((1, 2), "pink"), *STANDARD.crates[1:])), "other sizes"),
        (replace(STANDARD, coconuts=("star", *STANDARD.coconuts[1:])), "other prizes"),
    ],
)
def test_a_layout_outside_the_family_is_refused_with_the_cause(layout, cause):
    with pytest.raises(JungleError, match=f"outside the family standard@0:200: it has .*{cause}"):
        Game(2, FAMILY).on(layout)


def test_games_and_states_of_a_family_are_copied_and_saved_with_their_layout():
    game = Game(2, FAMILY)
    for layout in (FAMILY[3], STANDARD):
        state = game.on(layout).position(table=["joker"] * 5)
        assert pickle.loads(pickle.dumps(state)) == state == game.state_from_json(state.to_json())
        assert Game(2, layout).state_from_json(state.to_json()).table == state.table
    for thing in (FAMILY, game):
        assert pickle.loads(pickle.dumps(thing)) == thing == copy.deepcopy(thing)
    with pytest.raises(JungleError, match="belongs to layout 'mini'"):
        game.state_from_json(Game(2, "mini").new_state().to_json())
