"""Which judge a game has by default, the agent name `judge`, and the error where there is none."""

import hashlib
import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jungle_eval
from jungle_agents import TextEnv, load, win_chances
from jungle_agents.judges.accuracy import POOR_ERROR, Accuracy, accuracy_of
from jungle_agents.judges.chances import default_judge, load_judge
from jungle_agents.loading.kept_judges import kept_paths
from jungle_agents.solver.cache import cached_solution
from jungle_cli.commands import prompts, records
from jungle_env import Game, JungleError, LayoutFamily, Positions, load_layout, random_layout
from jungle_env.layout import Crate, Row
from jungle_env.layouts.writing import to_toml
from jungle_eval.runner.jobs import Job
from jungle_eval.runner.plan import match_plan
from jungle_eval.runner.workers.packing import pack
from kept_judges import keep_judge, own_cache  # noqa: F401

pytestmark = pytest.mark.usefixtures("own_cache")

DATA = Path(__file__).parents[1] / "data"
# The layout of the sample of a solved table.
TINY = replace(
    load_layout(DATA / "tiny.toml"),
    rows=(Row("red", ("hibiscus",)),),
    coconuts=("star", "blue"),
    crates=(Crate((3,), "star"),),
)
MINE = "my sheet.toml"
SHUFFLE = random_layout(1003, like="standard")


@pytest.fixture
def game(own_cache):  # noqa: F811
    Path(MINE).write_text(to_toml(replace(load_layout("standard"), name="my", finish_round=False)))
    return Game(2, MINE)


def decisions(game, count=40):
    return Positions.new(game, count, seed=1).advance(0)


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def refusal(call, *arguments, **keywords):
    with pytest.raises(JungleError) as raised:
        call(*arguments, **keywords)
    return str(raised.value)


@pytest.mark.parametrize(
    ("layout", "judges"),
    [
        ("standard", ["expert-v2"] * 3),
        ("patterns", ["expert-patterns"] * 3),
        ("mini", ["perfect", "expert-mini", "expert-mini"]),
        ("standard@0:9", ["expert-general"] * 3),
    ],
)
def test_every_shipped_layout_has_a_measured_judge_for_any_number_of_players(layout, judges):
    for players, name in enumerate(judges, start=2):
        assert default_judge(game := Game(players, layout)) == name
        if name != "perfect":
            assert accuracy_of(load("judge", game), game).error > 0


def test_whatever_needs_costs_stops_at_once_and_prints_the_command(game, capsys):
    command = "\n  jungle judge 'my sheet.toml' --players 3"
    three = Game(3, MINE)
    assert refusal(win_chances, decisions(three)).endswith(command)
    assert refusal(load, "judge", three).endswith(command)
    assert refusal(TextEnv, players=3, layout=MINE, reward="cost").endswith(command)
    assert command in refusal(jungle_eval.mistakes, "greedy", "greedy", 3, 3, MINE, out="out")
    assert command in refusal(jungle_eval.tournament, ["judge", "greedy"], 3, 3, MINE, out="out")
    with pytest.raises(SystemExit):
        prompts.main(["--out", "out", "--layout", MINE, "--players", "3"])
    assert command in capsys.readouterr().err
    assert not Path("out").exists()
    assert win_chances(decisions(three)[0], "mcts")


def test_the_command_fits_a_family_and_a_layout_that_no_file_holds(game):
    assert "judge 'my sheet.toml@3,5,8' --p" in refusal(default_judge, Game(2, f"{MINE}@3,5,8"))
    assert "judge patterns@0:4 --p" in refusal(default_judge, Game(2, "patterns@0:4"))
    Path(MINE).unlink()
    assert "train_judge(layout, players=(2,))" in refusal(default_judge, game)


def test_a_judge_that_is_made_or_replaced_is_seen_at_once_and_read_once(game, monkeypatch):
    positions = decisions(game)
    refusal(win_chances, positions)
    path = keep_judge(game)
    first = win_chances(positions)
    np.testing.assert_array_equal(first, win_chances(positions, str(path)))
    keep_judge(game, seed=1)
    second = win_chances(positions)
    assert not np.allclose(first, second, equal_nan=True)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", None)
        np.testing.assert_array_equal(second, win_chances(positions, " Judge"))
    refusal(win_chances, decisions(Game(3, MINE)))
    path.unlink()
    refusal(win_chances, positions)


