"""Training from Python: keywords, the callback, and what a run leaves of the process."""

import csv
import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import jungle_eval
from jungle_agents.solver.size import check_solvable
from jungle_env import JungleError
from jungle_train import VersusVecEnv, train_ppo, train_value
from protocol_scores import protocol_score

COMMON = {"hidden": 2, "evaluations": 3, "evaluation_games": 2, "final_games": 2, "threads": 1}
VALUE = COMMON | {"games": 6, "games_per_update": 2, "memory": 800}
PPO = COMMON | {"steps": 192, "envs": 8, "rollout_steps": 8, "minibatch": 64}
BOTH = pytest.mark.parametrize(("train", "tiny"), [(train_ppo, PPO), (train_value, VALUE)])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def progress(run):
    rows = csv.DictReader((run / "progress.csv").read_text().splitlines())
    return [{name: float(cell) for name, cell in row.items() if cell} for row in rows]


def weights(run):
    return {name: array.tobytes() for name, array in load_file(run / "agent.safetensors").items()}


def process_state():
    generators = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    return generators, torch.get_rng_state().tolist(), torch.get_num_threads()


@BOTH
def test_a_function_trains_what_its_command_trains_whatever_the_callback_draws(train, tiny):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in tiny.items()]
    import_module("jungle_cli.commands." + train.__name__.removeprefix("train_")).main(
        [*flags, "--out", "command"]
    )
    run = train(**tiny, out="function", callback=lambda _: (torch.rand(1), np.random.rand()))
    assert run == Path("function")
    assert weights(run) == weights(Path("command"))


@BOTH
def test_false_stops_a_run_which_then_resumes(train, tiny):
    seen = []
    run = train(**tiny, callback=lambda row: seen.append(row) or len(seen) < 2)
    assert len(seen) == 2
    assert seen == progress(run)
    assert jungle_eval.score(run, "random", 2).games == 2
    assert not (run / "scores.json").exists()
    assert train(resume=True, out=run, callback=seen.append) == run
    assert len(seen) == 3
    assert seen == progress(run)
    assert seen[-1]["evaluation_seconds"] >= seen[0]["evaluation_seconds"]
    assert (run / "scores.json").exists()


@pytest.mark.parametrize(("answer", "rows"), [(None, 3), (0, 3), (True, 3), (np.False_, 1)])
def test_nothing_but_false_stops_a_run(answer, rows):
    assert len(progress(train_value(**VALUE, callback=lambda _: answer))) == rows


def test_an_error_in_the_callback_is_the_callers_and_loses_nothing():
    with pytest.raises(ZeroDivisionError, match="--resume --out run"):
        train_value(**VALUE, out="run", callback=lambda _: 1 / 0)
    assert len(progress(train_value(resume=True, out="run"))) == 3


@BOTH
def test_a_run_leaves_the_threads_and_the_generators_as_they_were(train, tiny):
    before = process_state()
    with torch.no_grad():
        train(**tiny | {"threads": torch.get_num_threads() + 1})
    assert process_state() == before


def test_runs_in_threads_get_their_own_folders_and_keep_to_their_seeds():
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda seed: train_value(**VALUE, seed=seed), [1, 2, 1]))
    assert len(set(runs)) == 3
    assert weights(runs[0]) == weights(runs[2]) != weights(runs[1])


def test_keywords_take_the_forms_that_python_gives():
    forms = {"players": np.arange(2, 4), "opponents": "random", "steps": 64.0, "seed": np.int64(3)}
    run = train_ppo(**PPO | forms, reward={"win": 1, "margin": 0.5}, out=Path("run"), init=None)
    saved = json.loads((run / "settings.json").read_text())["settings"]
    assert [saved[name] for name in forms] == [[2, 3], ["random"], 64, 3]
    assert saved["reward"] == "win=1,margin=0.5"


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"step": 5}, "did you mean 'steps'"),
        ({"steps": "many"}, "steps cannot be 'many'"),
        ({"steps": True}, "steps cannot be True"),
        ({"steps": 1.5}, "steps cannot be 1.5"),
        ({"steps": 0}, "--steps must be"),
        ({"players": [2, "3"]}, "players cannot be"),
        ({"opponents": [print]}, "opponents cannot be"),
        ({"reward": {"wins": 1}}, "did you mean 'win'"),
        ({"out": 3}, "out cannot be 3"),
        ({"callback": "print"}, "callback must be a function"),
    ],
)
def test_a_bad_keyword_is_named_and_leaves_no_folder(keywords, cause):
    with pytest.raises(JungleError, match=cause):
        train_ppo(**PPO | keywords)
    assert not list(Path().iterdir())


def test_a_curve_under_unseen_v1_has_the_protocols_score_on_unseen_layouts():
    rows, settings = [], PPO | {"evaluations": 1, "evaluation_games": 24}
    run = train_ppo(**settings, layout="standard@0:3", protocol="unseen-v1", callback=rows.append)
    expected = protocol_score(run, "greedy", 2, 24, "unseen-v1")
    assert rows[-1]["greedy/2p/high"] == round(expected.high, 5)
    with pytest.raises(JungleError, match="give --layout standard@0:"):
        train_ppo(**settings, protocol="unseen-v1")


def test_scores_on_several_threads_are_those_of_the_plain_function():
    run = train_value(**VALUE | {"threads": 2, "final_games": 520})
    saved = json.loads((run / "scores.json").read_text())
    expected = jungle_eval.score(run, "random", 520, seed=saved["seed"])
    assert saved["scores"][0] == {"opponent": "random", "players": 2, **asdict(expected)}


@pytest.mark.parametrize(
    "start",
    [
        lambda **mix: VersusVecEnv(4, "perfect", **mix),
        lambda **mix: train_ppo(**PPO, opponents="perfect", **mix),
        lambda **mix: train_value(**VALUE, judge="perfect", **mix),
    ],
)
def test_perfect_refuses_three_players_before_it_solves_the_game_for_two(start, monkeypatch):
    def solved(game):
        check_solvable(game)
        raise AssertionError("solved first")

    monkeypatch.setattr("jungle_agents.solver.perfect.solution_of", solved)
    with pytest.raises(JungleError, match="with 3 players"):
        start(players=[2, 3], layout="mini")


@pytest.mark.parametrize(
    ("train", "settings", "points"),
    [
        (train_ppo, {"steps": 32, "envs": 2, "rollout_steps": 8}, [16, 32]),
        (train_value, {"games": 4, "games_per_update": 2, "reuse": 1, "memory": 800}, [2, 4]),
    ],
)
def test_each_evaluations_agent_is_kept_across_a_resume(train, settings, points):
    small = {
        "hidden": 2,
        "minibatch": 16,
        "evaluations": 2,
        "evaluation_games": 2,
        "final_games": 2,
    }
    run = train(**settings, **small, keep_snapshots=True, callback=lambda row: False)
    agents = [(run / "agent.safetensors").read_bytes()]
    next(run.glob("snapshots/*")).unlink()  # As if it was killed right after the checkpoint.
    train(out=run, resume=True)
    agents.append((run / "agent.safetensors").read_bytes())
    kept = sorted(run.glob("snapshots/*"))
    assert [int(path.stem) for path in kept] == points
    assert [path.read_bytes() for path in kept] == agents
    assert jungle_eval.tournament(kept, 2).games == 2
