"""Making a layout's judge, from the command to the costs that it then gives."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import jungle_agents
import jungle_eval
from jungle_agents.loading import kept_judges
from jungle_agents.networks.weights_file import read_weights
from jungle_cli.commands.judge import main as judge
from jungle_env import Game, JungleError, Positions, random_layout
from jungle_eval.costs.judge_check import THRESHOLDS, JudgeCheck, confirmation
from jungle_train import train_judge, train_value
from jungle_train.judge import training
from jungle_train.value.training import ValueLearner
from kept_judges import keep_judge, own_cache  # noqa: F401

pytestmark = pytest.mark.usefixtures("own_cache")

DATA = Path(__file__).parents[1] / "data"
SHEET = str(DATA / "other-dice.toml")
QUICK = {"evaluations": 1, "evaluation_games": 2, "final_games": 2}


@pytest.fixture(autouse=True)
def short_check(monkeypatch):
    monkeypatch.setattr(training, "_SHORTEST_CHECK", 0.002)


def stated(path):
    return read_weights(path)[0].training


def first_values(game, agent=None):
    return jungle_agents.win_chances(Positions.new(game, 8).advance(0), agent)


def test_a_new_judge_is_the_default_and_reports_quote_what_was_measured(capsys):
    with pytest.raises(JungleError, match=r"jungle judge .*other-dice.toml --players 3"):
        first_values(Game(3, SHEET))
    judge([SHEET, "--players", "3", "2", "--games", "100", "--out", "shared/copy.safetensors"])
    printed, copy = capsys.readouterr().out, "shared/copy.safetensors"
    for players in 2, 3:
        game, figures = Game(players, SHEET), stated(copy)["accuracy"][str(players)]
        np.testing.assert_array_equal(first_values(game), first_values(game, copy))
        rows = figures["agents"]
        assert list(rows) == ["greedy", "heuristic", "mcts", "policy", "itself"]
        widest = max(abs(row["cost"][0] - row["lost_by_play"][0]) for row in rows.values())
        assert figures["error"] == widest
        report = jungle_eval.mistakes("greedy", games=6, players=players, layout=SHEET, top=0)
        assert (report.judge_error, report.threshold) == (figures["error"], figures["threshold"])
        assert report.opponent_is_judge
        assert f"error is {100 * figures['error']:.1f} points" in printed
    assert "This judge is poor" in printed and "--players 2 --resume --games 60000" in printed
    first, second = read_weights(copy).value_networks
    assert not np.allclose(first.later[0][0], second.later[0][0])
    with pytest.raises(JungleError, match="no judge"):
        first_values(Game(4, SHEET))


def test_a_judge_is_replaced_only_when_asked_and_trains_on_to_more_games():
    path = train_judge(SHEET, games=100)
    before = path.read_bytes()
    with pytest.raises(JungleError, match="has a judge already"):
        train_judge(SHEET, games=100)
    assert train_judge(SHEET, resume=True, out="copy").read_bytes() == before
    with pytest.raises(JungleError, match="copy: exists already"):
        train_judge(SHEET, resume=True, out="copy")
    assert train_judge(SHEET, games=200, resume=True) == path
    assert stated(path)["games"] == 200 and path.read_bytes() != before
    assert train_judge(SHEET, games=100, overwrite=True).read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_judge_in_a_read_only_cache_serves_until_a_new_one_replaces_it(monkeypatch, tmp_path):
    game, shared, own = Game(2, SHEET), tmp_path / "shared", tmp_path / "own"
    monkeypatch.setattr(kept_judges, "FOLDERS", [shared, own])
    old, access = keep_judge(game), os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path != shared and access(path, mode))
    np.testing.assert_array_equal(first_values(game), first_values(game, old))
    new = train_judge(SHEET, games=100, overwrite=True)
    assert new.parent == own
    np.testing.assert_array_equal(first_values(game), first_values(game, new))


def test_a_stopped_run_goes_on_where_it_was(monkeypatch, own_cache):  # noqa: F811
    play, played = ValueLearner._play, []

    def counted(learner, numbers):
        played.append(numbers.start)
        if played.count(100) == 1 and numbers.start == 100:
            raise KeyboardInterrupt
        return play(learner, numbers)

    monkeypatch.setattr(ValueLearner, "_play", counted)
    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train_judge("mini", 3, games=200)
    for other in {}, {"resume": True, "games": 300}, {"resume": True, "players": 4}:
        with pytest.raises(JungleError, match="--resume --players 3 --games 200"):
            train_judge("mini", **{"players": 3} | other)
    (run,) = (own_cache / "judges").iterdir()
    assert (run / "plan.json").read_text() == (DATA / "judge-plan-v1.json").read_text()
    path = train_judge("mini", resume=True)
    assert played.count(0) == 2 and played.count(100) == 3
    assert stated(path)["games"] == 200 and list(stated(path)["accuracy"]) == ["3"]


@pytest.mark.parametrize(
    ("made_for", "used_on"),
    [
        ("standard@1003:1004", random_layout(1003, like="standard")),
        (f"{SHEET}@0:8", f"{SHEET}@3:4"),
        (random_layout(5), random_layout(5)),
    ],
    ids=["one shuffle", "a family", "a random layout"],
)
def test_any_layout_or_family_gets_a_judge(made_for, used_on):
    path, game = train_judge(made_for, games=1), Game(2, used_on)
    np.testing.assert_array_equal(first_values(game), first_values(game, path))


def test_a_small_game_is_solved_and_its_copy_is_exact():
    layout = shutil.copy(DATA / "tiny.toml", "tiny.toml")
    copy = train_judge(layout, out="tiny.safetensors")
    for named in None, copy:
        report = jungle_eval.mistakes("greedy", games=4, layout=layout, judge=named)
        assert report.exact and report.judge_error == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [("--players 5", "players"), ("--games 0", "games"), ("--out .", "is a folder")],
)
def test_a_bad_argument_is_refused_before_any_training(arguments, words, capsys):
    with pytest.raises(SystemExit) as stop:
        judge([SHEET, *arguments.split()])
    assert words in f"{stop.value.code} {capsys.readouterr().err}"


def test_the_check_finds_an_exact_judge_true_on_any_number_of_threads():
    game = Game(2, DATA / "tiny.toml")
    gap, again = (JudgeCheck("perfect", game, threads).gap("random", 2000) for threads in (1, 2))
    assert gap == again and gap.cost[0] > 0.05
    assert gap.lost_by_play[1] < gap.cost[0] < gap.lost_by_play[2]
    found = confirmation(JudgeCheck("perfect", game).rolled_out_mistakes("random", 300), 0.03)
    assert found.is_convincing and found.by_rollouts[1] < found.claimed < found.by_rollouts[2]


def test_costs_that_rollouts_do_not_find_or_too_few_of_them_convince_nobody():
    noise = np.random.default_rng(0).normal(0, 0.15, 1000)
    claimed = np.full(1000, 0.08)
    assert not confirmation(np.c_[claimed, claimed / 2 + noise], THRESHOLDS[0]).is_convincing
    assert not confirmation(np.c_[claimed, claimed + noise][:5], THRESHOLDS[0]).is_convincing
    assert confirmation(np.c_[claimed, claimed + noise], THRESHOLDS[0]).is_convincing


@pytest.mark.parametrize("layout", ["mini", "patterns", SHEET])
def test_init_carries_a_network_over_to_another_layout(layout):
    run = train_value(
        init="expert-v2", layout=layout, players=2, games=1, games_per_update=1, **QUICK
    )
    assert stated(run / "agent.safetensors")["settings"]["learning_rate"] == 0.003
    assert jungle_eval.score(run, "random", 40, layout=layout).score > 0.7


@pytest.mark.parametrize(("before", "after"), [("adam", "muon"), ("muon", "adam")])
def test_init_takes_a_run_that_had_another_optimiser(before, after):
    short = QUICK | {"layout": "mini", "games": 2, "games_per_update": 2}
    first = train_value(optimizer=before, **short)
    second = train_value(optimizer=after, init=str(first), **short)
    one, other = (read_weights(run / "agent.safetensors")[1][0][0] for run in (first, second))
    assert 0 < np.abs(one - other).max() < 0.01
