"""A run that is killed, or whose disk fills up, goes on from its last whole checkpoint."""

import csv
import errno
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from jungle_eval import tournament

COMMON = "--hidden 2 --evaluations 4 --evaluation-games 2 --final-games 2 --out run"
RUNS = {
    "ppo": (f"{COMMON} --steps 256 --envs 8 --rollout-steps 8 --opponents self", "steps", 64),
    "value": (f"{COMMON} --games 8 --games-per-update 2 --memory 800", "games", 2),
}
# Dies with the third checkpoint half written.
KILLED_RUN = """
import os, pathlib, sys
from importlib import import_module
write, checkpoints = pathlib.Path.write_bytes, []
def write_or_die(path, data):
    checkpoints.extend([path] * ("checkpoint" in path.name))
    if len(checkpoints) == 3:
        write(path, data[:100])
        os._exit(9)
    return write(path, data)
pathlib.Path.write_bytes = write_or_die
import_module("jungle_cli.commands." + sys.argv[1]).main(sys.argv[2:])
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def logged(unit):
    return [int(row[unit]) for row in csv.DictReader(Path("run/progress.csv").read_text().split())]


def check_resumes_after_two_updates(method):
    _, unit, update = RUNS[method]
    assert logged(unit) == [update, 2 * update]
    before = Path("run/progress.csv").read_text()
    import_module("jungle_cli.commands." + method).main(["--resume", "--out", "run"])
    assert logged(unit) == [update, 2 * update, 3 * update, 4 * update]
    assert Path("run/progress.csv").read_text().startswith(before)


def test_a_killed_run_resumes():
    arguments = [sys.executable, "-c", KILLED_RUN, "ppo", *RUNS["ppo"][0].split()]
    assert subprocess.run(arguments, capture_output=True).returncode == 9
    assert list(Path("run").glob("*.partial*"))
    check_resumes_after_two_updates("ppo")
    assert not list(Path("run").glob("*.partial*"))


def test_a_tournament_removes_half_written_files_and_no_others():
    Path("out").mkdir()
    for name in (".results.0123abcd.partial.json", ".notes.partial.txt", "a.0123abcd.partial"):
        Path("out", name).touch()
    tournament(["random", "greedy"], games=2, workers=1, out="out")
    left = {path.name for path in Path("out").glob("*.partial*")}
    assert left == {".notes.partial.txt", "a.0123abcd.partial"}


@pytest.mark.parametrize("method", RUNS)
def test_a_full_disk_is_named_and_the_run_resumes(method, monkeypatch, capsys):
    write, checkpoints = Path.write_bytes, []

    def write_until_full(path, data):
        checkpoints.extend([path] * ("checkpoint" in path.name))
        if len(checkpoints) == 3:
            write(path, data[:100])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(path, data)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "write_bytes", write_until_full)
        import_module("jungle_cli.commands." + method).main(RUNS[method][0].split())
    message = capsys.readouterr().err
    assert f"No space left on device: '{Path.cwd()}/run/checkpoint.safetensors'" in message
    assert "--resume --out run" in message
    check_resumes_after_two_updates(method)
