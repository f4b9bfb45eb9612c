"""`jungle`, which lists the other commands and runs one of them."""

import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

from jungle_cli.main import SUBCOMMANDS, main


@pytest.fixture
def jungle(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["jungle", *arguments])
        status = 0
        try:
            main()
        except SystemExit as ending:
            status = ending.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("arguments", [[], ["--help"], ["-h"], ["help"]])
def test_it_lists_every_command_with_a_line(jungle, arguments):
    status, out, _ = jungle(*arguments)
    assert status == 0
    listed = [line.split(maxsplit=1) for line in out.splitlines()]
    assert all([name, summary] in listed for name, (_, summary) in SUBCOMMANDS.items())


def test_the_installed_command_lists_without_the_slow_libraries():
    program = Path(sys.executable).with_name("jungle")
    run = subprocess.run(
        [sys.executable, "-X", "importtime", program], capture_output=True, text=True, check=True
    )
    imported = {line.split()[-1] for line in run.stderr.splitlines()}
    assert "jungle_cli.main" in imported
    assert not imported & {"numba", "numpy", "torch"}
    assert "tournament" in run.stdout


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_every_command_answers_help_under_its_own_name(jungle, name):
    status, out, _ = jungle(name, "--help")
    assert status == 0
    assert f"jungle {name} " in out.splitlines()[0]


def test_it_tells_its_version(jungle):
    assert jungle("--version") == (0, f"jungle {distribution('junglefeest').version}\n", "")


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("turnament", "did you mean 'tournament'?"),
        ("PPO", "did you mean 'ppo'?"),
        ("xyz", "choose from play, tournament"),
        ("--games", "unrecognized arguments: --games"),
    ],
)
def test_a_misspelt_command_gets_advice(jungle, typed, advice):
    status, out, err = jungle(typed, "4")
    assert (status, out) == (2, "")
    assert advice in err


@pytest.mark.parametrize("line", ["solve mini@0:9", "play --terminal --layout mini@0:9"])
def test_a_command_that_needs_one_layout_says_how_to_get_one_of_a_family(jungle, line):
    status, _, err = jungle(*line.split())
    assert status == 2
    assert "a single layout is needed here, such as the one that `jungle layout new" in err


def test_a_command_gets_its_arguments_and_keeps_its_exit_status(jungle):
    status, out, _ = jungle("layout", "check", "standard")
    assert (status, out.splitlines()[0]) == (0, "standard: valid")
    status, _, err = jungle("layout", "check", "missing.toml")
    assert status == 2
    assert "missing.toml" in err
