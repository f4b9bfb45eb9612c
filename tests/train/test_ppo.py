"""The training command, from its settings to its run folder."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from commands import contents, refused
from jungle_agents import load
from jungle_cli.commands.ppo import main as ppo
from jungle_env import BatchEnv
from jungle_train.ppo.learner import PpoLearner
from jungle_train.runs.run import Run

SAMPLE = Path(__file__).parents[1] / "data" / "run-v1"
# Six updates of 64 steps, each with one step of the optimiser.
TINY = (
    "--steps 384 --envs 8 --rollout-steps 8 --minibatch 64 --epochs 1 --hidden 2 --decay 1 "
    "--learning-rate 0.006 --evaluations 2 --evaluation-games 8 --final-games 8 "
)
SELF_PLAY = TINY + "--opponents self random --snapshot-steps 128 --pool-size 4 "


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(arguments, capsys, status=2):
    return refused(ppo, capsys, *arguments.split(), status=status).err


def progress(run):
    return list(csv.DictReader(Path(run, "progress.csv").read_text().splitlines()))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A short run's folder, and its model."""
    run, learners, learn = tmp_path_factory.mktemp("trained"), [], PpoLearner.learn
    arguments = (
        "--steps 98304 --envs 256 --rollout-steps 16 --minibatch 512 --epochs 2 --hidden 64 32 "
        "--learning-rate 0.003 --evaluations 2 --evaluation-games 200 --final-games 600 --out"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PpoLearner, "learn", lambda *a: (learners.append(a[0]), learn(*a)))
        ppo([*arguments.split(), str(run)])
    return run, learners[0].model


def test_a_short_run_learns(trained):
    rows = json.loads((trained[0] / "scores.json").read_text())["scores"]
    lowest = {row["opponent"]: row["low"] for row in rows}
    assert list(lowest) == ["random", "greedy", "heuristic"]
    assert lowest["random"] > 0.9
    assert lowest["greedy"] > 0.3


def test_the_closing_table_is_saved_with_the_keys_of_format_2(trained):
    saved = json.loads((trained[0] / "scores.json").read_text())
    stored = json.loads(SAMPLE.with_name("scores-v2.json").read_text())
    assert saved["format"] == stored["format"] == 2
    assert saved.keys() == stored.keys()
    assert saved["scores"][0].keys() == stored["scores"][0].keys()


