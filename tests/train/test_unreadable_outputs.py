import shutil
from pathlib import Path

import pytest
import torch

from commands import refused
from jungle_cli.commands.ppo import main as ppo
from jungle_train.ppo.training import PpoLearner

DATA = Path(__file__).parents[1] / "data"


def refusal(capsys, *arguments):
    return refused(ppo, capsys, *arguments).err


def test_a_network_too_large_to_be_loaded_is_refused_before_training(tmp_path, capsys):
    assert "256 MiB" in refusal(capsys, "--out", tmp_path / "run", "--hidden", *[2048] * 17)
    assert not list(tmp_path.iterdir())


def test_a_diverged_network_does_not_replace_the_last_checkpoint(tmp_path, capsys, monkeypatch):
    run, tensors = shutil.copytree(DATA / "run-v1", tmp_path / "run"), PpoLearner.tensors
    before = (run / "checkpoint.safetensors").read_bytes()
    diverged = {"network/weight": torch.tensor([torch.nan])}
    monkeypatch.setattr(PpoLearner, "tensors", lambda learner: tensors(learner) | diverged)
    assert "training has diverged" in refusal(capsys, "--resume", "--out", run)
    assert (run / "checkpoint.safetensors").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "sample", "cause"),
    [
        ("settings.json", "results-v1.json", "does not hold the settings of a ppo run"),
        (
            "checkpoint.safetensors",
            "weights-v1.safetensors",
            "is not a checkpoint, though it may be an agent's",
        ),
        ("checkpoint.safetensors", "arrays-v1.npz", "is cut off or is not a checkpoint"),
    ],
)
def test_a_file_of_another_kind_in_a_run_is_refused_with_what_was_expected(
    name, sample, cause, tmp_path, capsys
):
    run = shutil.copytree(DATA / "run-v1", tmp_path / "run")
    shutil.copy(DATA / sample, run / name)
    assert cause in refusal(capsys, "--resume", "--out", run)
