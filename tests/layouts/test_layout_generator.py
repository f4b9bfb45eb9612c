"""Random layouts, and writing a layout as a file."""

import hashlib
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jungle_env
from generated_layouts import generated_layout
from jungle_env import Game, JungleError, load_layout, random_layout
from jungle_env.layouts.checks import find_obstacles
from jungle_env.layouts.loading import layout_from_dict
from jungle_env.layouts.writing import to_toml
from jungle_eval import tournament

seeds = st.integers(0, 2**64 - 1)
odd_layouts = st.integers(0, 999).map(lambda seed: layout_from_dict(generated_layout(seed), "odd"))
quickly = settings(max_examples=40, derandomize=True, deadline=None)


def test_seeds_give_the_layouts_that_they_always_gave():
    assert random_layout(7).fingerprint == "ae2c0fd3c397f1fb"
    drawn = [random_layout(seed, like) for seed in range(50) for like in (None, "patterns")]
    digest = hashlib.sha256("".join(layout.fingerprint for layout in drawn).encode())
    assert digest.hexdigest()[:16] == "de8467a4377d1ce9"


def test_another_process_with_another_hash_seed_draws_the_same_layout():
    code = "import jungle_env; print(jungle_env.random_layout(3))"
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == str(random_layout(3))


@quickly
@given(seeds)
def test_the_dice_of_a_random_layout_show_every_kind_and_complete_every_category(seed):
    layout = random_layout(seed)
    kinds = {face.partition(":")[2] for die in layout.dice for face in die}
    assert {kind for row in layout.rows for kind in (row.butterfly, *row.flowers)} <= kinds
    assert {half for match in layout.matches for half in match} <= kinds
    assert not find_obstacles(layout)


def test_random_layouts_differ_in_every_part():
    layouts = [random_layout(seed) for seed in range(40)]
    for part in "dice", "rows", "columns", "coconuts", "crates":
        assert len({getattr(layout, part) for layout in layouts}) >= 35
    assert len({layout.matches for layout in layouts}) == 3
    assert len({len(layout.cells) for layout in layouts}) >= 10


@pytest.mark.parametrize("seed", range(4))
def test_games_on_a_random_layout_end_and_reward_skill(seed):
    results = tournament(["greedy", "random"], games=200, layout=random_layout(seed))
    assert results.truncated == 0
    assert 5 < results.length.rounds < 40
    assert results.agent("greedy").low > 0.5


@quickly
@given(seeds, st.sampled_from(["standard", "patterns"]) | odd_layouts)
def test_a_layout_like_another_keeps_its_spaces_and_its_rewards(seed, like):
    original, drawn = load_layout(like), random_layout(seed, like=like)
    assert Game(layout=drawn).observation_names == Game(layout=original).observation_names
    assert Game(layout=drawn).action_names == Game(layout=original).action_names
    ours, theirs = jungle_env.env(layout=drawn), jungle_env.env(layout=original)
    assert ours.observation_space("player_0") == theirs.observation_space("player_0")
    rewards = [Counter(prize.reward for prize in layout.prizes) for layout in (drawn, original)]
    assert rewards[0] == rewards[1]


def test_layouts_like_standard_all_differ():
    assert len({random_layout(seed, like="standard").fingerprint for seed in range(40)}) == 40


@pytest.mark.parametrize("seed", [-1, 2**64, 1.5, "7", None, True])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(JungleError, match="seed must be a whole number"):
        random_layout(seed)


@quickly
@given(layout=odd_layouts, name=st.text("a\"'\\#=[é🐒", min_size=1, max_size=20))
def test_a_written_layout_reads_back_the_same(tmp_path_factory, layout, name):
    layout = replace(layout, name=name)
    file = tmp_path_factory.mktemp("written") / "layout.toml"
    file.write_text(to_toml(layout), encoding="utf-8")
    assert load_layout(file) == layout
