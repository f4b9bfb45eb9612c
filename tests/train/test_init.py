"""Starting a run from an agent that has already learnt."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from commands import contents
from jungle_agents.networks.weights_file import load_weights
from jungle_env import Game, JungleError
from jungle_train import train_ppo, train_value
from jungle_train.runs.run import Run

DATA = Path(__file__).parents[1] / "data"
SCORING = {"evaluations": 2, "evaluation_games": 2, "final_games": 2}
VALUE = SCORING | {"games": 4, "games_per_update": 2, "memory": 800}
AGENT, CHECKPOINT = "agent.safetensors", "checkpoint.safetensors"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(DATA / "value-run-v1", "source")


def saved(run):
    return json.loads(Path(run, "settings.json").read_text())


def optimizer_steps(run):
    return int(load_file(Path(run, CHECKPOINT))["optimizer/0/step"])


def distance(run, source):
    ours, theirs = load_file(Path(run, AGENT)), load_file(Path(source, AGENT))
    return max(np.abs(ours[name] - theirs[name]).max() for name in theirs)


@pytest.mark.parametrize("name", ["source", f"source/{AGENT}"])
def test_a_run_starts_from_its_source_leaves_it_alone_and_records_it(name):
    before = contents("source")
    run = train_value(**VALUE, init=name, players=3)
    assert 0 < distance(run, "source") < 0.002
    assert contents("source") == before
    digest = hashlib.sha256(before[Path("source", AGENT)]).hexdigest()
    header = load_weights(run / AGENT, Game()).header
    assert saved(run)["init"] == {"name": name, "sha256": digest, "games": 6}
    assert header.training["init"] == saved(run)["init"]
    assert header.players == (3,)


def test_a_shipped_agent_brings_its_widths_its_players_and_a_gentle_rate():
    settings = saved(train_value(**VALUE, init="expert", callback=lambda _: False))["settings"]
    assert settings["hidden"] == [256, 64]
    assert settings["players"] == [2, 2, 2, 2, 3, 4]
    assert settings["learning_rate"] == 0.0001


def test_the_optimiser_is_taken_up_only_from_the_agents_own_checkpoint():
    extended, earlier = train_value(**VALUE, init="source"), optimizer_steps("source")
    shutil.copy(extended / CHECKPOINT, "source")
    assert optimizer_steps(extended) == earlier + optimizer_steps(
        train_value(**VALUE, init="source")
    )


def test_a_run_resumes_without_its_source_even_before_its_first_update(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Run, "report", lambda *_: 1 / 0)
        train_value(**VALUE, init="source", out="run")
    Path("source").rename("moved")
    run = train_value(resume=True, out="run")
    assert 0 < distance(run, "moved") < 0.002
    assert load_weights(run / AGENT, Game())[0].training["init"]["name"] == "source"


def test_a_run_without_a_checkpoint_does_not_resume_from_a_changed_source():
    first = train_value(**VALUE, init="source")
    Path("run").mkdir()
    shutil.copy(first / "settings.json", "run")
    shutil.copy(first / AGENT, "source")
    with pytest.raises(JungleError, match="the agent of --init has changed"):
        train_value(resume=True, out="run")


@pytest.mark.parametrize(
    ("train", "keywords", "cause"),
    [
        (train_value, {"init": "ppo"}, "holds a policy network"),
        (train_ppo, {"init": "expert"}, "with `jungle value`"),
        (train_ppo, {"init": "expert-v2"}, "with `jungle value`"),
        (train_ppo, {"init": "ppo", "features": True}, "with `jungle ppo --no-features`"),
        (train_value, {"init": "expert", "layout": "patterns"}, "trained on layout 'standard'"),
        (train_value, {"init": "expert", "hidden": 8}, "leave out --hidden"),
        (train_ppo, {"init": "ppo", "hidden": 8}, "--hidden"),
        (train_value, {"init": "greedy"}, "no weights"),
        (train_value, {"init": "bot.py:make"}, "no weights"),
        (train_value, {"init": "expert,budget=0"}, "without options"),
        (train_value, {"init": "expret"}, "did you mean 'expert'"),
        (train_value, {"init": f"source/{CHECKPOINT}"}, "is a training checkpoint"),
        (train_value, {"init": "source", "out": "source"}, "is in use"),
    ],
)
def test_a_misfit_is_refused_before_any_folder_is_made(train, keywords, cause):
    before = contents(".")
    with pytest.raises(JungleError, match=cause):
        train(**keywords)
    assert contents(".") == before
    assert not Path("runs").exists()