@pytest.mark.parametrize("damage", ["cut off", "empty", "another game's"])
def test_a_damaged_judge_is_refused_with_the_command_that_replaces_it(game, damage):
    path = keep_judge(game)
    if damage == "another game's":
        keep_judge(Game(), path=path)
    else:
        path.write_bytes(path.read_bytes()[: 5000 if damage == "cut off" else 0])
    message = refusal(load, "judge", game)
    assert str(path) in message
    assert message.endswith("jungle judge 'my sheet.toml' --players 2 --overwrite")


def test_a_games_own_judge_comes_before_a_shipped_one_and_a_familys_after_it(game):
    keep_judge(Game(2, "standard@1000:1010"))
    assert default_judge(Game(2, SHUFFLE)) == "expert-general"
    own = keep_judge(Game(2, SHUFFLE))
    assert default_judge(Game(2, SHUFFLE)) == str(own)

    keep_judge(Game(2, f"{MINE}@7:8"))
    refusal(default_judge, game)
    narrow, wide = (keep_judge(Game(2, f"{MINE}@{seeds}")) for seeds in ("0:4", "10:99"))
    assert default_judge(Game(2, random_layout(3, like=MINE))) == str(narrow)
    assert default_judge(Game(2, random_layout(5, like=MINE))) == str(wide)
    assert default_judge(Game(2, f"{MINE}@200:300")) == str(wide)
    refusal(default_judge, Game(2, random_layout(7)))


@pytest.mark.parametrize("made_for", [SHUFFLE, "standard@1003:1004"])
def test_a_shuffle_has_one_judge_however_it_is_spelled(made_for):
    plain, family = Game(2, SHUFFLE), Game(2, "standard@1003:1004")
    assert kept_paths(plain) == kept_paths(family) != kept_paths(Game(2, "standard@1003:1005"))
    keep_judge(Game(2, made_for))
    reports = [
        jungle_eval.mistakes("greedy", "greedy", 4, layout=layout)
        for layout in (SHUFFLE, family.family)
    ]
    assert reports[0].lost == reports[1].lost > 0
    assert [(one.judge_error, one.threshold) for one in reports] == [(0.03, 0.04)] * 2


def test_a_files_accuracy_holds_only_on_the_game_that_it_was_measured_on(game):
    family, shuffle = Game(2, f"{MINE}@0:9"), Game(2, random_layout(3, like=MINE))
    copy = keep_judge(game, error=0.06, threshold=None, path="copy.safetensors")
    judge = pickle.loads(pickle.dumps(load(f"{copy},budget=2", game)))
    assert accuracy_of(judge, game) == Accuracy(0.06, None)
    assert accuracy_of(load(copy, Game(3, MINE)), Game(3, MINE)) == Accuracy()
    assert [Accuracy(error).is_poor for error in (None, POOR_ERROR, 0.06)] == [False, False, True]
    keep_judge(family)
    assert accuracy_of(load_judge(None, family), family) == Accuracy(0.03, 0.04)
    assert accuracy_of(load_judge(None, shuffle), shuffle) == Accuracy(None, 0.04)
    for one in Game(2, SHUFFLE), Game(2, "standard@1003:1004"):
        assert accuracy_of(load("expert-general", one), one) == Accuracy(None, 0.04)


@pytest.mark.parametrize("error", [-0.1, "small", None, float("nan"), True])
def test_an_accuracy_that_is_no_fraction_is_refused(game, error):
    assert "accuracy" in refusal(keep_judge, game, error=error)


def test_the_name_plays_as_the_file_does_and_results_say_which_file_it_was(game):
    path = keep_judge(game)
    by_file = jungle_eval.score(f"{path},budget=2", "greedy", 4, layout=MINE)
    assert jungle_eval.score("JUDGE, budget=2", "greedy", 4, layout=MINE) == by_file
    gymnasium.make("Junglefeest-v0", layout=MINE, opponents="judge").reset(seed=0)
    entered = {"agents": ["judge", "greedy"], "games": 4, "layout": MINE, "out": "out"}
    standing = jungle_eval.tournament(**entered).agent("judge")
    assert (standing.spec, standing.sha256) == (str(path), sha256(path))
    report = jungle_eval.mistakes("greedy", "judge", 4, layout=MINE)
    assert report.sources["judge"] == f"{path}, SHA-256 {sha256(path)}"
    assert report.opponent_is_judge

    jungle_eval.tournament(**entered, resume=True)
    keep_judge(game, seed=1)
    message = refusal(jungle_eval.tournament, **entered, resume=True)
    assert "the file of agent 'judge' has changed" in message


