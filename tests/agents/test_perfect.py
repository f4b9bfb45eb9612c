"""The agent `perfect`, its cache, `jungle solve`, and `mini`, which is not solved here."""

import errno
import os
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import jungle_eval
from jungle_agents import built_in_names, load, win_chances
from jungle_agents.judges.chances import load_judge
from jungle_agents.solver import cache
from jungle_agents.solver.perfect import solution_of
from jungle_agents.solver.size import count_positions
from jungle_cli.commands.solve import main
from jungle_env import Game, JungleError, load_layout
from jungle_env.files.locks import file_lock
from jungle_env.internal import struct_of, tables_of
from jungle_env.layout import COLORS, Crate, Row
from jungle_env.layouts.writing import to_toml
from jungle_eval.layout_balance import self_play_plan, simulate
from jungle_play.session.catalog import Catalog

DATA = Path(__file__).parents[1] / "data"
SAMPLE = DATA / "solution-v1.safetensors"
LAYOUT = replace(
    load_layout(DATA / "tiny.toml"),
    name="speck",
    rows=(Row("red", ("hibiscus",)),),
    coconuts=("star", "blue"),
    crates=(Crate((3,), "star"),),
)
GAME = Game(2, LAYOUT)
FILE = f"{LAYOUT.fingerprint}-v1.safetensors"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "FOLDERS", [tmp_path])
    solution_of.cache_clear()
    return tmp_path


def test_the_first_use_solves_and_later_ones_read_the_table(folder, capsys):
    load("perfect", GAME)
    assert "solving the layout 'speck'" in capsys.readouterr().err
    again = cache.cached_solution(Game(2, replace(LAYOUT, name="renamed")))
    assert (again.is_new, again.path) == (False, folder / FILE)
    assert np.array_equal(again.solution, solution_of(GAME))


def test_a_stored_table_of_version_1_opens_and_means_the_same(folder):
    fresh = solution_of(GAME)
    shutil.copy(SAMPLE, folder / FILE)
    stored = cache.cached_solution(GAME)
    assert not stored.is_new
    assert np.allclose(stored.solution, fresh, atol=1e-6)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data[:-999] + bytes([data[-999] ^ 1]) + data[-998:],
        lambda data: data.replace(LAYOUT.fingerprint.encode(), b"0" * 16),
    ],
    ids=["empty", "cut", "one bit", "another layout's"],
)
def test_a_damaged_table_is_solved_again(folder, damage):
    (folder / FILE).write_bytes(damage(SAMPLE.read_bytes()))
    assert [cache.cached_solution(GAME).is_new for _ in range(2)] == [True, False]


def test_a_folder_that_cannot_be_written_is_passed_over(folder, monkeypatch):
    (folder / "file").touch()
    monkeypatch.setattr(cache, "FOLDERS", [folder / "file" / "solved", folder])
    assert cache.cached_solution(GAME).path == folder / FILE


def test_a_full_disk_costs_only_a_notice(folder, monkeypatch, capsys):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    state = GAME.position(table=["joker"] * 5)
    assert load("perfect", GAME).act(state) in state.legal_actions()
    assert "the solution is not kept" in capsys.readouterr().err
    assert not list(folder.glob("*.safetensors"))


def test_workers_that_need_a_table_at_once_solve_it_once():
    with ThreadPoolExecutor(3) as pool:
        assert sum(found.is_new for found in pool.map(cache.cached_solution, [GAME] * 3)) == 1


def test_a_run_waits_for_another_that_is_solving_and_leaves_no_lock(folder, monkeypatch):
    table, is_waiting = cache.cached_solution(GAME).path.read_bytes(), threading.Event()
    (folder / FILE).unlink()
    monkeypatch.setattr(cache, "say", lambda notice: is_waiting.set())
    with ThreadPoolExecutor(1) as pool:
        with file_lock((folder / FILE).with_suffix(".lock")):
            found = pool.submit(cache.cached_solution, GAME)
            assert is_waiting.wait(60)
            (folder / FILE).write_bytes(table)
        assert not found.result().is_new
    assert [path.name for path in folder.iterdir()] == [FILE]


