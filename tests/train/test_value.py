"""Value learning, from its command line to an agent that plays."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.torch import load_file

import jungle_agents
import jungle_eval
from jungle_cli.commands import curves
from jungle_cli.commands.value import main as value
from jungle_env import Game, random_layout
from jungle_env.kernels.dice import stream_key
from jungle_env.layouts.writing import to_toml
from jungle_train import train_value
from jungle_train.runs.run import Run

DATA = Path(__file__).parents[1] / "data"
TINY = (
    "--games 12 --games-per-update 2 --hidden 2 --sheet-hidden 4 3 "
    "--minibatch 32 --reuse 1 --memory 800 --decay 1 "
    "--learning-rate 0.006 --evaluations 2 --evaluation-games 2 --final-games 2 --out run"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def optimizer_steps():
    return int(load_file("run/checkpoint.safetensors")["optimizer/0/step"])


def check_resumes_from_halfway():
    halfway = optimizer_steps()
    value(["--resume", "--out", "run"])
    rows = list(csv.DictReader(Path("run/progress.csv").read_text().splitlines()))
    assert [int(row["games"]) for row in rows] == [2, 4, 6, 8, 10, 12]
    rates = [float(row["train/learning_rate"]) for row in rows]
    assert rates == pytest.approx([0.006, 0.005, 0.004, 0.003, 0.002, 0.001])
    assert optimizer_steps() > 1.4 * halfway


def test_a_short_run_learns():
    options = "--games 800 --games-per-update 20 --sheet-hidden 32 16 --hidden 32 "
    options += "--minibatch 128 --learning-rate 0.005"
    value(f"{options} --evaluations 1 --evaluation-games 2 --final-games 2 --out run".split())
    assert jungle_eval.score("run,budget=0", "greedy", 400).low > 0.4


def test_one_network_is_trained_for_several_player_counts_on_any_layout():
    value(f"{TINY} --players 2 3 4 --layout patterns".split())
    scores = json.loads(Path("run/scores.json").read_text())["scores"]
    assert {row["players"] for row in scores} == {2, 3, 4}
    state = Game(4, "patterns").position(table=["joker"] * 5)
    assert list(jungle_agents.win_chances(state, "run")) == state.legal_actions()


def test_an_interrupted_run_goes_on_with_its_optimiser_and_schedule(monkeypatch, capsys):
    report = Run.report

    def interrupt(run, done, measures):
        if done == 10:
            raise KeyboardInterrupt
        report(run, done, measures)

    with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(Run, "report", interrupt)
        value(TINY.split())
    assert stop.value.code == 130
    assert "--resume --out run" in capsys.readouterr().err
    check_resumes_from_halfway()


@pytest.mark.parametrize("version", [1, 3])
def test_a_stored_run_plays_and_resumes(version):
    shutil.copytree(DATA / f"value-run-v{version}", "run")
    state = Game().position(table=["joker"] * 5)
    assert jungle_agents.load("run", Game()).act(state) in state.legal_actions()
    check_resumes_from_halfway()


@pytest.mark.parametrize(
    "option",
    [
        "--games 0",
        "--trace-decay 2",
        "--memory 5",
        "--hidden 0",
        "--sheet-hidden 8 600",
        "--exploration -1",
        "--judge greedy",
    ],
)
def test_a_bad_setting_is_named_and_leaves_no_folder(option, capsys):
    with pytest.raises(SystemExit):
        value(option.split())
    assert option.split()[0] in capsys.readouterr().err
    assert not Path("runs").exists()


def untrained(layout, **settings):
    sizes = {"games": 2, "games_per_update": 2, "memory": 800, "evaluation_games": 2}
    return train_value(layout=layout, evaluations=1, final_games=2, **sizes | settings)


def twin_chances(game, judge):
    """In a random game, the win chances of each set of bunches of one size in one crate."""
    state, choices = game.new_state(), np.random.default_rng(0)
    while not state.is_terminal:
        groups = {}
        if state.phase in ("cross", "bonus"):
            for action, chance in jungle_agents.win_chances(state, judge).items():
                kind, *place = game.action_names[action].split(":")
                if kind == "banana":
                    size = game.layout.crates[int(place[0])].bunches[int(place[1])]
                    groups.setdefault((place[0], size), []).append(chance)
        yield from (group for group in groups.values() if len(group) > 1)
        state.apply(
            choices.integers(6) if state.is_chance else choices.choice(state.legal_actions())
        )


@pytest.mark.parametrize("seed", [None, 0, 1, 2])
def test_twin_moves_have_one_value_on_any_layout(seed):
    layout = "standard" if seed is None else "layout.toml"
    if seed is not None:
        Path(layout).write_text(to_toml(random_layout(seed)))
    game = Game(4, layout)
    groups = list(twin_chances(game, jungle_agents.load(untrained(layout), game)))
    assert groups
    assert all(len(set(group)) == 1 for group in groups)


def test_a_seed_gives_the_same_games_on_two_threads_and_others_without_exploring():
    def first_loss(**settings):
        log = untrained("mini", games=40, games_per_update=40, **settings) / "progress.csv"
        return float(next(csv.DictReader(log.read_text().splitlines()))["train/loss"])

    assert first_loss(threads=2) == pytest.approx(first_loss(), rel=1e-4)
    assert first_loss(exploration=0) != pytest.approx(first_loss(), rel=1e-4)


def test_a_familys_network_goes_on_to_learn_one_layout():
    general = untrained("standard@0:9")
    state = Game().position(table=["joker"] * 5)
    special = untrained("standard", init=general, learning_rate=0)
    assert jungle_agents.win_chances(state, special) == jungle_agents.win_chances(state, general)


def test_with_a_judge_the_cost_is_logged_and_can_be_plotted(capsys):
    value(f"{TINY} --judge mcts --judged-games 10".split())
    last = list(csv.DictReader(Path("run/progress.csv").read_text().splitlines()))[-1]
    seed = stream_key(0, "learning curve") % 2**32
    report = jungle_eval.mistakes("run", "greedy", 10, seed=seed, judge="mcts")
    logged = [float(last[f"greedy/2p/{name}"]) for name in ("cost", "cost_low", "cost_high")]
    assert logged == pytest.approx([report.lost, report.low, report.high], abs=1e-5)
    curves.main(["run", "--cost"])
    assert f"{report.lost:.1%}" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        curves.main([str(untrained("standard")), "--cost", "--overwrite"])
    assert "train with --judge" in capsys.readouterr().err


def test_a_cost_below_zero_can_be_plotted(capsys):
    shutil.copytree(DATA / "value-run-v3", "run")
    columns = ",".join(f"greedy/2p/{name}" for name in ("cost", "cost_low", "cost_high"))
    Path("run/progress.csv").write_text(f"games,seconds,{columns}\n6,1,-0.02,-0.03,-0.01\n")
    curves.main(["run", "--cost"])
    assert "-2.0% (-3.0% to -1.0%)" in capsys.readouterr().out
