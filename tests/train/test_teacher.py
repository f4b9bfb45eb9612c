"""PPO with a teacher."""

import csv
import json
from pathlib import Path

import pytest

import jungle_eval
from jungle_agents.networks.weights_file import read_weights
from jungle_env import Game, JungleError
from jungle_train import train_ppo
from kept_judges import keep_judge, own_cache  # noqa: F401

QUICK = {"evaluations": 2, "evaluation_games": 2, "final_games": 2}
TINY = QUICK | {"steps": 512, "hidden": 16, "teacher": "judge"}
NETWORK = f"{Path(__file__).parents[2]}/examples/own_network.py:SharedSheets"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def training_of(run):
    return read_weights(run / "agent.safetensors").header.training


def costs_in(run):
    with Path(run, "progress.csv").open() as file:
        return [float(row["train/teacher_cost"]) for row in csv.DictReader(file)]


def test_all_costs_teach_more_than_the_one_taken_and_that_more_than_rewards():
    short = QUICK | {"steps": 10_000, "layout": "mini", "hidden": 32}
    signals = {"teacher": "judge"}, {"teacher": "judge", "teacher_signal": "taken"}, {}
    every, taken, rewards = (
        jungle_eval.mistakes(train_ppo(**short, **signal), games=2000, layout="mini", top=0)
        for signal in signals
    )
    assert every.high < taken.low and taken.high < rewards.low


@pytest.mark.parametrize(
    "more",
    [
        {"players": (2, 3, 4)},
        {"layout": "standard@0:4"},
        {"teacher": "mcts", "layout": "mini", "opponents": ("greedy", "self")},
        {"network": NETWORK},
    ],
    ids=["2 to 4 players", "a family", "another judge and opponents", "a user's network"],
)
def test_a_teacher_labels_every_update_and_the_weights_name_it(more):
    run = train_ppo(**TINY | more)
    assert len(costs_in(run)) == 2 and all(0 < cost < 0.2 for cost in costs_in(run))
    assert training_of(run)["taught_by"] == more.get("teacher", "judge")


@pytest.mark.parametrize(
    ("given", "expected"), [({}, (2_000_000, 0.071)), ({"steps": 18_000_000}, (18_000_000, 0.024))]
)
def test_the_defaults_with_a_teacher_follow_the_length(given, expected):
    at_once = {"evaluations": 100_000, "envs": 32, "callback": lambda _: False}
    run = train_ppo(teacher="judge", **QUICK | at_once | given)
    settings = json.loads((run / "settings.json").read_text())["settings"]
    assert (settings["steps"], settings["weight_decay"]) == expected


def test_the_threads_change_nothing_that_a_teacher_teaches():
    one, two = (read_weights(train_ppo(**TINY, threads=n) / "agent.safetensors") for n in (1, 2))
    assert (one.layers[0][0] == two.layers[0][0]).all()


def test_an_agent_that_fine_tunes_a_taught_one_counts_as_taught_and_no_other_does():
    plain = train_ppo(**QUICK, steps=512, hidden=16)
    assert "taught_by" not in training_of(plain)
    taught = train_ppo(**QUICK, steps=512, init=str(plain), teacher="judge")
    assert training_of(taught)["settings"]["warm_up"] == 0
    tuned = train_ppo(**QUICK, steps=512, init=str(taught))
    assert json.loads((tuned / "scores.json").read_text())["taught_by"] == "judge"


@pytest.mark.usefixtures("own_cache")
def test_a_taught_run_resumes_with_its_teacher_and_with_no_other():
    kept = keep_judge(Game(), seed=0)
    first = kept.read_bytes()
    run = train_ppo(**TINY, callback=lambda _: False)
    keep_judge(Game(), seed=1)
    with pytest.raises(JungleError, match="--teacher 'judge' for 2 players has changed"):
        train_ppo(resume=True, out=run)
    kept.write_bytes(first)
    assert len(costs_in(train_ppo(resume=True, out=run))) == 2


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"teacher": "greedy"}, "--teacher: agent 'greedy' has no win"),
        ({"layout": str(Path(__file__).parents[1] / "data/other-dice.toml")}, "jungle judge "),
        ({"teacher_reuse": 0}, "--teacher-reuse"),
        ({"teacher": None, "teacher_signal": "taken"}, "--teacher-signal needs"),
    ],
)
def test_a_run_with_no_fit_teacher_stops_before_it_makes_a_folder(bad, words):
    with pytest.raises(JungleError, match=words):
        train_ppo(**TINY | bad)
    assert not Path("runs").exists()
