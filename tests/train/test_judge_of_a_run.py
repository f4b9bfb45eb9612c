"""The default judge in training: for the costs of a curve, as an opponent, and to start from."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import jungle_eval
from jungle_cli.commands import curves
from jungle_env import Game, JungleError
from jungle_env.kernels.dice import stream_key
from jungle_train import train_ppo, train_value
from kept_judges import keep_judge, own_cache  # noqa: F401

pytestmark = pytest.mark.usefixtures("own_cache")

LAYOUT = "patterns@0:2"
BOTH = {"layout": LAYOUT, "evaluations": 2, "evaluation_games": 2, "final_games": 2}
VALUE = BOTH | {"games": 4, "games_per_update": 2, "minibatch": 32, "reuse": 1, "memory": 800}
SMALL = {"hidden": 2, "sheet_hidden": (2, 2)}
JUDGED = VALUE | SMALL | {"judge": "default", "judged_games": 8}
PPO = BOTH | {"steps": 32, "envs": 2, "rollout_steps": 8, "minibatch": 16, "hidden": 4}


def check_last_cost_is_by(judge):
    last = list(csv.DictReader(Path("run/progress.csv").read_text().splitlines()))[-1]
    seed = stream_key(0, "learning curve") % 2**32
    report = jungle_eval.mistakes("run", "greedy", 8, layout=LAYOUT, seed=seed, judge=judge)
    assert float(last["greedy/2p/cost"]) == pytest.approx(report.lost, abs=1e-5)
    for kind, cost in report.by_phase.items():
        logged = [float(last[f"greedy/2p/{kind}_cost{end}"]) for end in ("", "_low", "_high")]
        assert logged == pytest.approx([cost, *report.intervals_by_phase[kind]], abs=1e-5)


@pytest.mark.parametrize(
    ("train", "settings"),
    [(train_value, JUDGED), (train_ppo, PPO | {"opponents": "judge"})],
    ids=["for costs", "as opponent"],
)
def test_a_run_needs_its_judges_at_the_start_and_the_same_ones_to_resume(train, settings):
    settings = settings | {"players": (2, 3), "out": "run"}
    keep_judge(Game(2, LAYOUT))
    with pytest.raises(JungleError, match="jungle judge patterns@0:2 --players 3"):
        train(**settings)
    assert not Path("run").exists()
    keep_judge(Game(3, LAYOUT))
    train(**settings, callback=lambda row: False)
    keep_judge(Game(3, LAYOUT), seed=1)
    with pytest.raises(JungleError, match="for 3 players has changed"):
        train(out="run", resume=True)
    keep_judge(Game(3, LAYOUT))
    train(out="run", resume=True)
    assert Path("run/scores.json").exists()


def test_a_curve_keeps_its_judge_and_is_not_pooled_with_one_by_another(capsys):
    first = shutil.copy(keep_judge(Game(2, LAYOUT)), "first.safetensors")
    train_value(**JUDGED, out="run", callback=lambda row: keep_judge(Game(2, LAYOUT), seed=1))
    check_last_cost_is_by(first)
    train_value(**JUDGED, seed=1, out="other")
    curves.main(["run", "other", "--cost"])
    assert capsys.readouterr().out.count("judge files=") == 2


def test_a_stored_run_whose_default_judge_was_mcts_goes_on_with_it(capsys):
    shutil.copytree(Path(__file__).parents[1] / "data" / "judged-run-v3", "run")
    train_value(out="run", resume=True)
    assert "goes on with mcts" in capsys.readouterr().err
    check_last_cost_is_by("mcts")
    curves.main(["run", "--cost", "--out", "costs.svg"])
    assert "where to cross" in Path("costs.svg").read_text()
    train_value(out="run", resume=True)


def test_a_run_that_was_killed_before_its_first_checkpoint_resumes_with_the_default_judge():
    judge = keep_judge(Game(2, LAYOUT))
    train_value(**JUDGED, out="killed", callback=lambda row: False)
    Path("run").mkdir()
    shutil.copy("killed/settings.json", "run")
    train_value(out="run", resume=True)
    check_last_cost_is_by(judge)


def test_a_run_starts_from_the_judge_of_its_number_of_players():
    keep_judge(Game(3, LAYOUT))
    train_value(**VALUE, init="judge", players=3, out="run")
    source = json.loads(Path("run/settings.json").read_text())["init"]
    assert (source["name"], len(source["sha256"])) == ("judge", 64)