def test_the_run_folder_holds_the_settings_the_progress_and_a_picture(trained):
    run, _ = trained
    document = json.loads((run / "settings.json").read_text())
    assert document["settings"]["hidden"] == [64, 32]
    assert document["versions"]["torch"].startswith(torch.__version__.split("+")[0])
    rows = progress(run)
    assert [int(row["steps"]) for row in rows] == list(range(4096, 98305, 4096))
    assert sum(bool(row["greedy/2p/score"]) for row in rows) == 2
    assert (run / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    assert b"greedy/2p/score" in next((run / "tensorboard").iterdir()).read_bytes()
    assert not list(run.glob(".*"))


def test_the_saved_agent_acts_as_the_trained_model_does(trained):
    (run, model), batch = trained, BatchEnv(64)
    agent, step = load(run, batch.game), batch.reset()
    for _ in range(60):
        expected, _ = model.predict(
            step.observation, action_masks=step.action_mask, deterministic=True
        )
        assert np.array_equal(agent.act_batch(step.observation, step.action_mask), expected)
        step = batch.step(batch.random_actions())


def test_an_earlier_run_is_never_overwritten(capsys):
    shutil.copytree(SAMPLE, "runs/ppo-1")
    before = contents("runs/ppo-1")
    assert "is in use" in refusal(TINY + "--out runs/ppo-1", capsys)
    ppo(TINY.split())
    assert Path("runs/ppo-2/agent.safetensors").is_file()
    assert contents("runs/ppo-1") == before


def test_help_imports_neither_torch_nor_numba():
    script = Path(__file__).parents[2] / "train" / "ppo.py"
    command = [sys.executable, "-X", "importtime", script, "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "--opponents" in result.stdout
    assert "tyro" in imported
    assert not imported & {"torch", "numba"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--players 5", "players must be"),
        ("--layout standerd", "standard"),
        ("--opponents gredy", "did you mean 'greedy'"),
        ("--reward wins", "did you mean 'win'"),
        ("--reward win=much", "should look like"),
        ("--steps 0", "--steps must be"),
        ("--seed -1", "--seed must be"),
        ("--gamma nan", "--gamma must be"),
        ("--hidden 0", "--hidden must be"),
        ("--device abacus", "--device abacus"),
        ("--device meta", "--device meta"),
        ("--final-games 0", "--final-games must be"),
        ("--final-games 1000000000000000", "--final-games must be"),
        ("--rollout-steps 1000000000000", "more memory"),
        ("--resume", "no ppo run"),
        ("--resume --out nowhere", "no training run to resume"),
    ],
)
def test_a_bad_setting_gives_one_message_and_leaves_no_folder(arguments, message, capsys):
    (line,) = refusal(TINY + arguments, capsys).splitlines()
    assert message in line
    assert not list(Path().iterdir())


def test_self_play_trains_one_network_for_several_player_counts():
    ppo((SELF_PLAY + "--players 2 4 --out run").split())
    assert {"greedy/2p/score", "greedy/4p/score"} <= set(progress("run")[0])
    tensors = load_file("run/checkpoint.safetensors")
    assert not torch.equal(tensors["pool/0/0/weight"], tensors["pool/2/0/weight"])
    rows = json.loads(Path("run/scores.json").read_text())["scores"]
    assert [row["players"] for row in rows] == [2, 2, 2, 4, 4, 4]


def check_resumed(run):
    """Resume a run of `SELF_PLAY` that has its checkpoint after the third update."""
    before = load_file(f"{run}/checkpoint.safetensors")
    assert before["optimizer/0/step"] == 3
    ppo(["--resume"])
    after, rows = load_file(f"{run}/checkpoint.safetensors"), progress(run)
    assert after["optimizer/0/step"] == 6
    assert [int(row["steps"]) for row in rows] == [64, 128, 192, 256, 320, 384]
    rates = [float(row["train/learning_rate"]) for row in rows]
    assert np.diff(rates) == pytest.approx([-0.001] * 5)
    pool = [name for name in before if name.startswith("pool/")]
    assert "pool/1/0/weight" in pool
    assert all(torch.equal(before[name], after[name]) for name in pool)
    assert "pool/3/0/weight" in after
    # Three small steps away from the checkpoint.
    layer = "network/action_net.weight"
    assert 0 < (after[layer] - before[layer]).abs().max() < 0.01


def test_an_interrupted_run_goes_on_with_its_optimiser_schedule_and_pool(capsys, monkeypatch):
    report = Run.report

    def interrupt(run, done, measures):
        if done == 256:
            raise KeyboardInterrupt
        report(run, done, measures)

    with monkeypatch.context() as patch:
        patch.setattr(Run, "report", interrupt)
        assert "--resume --out runs/ppo-1" in refusal(SELF_PLAY, capsys, status=130)
    check_resumed("runs/ppo-1")


def test_a_run_stored_in_format_1_resumes_even_after_an_editor_saved_its_settings():
    settings = shutil.copytree(SAMPLE, Path("runs/ppo-1")) / "settings.json"
    settings.write_text(settings.read_text(), encoding="utf-16", newline="\r\n")
    check_resumed("runs/ppo-1")


def test_resuming_refuses_other_settings_and_a_cut_off_checkpoint(capsys):
    checkpoint = shutil.copytree(SAMPLE, Path("run")) / "checkpoint.safetensors"
    checkpoint.write_bytes(checkpoint.read_bytes()[:-9])
    before = contents("run")
    assert "--seed has changed from 0 to 1" in refusal("--resume --out run --seed 1", capsys)
    assert "the layout has changed" in refusal("--resume --out run --layout patterns", capsys)
    assert "is cut off" in refusal("--resume --out run", capsys)
    assert contents("run") == before
