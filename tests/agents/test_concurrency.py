"""Results do not depend on threads, batch sizes or forks, and arrays stay the caller's."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from jungle_env import BatchEnv

AGENTS = [
    "random",
    "greedy",
    "heuristic",
    f"{Path(__file__).parents[1]}/data/weights-v1.safetensors,sample=true",
]


def random_games(num_envs=64, threads=1, players=2, first=64):
    batch, seen = BatchEnv(num_envs, players, threads=threads, reward="margin"), []
    batch.reset()
    for _ in range(150):
        step = batch.step(batch.random_actions())
        ours = step.finished < first
        seen += [array[:first].tobytes() for array in astuple(step)[:6]]
        seen += [array[ours].tobytes() for array in astuple(step)[6:]]
    return seen


def versus_steps(opponent, num_envs):
    envs = gymnasium.make_vec("jungle_env:Junglefeest-v0", num_envs, opponents=opponent, players=3)
    info = envs.reset(seed=0)[1]
    for _ in range(80):
        *arrays, info = envs.step(info["action_mask"].argmax(axis=1))
        yield [*arrays, *info.values()]


def games_against(opponent, num_envs=24):
    return [[array[:3].tobytes() for array in step] for step in versus_steps(opponent, num_envs)]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(5, 200), st.integers(1, 9), st.integers(2, 4))
def test_random_games_are_identical_for_any_size_and_thread_count(num_envs, threads, players):
    assert random_games(num_envs, threads, players, 5) == random_games(5, 1, players, 5)


@pytest.mark.parametrize("opponent", AGENTS, ids=["random", "greedy", "heuristic", "network"])
def test_compiled_agents_play_identically_in_any_batch_and_on_several_threads_at_once(opponent):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(games_against, [opponent] * 3, [24, 41, 64]))
    assert results == [games_against(opponent, 3)] * 3


def test_threads_are_safe_beside_pytorch():
    matrix = torch.ones(200, 200)
    with ThreadPoolExecutor(1) as pool:
        games = pool.submit(random_games, threads=3)
        while not games.done():
            assert (matrix @ matrix == 200).all()
    assert games.result() == random_games()


def threaded_games():
    return random_games(threads=3), games_against("greedy")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_threads_after_its_parent_did():
    expected = threaded_games()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(threaded_games).get(timeout=60) == expected


def test_the_vector_env_never_overwrites_what_it_returned():
    kept = [(array, array.copy()) for step in versus_steps("random", 8) for array in step]
    assert all(np.array_equal(*pair) for pair in kept)


@pytest.mark.parametrize("reuse", [False, True])
def test_steps_share_memory_only_with_reuse_buffers(reuse):
    batch = BatchEnv(8, threads=2, reuse_buffers=reuse)
    batch.reset()
    first, second = (list(vars(batch.step(batch.random_actions())).values()) for _ in range(2))
    assert list(map(np.shares_memory, first[:6], second[:6])) == [reuse] * 6