def test_a_ray_node_gets_the_callers_judge_whatever_its_own_cache_holds(game):
    path = keep_judge(game)
    job = Job(match_plan("judge", "greedy", game, 8, 0), keeps_records=True)
    here, packed = job.play(0), pack(job, with_files=True)
    path.unlink()
    with pytest.raises(JungleError, match="has changed or is missing"):
        job.play(0)
    assert packed.play(0) == here
    keep_judge(game, seed=1)
    assert packed.play(0) == here


def test_data_sets_name_a_kept_judge_with_its_hash(game, monkeypatch):
    path = keep_judge(game)
    name = f"{path.name}, SHA-256 {sha256(path)}"
    records.main(["make", "judge", "--games", "2", "--layout", MINE, "--out", "games.jsonl"])
    records.main(["arrays", "games.jsonl", "--judge", "--out", "games.npz"])
    assert np.load("games.npz")["judge_names"].tolist() == [name]
    monkeypatch.setattr("jungle_eval.data_sets.prompts.TEST_ROWS", 2)
    prompts.main(["--out", "out", "--layout", MINE, "--count", "1"])
    assert json.loads(Path("out/train.jsonl").read_text())["judge"] == name


def test_a_run_folder_that_is_called_judge_keeps_its_name(game):
    keep_judge(game, error=0.01, path="judge/agent.safetensors")
    keep_judge(game, error=0.02)
    assert [accuracy_of(load_judge(one, game), game).error for one in ("judge", None)] == [
        0.01,
        0.02,
    ]


def test_a_solved_table_judges_as_a_copy_and_is_the_default_once_cached(own_cache):  # noqa: F811
    tiny = Game(2, TINY)
    copy = shutil.copy(DATA / "solution-v1.safetensors", "table.safetensors")
    judge = pickle.loads(pickle.dumps(load(copy, tiny)))
    exact = win_chances(decisions(tiny), judge)
    assert accuracy_of(judge, tiny) == Accuracy(0, 0)
    assert jungle_eval.tournament([copy, "greedy"], 4, layout=tiny.layout).agent(copy).sha256
    assert "another layout than 'mini'" in refusal(load, copy, Game(2, "mini"))
    assert "takes 2 players" in refusal(load, copy, Game(3, tiny.layout))
    assert not own_cache.exists()

    keep_judge(tiny)
    (own_cache / "solved").mkdir()
    shutil.copy(copy, own_cache / "solved" / f"{tiny.layout.fingerprint}-v1.safetensors")
    np.testing.assert_array_equal(win_chances(decisions(tiny), "judge,budget=4"), exact)
    Path(copy).write_bytes(Path(copy).read_bytes()[:-9])
    assert "is damaged" in refusal(load, copy, tiny)


def test_a_solved_shuffle_is_judged_exactly_as_a_family_of_one_seed():
    family = LayoutFamily([5], TINY)
    cached_solution(Game(2, family[0]))
    one, other = (jungle_eval.mistakes("greedy", "judge", 8, layout=x) for x in (family, family[0]))
    assert one.exact
    assert (one.lost, one.score) == (other.lost, other.score)


@settings(max_examples=8, deadline=None)
@given(st.integers(0, 70), st.integers(2, 5), st.sampled_from(["standard", "standard@0:9"]))
def test_win_chances_do_not_depend_on_the_threads(count, threads, layout):
    positions = decisions(Game(2, layout), 70)[:count]
    np.testing.assert_array_equal(win_chances(positions, threads=threads), win_chances(positions))


@pytest.mark.parametrize("threads", [0, 257, 1.5, None, True])
def test_a_bad_number_of_threads_is_refused(threads):
    assert "threads" in refusal(win_chances, decisions(Game()), threads=threads)
