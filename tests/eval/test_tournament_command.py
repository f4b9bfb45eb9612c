import hashlib
import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from jungle_cli.commands.tournament import main
from jungle_eval import load_results

TESTS = Path(__file__).parents[1]
BOT = """
class Bot:
    def __init__(self, game, seed, index=0):
        self.index = index

    def act(self, state):
        return state.legal_actions()[self.index]
"""


@pytest.fixture(autouse=True)
def in_a_folder_with_a_bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lr=1").mkdir()
    Path("lr=1/bot.py").write_text(BOT)


def saved():
    return json.loads(Path("out/results.json").read_text())


def refusal(arguments, capsys):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 2
    return capsys.readouterr().err


def test_help_needs_no_heavy_library():
    script = [sys.executable, "-X", "importtime", TESTS.parent / "eval/tournament.py", "--help"]
    done = subprocess.run(script, capture_output=True, text=True, check=True)
    assert "--games" in done.stdout
    assert not [name for name in ("numba", "scipy") if name in done.stderr]


def test_the_command_in_stored_results_reproduces_them():
    sample = json.loads(load_results(TESTS / "data/results-v1.json").to_json(), parse_float=rounded)
    sample["command"] = sample["command"].replace("jungle-tournament", "jungle tournament")
    main(shlex.split(sample["command"])[2:])
    found = json.loads(Path("out/results.json").read_text(), parse_float=rounded)
    assert found.pop("versions").keys() == sample.pop("versions").keys()
    assert found == sample


def rounded(text):
    return round(float(text), 8)


def test_a_bot_file_plays_with_a_label_and_options_and_is_hashed():
    main(["lr=1/bot.py:Bot", "last=lr=1/bot.py:Bot,index=-1", "--games", "2", "--out", "out"])
    digest = hashlib.sha256(Path("lr=1/bot.py").read_bytes()).hexdigest()
    assert [(agent["label"], agent["spec"], agent["sha256"]) for agent in saved()["agents"]] == [
        ("lr=1/bot.py:Bot", "lr=1/bot.py:Bot", digest),
        ("last", "lr=1/bot.py:Bot,index=-1", digest),
    ]


def test_earlier_results_are_never_replaced(capsys):
    main(["random", "greedy", "--games", "2", "--out", "out"])
    before = saved()
    assert "already holds" in refusal(["random", "greedy", "--out", "out"], capsys)
    assert saved() == before


def test_a_file_is_refused_as_the_output_folder(capsys):
    assert "cannot be the output folder" in refusal(
        ["random", "greedy", "--out", "lr=1/bot.py"], capsys
    )


def test_a_faulty_bot_is_named_with_its_position(capsys):
    message = refusal(["bad=lr=1/bot.py:Bot,index=99", "random", "--out", "out"], capsys)
    assert "agent 'bad' raised IndexError" in message
    assert str(Path("out/position.json")) in message


def test_names_stay_text_in_the_terminal(capsys):
    main(["[red]a=random", "\x1b[2Jb=random", "--games", "2"])
    printed = capsys.readouterr().out
    assert "cannot tell" in printed
    assert "[red]a" in printed
    assert "\\x1b[2Jb" in printed
    assert "\x1b" not in printed + refusal(["\x1b[2J.safetensors"], capsys)
