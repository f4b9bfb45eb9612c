"""`jungle play --terminal`, and what the command refuses."""

import io
import re
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from jungle_agents.kernels.evaluation import OUTPUTS
from jungle_agents.kernels.features import feature_count
from jungle_agents.networks.weights_file import save_weights
from jungle_cli.commands.play import main
from jungle_env import Game, random_layout, read_records
from jungle_env.internal import tables_of
from jungle_env.layouts.writing import to_toml


@pytest.fixture
def play(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(typed, *arguments):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        main([*arguments, "--terminal", "--seed", "5"])
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("layout", ["standard", "patterns"])
def test_a_whole_game_is_played_and_saved(play, layout):
    seats = ["Red=human", "greedy", "human"]
    output = play("1\n" * 400, *seats, "--layout", layout, "--save", "game.jsonl")
    [record] = read_records("game.jsonl")
    assert record.finished
    assert record.agents == ("Red", "greedy", "Player 3")
    assert re.search(rf"Game over: .* with {max(record.stars)} stars", output)
    *_, end = record.positions()
    last_sheets = output[output.rindex("\nRed: ") :]
    assert last_sheets.count("[x]") == sum(len(end.sheet(seat)) for seat in range(3))


def test_hints_mistakes_and_undone_moves_leave_no_trace(play):
    play("1\n1\nsave plain.jsonl\n", "human", "random")
    typed = "HINT\n99\nundo\nsave\n2\nundo\n 1 \nsheets\n1\nsave other.jsonl\nsave plain.jsonl\nq\n"
    output = play(typed, "human", "random")
    assert list(read_records("other.jsonl")) == list(read_records("plain.jsonl"))
    assert re.search(r"Win chances by expert-v2:\n +1 +\d+\.\d%", output)
    for complaint in ("no move to take back", "name a file", "exists already"):
        assert complaint in output


def test_ctrl_c_keeps_the_game(play, monkeypatch):
    def interrupt(prompt):
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.input", interrupt)
    with pytest.raises(SystemExit) as ending:
        play("", "greedy", "human", "--save", "game.jsonl")
    assert ending.value.code == 130
    [record] = read_records("game.jsonl")
    assert not record.finished


def test_a_name_cannot_steer_the_terminal(play):
    output = play("", "\x1b[2J=human", "greedy")
    assert "\x1b" not in output
    assert "\\x1b[2J chooses" in output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["human", "--terminal"], "2 to 4 seats"),
        (["human", "gready", "--terminal"], "did you mean 'greedy'"),
        (["human", "expert", "--layout", "patterns", "--terminal"], "not on offer"),
        (["--agents", "greedy=random"], "is taken"),
        (["--agents", "missing.safetensors"], "missing.safetensors"),
        (["--layout", "missing.toml"], "missing.toml"),
        (["--seed", "-1", "--terminal"], "seed must be"),
        (["--port", "70000"], "--port must be"),
        (["--save", "game.jsonl"], "needs --terminal"),
        (["--terminal", "--save", "."], "exists already"),
        (["--terminal", "--save", "missing/game.jsonl"], "no folder"),
        (["--terminal", "--replay", "game.jsonl"], "leave out --terminal"),
        (["--seed", "1", "--replay", "game.jsonl"], "takes no seats or --seed"),
    ],
)
def test_bad_arguments_get_a_plain_message(arguments, cause, capsys):
    with pytest.raises(SystemExit) as ending:
        main(arguments)
    assert ending.value.code == 2
    assert cause in capsys.readouterr().err


def test_a_port_in_use_is_named(capsys):
    pytest.importorskip("uvicorn", reason="needs the play extra")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit):
        main(["--port", str(port := taken.getsockname()[1]), "--no-browser"])
    assert f"port {port} cannot be used" in capsys.readouterr().err


def test_only_the_browser_needs_the_extra():
    script = (
        "import sys; sys.modules.update(starlette=None, uvicorn=None)\n"
        "from jungle_cli.commands.play import main\n"
        "main(['greedy', 'random', '--terminal']); main(['--no-browser'])"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "Game over" in run.stdout
    assert "install the 'play' extra" in run.stderr


def test_hints_come_from_a_named_value_network_that_fits_or_else_from_mcts(play):
    Path("my.toml").write_text(to_toml(random_layout(41)))
    game = Game(2, "my.toml")
    weight = np.zeros((feature_count(tables_of(game).compiled), OUTPUTS))
    save_weights("net.safetensors", "value", [(weight, np.zeros(OUTPUTS))], [game], {})
    options = ["--layout", "my.toml", "--agents", "mine=net.safetensors"]
    assert "Win chances by mine" in play("hint\n", "human", "mine", *options)
    output = play("hint\n", "--layout", "my.toml")
    assert "Rough win chances by mcts" in output
    assert "\n  jungle judge my.toml --players 2\n" in output


@pytest.mark.parametrize(
    ("name", "cause"), [("nowhere/game.jsonl.gz", "no folder"), ("broken-link", "exists already")]
)
def test_a_name_that_cannot_be_saved_is_refused_before_the_game(name, cause, tmp_path, capsys):
    (tmp_path / "broken-link").symlink_to("nowhere")
    with pytest.raises(SystemExit):
        main(["greedy", "random", "--terminal", "--save", str(tmp_path / name)])
    printed = capsys.readouterr()
    assert cause in printed.err
    assert not printed.out


def test_a_choice_is_worded_for_people_and_names_its_cell_as_the_sheet_does(play):
    output = play("1\njoker:leave\nflower:1:0\n", "Ann=human", "greedy")
    assert "Ann gives a joker a green role, or leaves it:" in output
    assert "1  Flower 1 of row 2 (yellow) [flower:1:0]" in output
    assert re.search(r"row 2 yellow +\[flower:1:0\]", output)
    assert "- Ann crosses flower 1 of row 2 (yellow)" in output


@pytest.mark.parametrize("layout", ["mini", "patterns", "standard"])
def test_no_word_is_doubled_and_only_a_joker_that_can_be_left_is_offered_so(play, layout):
    output = play("rules\n" + "2\n1\n" * 400, "human", "human", "human", "--layout", layout)
    assert "coconut" in output
    assert not re.search(r"\b([a-z]+)( ?\+ ?| )\1\b|half halves", output)
    jokers = re.findall(r"gives a joker .*?\n> ", output, re.DOTALL)
    offers = {("or leaves it" in asked, "Leave the joker" in asked) for asked in jokers}
    # On mini, a joker that must be used has only one role, so nobody is asked.
    assert offers == {(True, True), (layout == "mini",) * 2}


def test_the_last_round_is_announced_once_a_big_star_is_won(play):
    before, _, after = play("1\n" * 400, "human", "human", "human").partition("a big star\n")
    assert "Last round" not in before
    assert re.search(r"Last round: Player \d won a big star.", after)


def test_leaving_a_joker_is_the_last_choice_and_the_rules_are_at_hand(play):
    output = play("rules\n1\n", "Ann=human", "greedy")
    assert "The game ends with the round in which someone wins a big star." in output
    assert re.search(r"\n +[2-9]  Leave the joker\n> ", output)