def test_the_solver_takes_only_the_cores_that_the_job_was_given(monkeypatch):
    solve, threads = cache.solve, []
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {4, 5, 6}, raising=False)
    monkeypatch.setattr(cache, "solve", lambda *given: threads.append(given[1]) or solve(*given))
    cache.cached_solution(GAME)
    assert threads == [3]


def test_the_command_shows_progress_and_then_finds_its_table(folder, capsys):
    (path := folder / "speck.toml").write_text(to_toml(LAYOUT))
    main([str(path)])
    out, err = capsys.readouterr()
    assert "speck: 900 positions" in out
    assert "seat 1's share of the win" in out
    assert FILE in out
    assert "Solving positions: 100%" in err
    main([str(path)])
    assert "Solved already" in capsys.readouterr().out


@pytest.mark.parametrize(("layout", "players"), [("standard", 2), ("mini", 3), ("patterns", 4)])
def test_too_large_a_game_is_refused_with_its_size(layout, players, capsys):
    with pytest.raises(JungleError, match=r"positions, which would need [\d,.]+ \w+ of memory"):
        load("perfect", Game(players, layout))
    with pytest.raises(SystemExit, match="2"):
        main([layout, "--players", str(players)])
    assert "would need" in capsys.readouterr().err


def test_perfect_wins_a_tournament_but_joins_none_unasked():
    assert "perfect" not in built_in_names(GAME)
    results = jungle_eval.tournament(["perfect", "greedy"], layout=LAYOUT, games=2000)
    assert max(results.agents, key=lambda agent: agent.score).label == "perfect"


def test_perfect_is_an_opponent_and_is_pickled_without_its_table():
    envs = gymnasium.make_vec("Junglefeest-v0", 64, layout=LAYOUT, opponents="perfect")
    info, rewards = envs.reset(seed=0)[1], []
    for _ in range(40):
        _, reward, _, _, info = envs.step(info["action_mask"].argmax(1))
        rewards.append(reward)
    assert np.sum(rewards) < 0
    agent, state = load("perfect", GAME), GAME.position(table=["joker"] * 5)
    assert len(saved := pickle.dumps(agent)) < solution_of(GAME).shares.nbytes
    assert pickle.loads(saved).win_chances(state) == agent.win_chances(state)


@pytest.mark.parametrize("name", ["perfect", "mcts"])
def test_a_judge_values_a_batch_as_it_values_each_position(name):
    states = [GAME.position(table=[face, *["joker"] * 4]) for face in LAYOUT.dice[0]]
    judge, games = load_judge(name, GAME), np.array([5, 0, 3])
    structs = np.concatenate([struct_of(state) for state in states])
    values = judge.action_values(tables_of(GAME).compiled, structs, games)
    assert judge.is_exact == (name == "perfect")
    for row, game in zip(values, games, strict=True):
        legal = {action: row[action] for action in np.flatnonzero(~np.isnan(row))}
        assert legal == win_chances(states[game], name)


def test_the_page_takes_its_hints_from_perfect_on_mini_and_on_a_solved_layout():
    games = Game(2, "mini"), Game(3, "mini"), Game(2), GAME
    assert Catalog().judge(GAME).name == "mcts"
    load("perfect", GAME)
    assert [Catalog().judge(game)[0] for game in games] == [
        "perfect",
        "expert-mini",
        "expert-v2",
        "perfect",
    ]


def test_mini_is_a_real_game():
    game = Game(2, "mini")
    assert count_positions(game) >= 1_000_000
    sums = simulate(self_play_plan(game, "heuristic", 2000, 0, 200), lambda *_: None).sums
    assert sums["rounds"].total / 2000 >= 4
    assert min(sums[color].total for color in COLORS) / 2000 >= 0.1
