"""Opponents that play on by themselves, and on threads, make the moves that they always did."""

import gymnasium
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import jungle_agents
from generated_layouts import generated_layout
from jungle_env import BatchEnv, JungleError
from jungle_env.layouts.loading import layout_from_dict
from jungle_train import VersusVecEnv


class OneAtATime:
    """A built-in agent that is asked for each decision, as in a tournament."""

    def __init__(self, name, game):
        self.agent = jungle_agents.load(name, game)

    def act(self, state):
        raise AssertionError("a batch never asks this way")

    def act_on_states(self, layouts, states, games, luck):
        return self.agent.act_on_states(layouts, states, games, luck)


def one_at_a_time(names):
    return [lambda game, seed, name=name: OneAtATime(name, game) for name in names]


def some_legal(masks, generator):
    return (masks * generator.integers(1, 99, masks.shape)).argmax(1)


def games(count, steps, **options):
    envs, generator = (
        gymnasium.make_vec("Junglefeest-v0", count, **options),
        np.random.default_rng(0),
    )
    info, seen = envs.reset(seed=5)[1], []
    for _ in range(steps):
        *step, info = envs.step(some_legal(info["action_mask"], generator))
        seen += [array.tobytes() for array in step]
    return seen


@pytest.mark.parametrize(
    ("names", "count"),
    [
        (["random"], 4200),
        (["greedy"], 300),
        (["heuristic"], 300),
        (["ppo,sample=true"], 300),
        (["expert"], 24),
        (["mcts", "greedy", "random"], 24),
    ],
)
def test_they_play_as_when_asked_for_each_decision_on_any_number_of_threads(names, count):
    expected = games(count, 40, players=3, opponents=one_at_a_time(names))
    for threads in (1, 3):
        assert games(count, 40, players=3, opponents=names, threads=threads) == expected


@settings(max_examples=16, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from(["greedy", "heuristic"]))
@example(18, "greedy")  # These fill the tree.
@example(33, "heuristic")
def test_a_tree_that_serves_a_whole_turn_gives_the_same_moves_on_any_layout(seed, name):
    options = {"layout": layout_from_dict(generated_layout(seed), "odd"), "players": 2 + seed % 3}
    expected = games(6, 25, opponents=one_at_a_time([name]), **options)
    assert games(6, 25, opponents=name, **options) == expected


def test_the_vec_env_gives_the_same_games_on_threads():
    def play(threads):
        env, generator = (
            VersusVecEnv(400, players=[2, 4], threads=threads),
            np.random.default_rng(0),
        )
        env.reset()
        return [env.step(some_legal(env.action_masks(), generator))[0].tobytes() for _ in range(30)]

    assert play(2) == play(1)


def test_a_batch_large_enough_for_threads_gives_the_same_games_on_them():
    batches = [BatchEnv(40_000, threads=threads, max_rounds=3) for threads in (1, 3)]
    for batch in batches:
        batch.reset()
    finished = 0
    for _ in range(25):
        alone, shared = (vars(batch.step(batch.random_actions())) for batch in batches)
        assert all(np.array_equal(alone[name], shared[name]) for name in alone)
        finished += len(alone["finished"])
    assert finished > 40_000


@pytest.mark.parametrize("threads", [0, 257, 1.5])
def test_a_wrong_number_of_threads_is_refused(threads):
    with pytest.raises(JungleError, match="threads must be"):
        gymnasium.make_vec("Junglefeest-v0", 2, threads=threads)
