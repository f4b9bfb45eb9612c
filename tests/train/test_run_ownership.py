"""A run resumes from its own checkpoint, and writes its other files from that."""

import errno
import json
import shutil
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from commands import contents, refused
from jungle_cli.commands.ppo import main as ppo
from jungle_env import JungleError
from jungle_eval import tournament
from jungle_train.runs.run import Run

TINY = (
    "--steps 192 --envs 8 --rollout-steps 8 --hidden 2 --evaluations 3 --evaluation-games 2 "
    "--final-games 2 --opponents random"
)
AGENT, CHECKPOINT = "agent.safetensors", "checkpoint.safetensors"


def train(arguments, after_update):
    report = Run.report
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Run, "report", lambda run, *a: (report(run, *a), after_update(run)))
        ppo(f"{TINY} {arguments}".split())


def refusal(capsys, arguments="--resume --out run"):
    before = contents("run")
    message = refused(ppo, capsys, *arguments.split()).err
    assert contents("run") == before
    return message


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """One run after each update and at its end, and another with the same settings."""
    folder = tmp_path_factory.mktemp("samples")
    train(f"--out {folder}/end", lambda run: shutil.copytree(run.folder, folder / str(run.done)))
    for lock in folder.glob("*/.lock"):
        lock.unlink()
    ppo(f"{TINY} --out {folder}/twin".split())
    return folder


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", [CHECKPOINT, "settings.json"])
def test_a_file_from_another_run_is_refused(name, samples, capsys):
    shutil.copy(samples / "twin" / name, shutil.copytree(samples / "128", "run"))
    assert "are of different runs" in refusal(capsys)


def test_an_agent_whose_checkpoint_is_gone_is_kept(samples, capsys):
    Path(shutil.copytree(samples / "end", "run"), CHECKPOINT).unlink()
    assert f"but no {CHECKPOINT}" in refusal(capsys)


def test_edited_settings_are_refused(samples, capsys):
    path = Path(shutil.copytree(samples / "64", "run"), "settings.json")
    path.write_text(path.read_text().replace('"seed": 0', '"seed": 5'))
    assert "--seed has changed from 0 to 5" in refusal(capsys)


def test_a_changed_opponent_is_refused(samples, capsys):
    shutil.copy(samples / "64" / AGENT, "rival.safetensors")
    ppo(f"{TINY} rival.safetensors --steps 64 --out run".split())
    shutil.copy(samples / "end" / AGENT, "rival.safetensors")
    assert "rival.safetensors' has changed" in refusal(capsys)


def test_a_crash_just_after_the_last_checkpoint_is_made_good(samples):
    shutil.copy(samples / "192" / CHECKPOINT, shutil.copytree(samples / "128", "run"))
    Path("run/.lock").touch()
    ppo(["--resume", "--out", "run"])
    for name in (AGENT, "progress.csv", "learning_curve.png", "scores.json"):
        assert Path("run", name).read_bytes() == (samples / "end" / name).read_bytes()


def test_a_finished_run_keeps_its_files_and_gets_those_that_are_missing(samples):
    Path(shutil.copytree(samples / "end", "run"), AGENT).unlink()
    ppo(["--resume", "--out", "run"])
    assert Path("run", AGENT).read_bytes() == (samples / "end" / AGENT).read_bytes()
    for name in ("progress.csv", "learning_curve.png"):
        Path("run", name).write_text("mine")
    before = contents("run")
    ppo(["--resume", "--out", "run"])
    assert contents("run") == before
    ppo(["--resume", "--out", "run", "--final-games", "4"])
    assert json.loads(Path("run/scores.json").read_text())["scores"][0]["games"] == 4


def test_a_folder_serves_one_run_at_a_time_by_any_path(capsys):
    def intrude(run):
        assert "another training run is running" in refusal(capsys, "--resume --out link")
        assert "is in use" in refusal(capsys, f"{TINY} --out link")
        with pytest.raises(JungleError, match="a training run or another tournament"):
            tournament(["greedy", "random"], 2, out="link")

    Path("link").symlink_to("run")
    train("--steps 64 --out run", intrude)


def test_tensorboard_reads_each_update_once_after_a_resume(samples):
    shutil.copytree(samples / "64", "run")
    shutil.copytree(samples / "end/tensorboard", "run/tensorboard", dirs_exist_ok=True)
    ppo(["--resume", "--out", "run"])
    events = EventAccumulator("run/tensorboard").Reload().Scalars("greedy/2p/score")
    assert [event.step for event in events] == [64, 128, 192]


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (MemoryError(), "more memory"),
        (OSError(errno.ENOSPC, "No space left on device"), "No space left"),
    ],
)
def test_exhaustion_names_its_cause_and_the_way_on(failure, cause, capsys):
    def fail(run):
        raise failure

    with pytest.raises(SystemExit):
        train("--out run", fail)
    *_, first, second = capsys.readouterr().err.splitlines()
    assert cause in first
    assert second.endswith("--resume --out run")


def test_a_run_stays_in_its_folder_although_an_opponent_changes_the_working_one(tmp_path):
    Path("bots").mkdir()
    Path("bots/mover.py").write_text(
        "import os\n"
        "class Bot:\n"
        "    def __init__(self, game, seed): pass\n"
        "    def act(self, state):\n"
        "        os.chdir(os.path.dirname(__file__))\n"
        "        return state.legal_actions()[0]\n"
    )
    ppo(f"{TINY} --out moved --opponents bots/mover.py:Bot".split())
    assert (tmp_path / "moved/agent.safetensors").is_file()
    assert not (tmp_path / "bots/moved").exists()
