"""Many games at once."""

import copy
from dataclasses import astuple

import numpy as np
import pytest

from env_play import NO_CHOICES
from jungle_env import BatchEnv, IllegalActionError, JungleError


def history(batch, steps=150, slots=8):
    """Every step's arrays for the first slots, with the first legal action always played."""
    step, seen = batch.reset(), []
    for _ in range(steps):
        step = batch.step(step.action_mask.argmax(axis=1))
        seen.append([array[:slots].tobytes() for array in astuple(step)[:6]])
    return seen


def positions(batch):
    return [batch.position(slot) for slot in range(batch.num_envs)]


def test_a_step_has_the_documented_shapes_and_types():
    batch = BatchEnv(5, players=3)
    entries, actions = len(batch.game.observation_names), len(batch.game.action_names)
    for step in (batch.reset(), batch.step(batch.random_actions())):
        assert [(array.shape, array.dtype.name) for array in astuple(step)] == [
            ((5, entries), "int8"),
            ((5, actions), "int8"),
            ((5,), "int8"),
            ((5, 3), "float32"),
            ((5,), "bool"),
            ((5,), "bool"),
            ((0,), "int64"),
            ((0, 3, entries), "int8"),
            ((0, 3), "int8"),
        ]


@pytest.mark.parametrize(
    "arguments", [{"num_envs": 21}, {"threads": 3}, {"threads": 20}, {"reuse_buffers": True}]
)
def test_results_do_not_depend_on_size_threads_or_buffers(arguments):
    assert history(BatchEnv(**{"num_envs": 8} | arguments)) == history(BatchEnv(8))


def test_reset_starts_the_next_games_and_a_seed_starts_over():
    batch = BatchEnv(16, seed=3)
    first, actions = batch.reset().observation, batch.random_actions()
    assert not np.array_equal(batch.reset().observation, first)
    assert np.array_equal(batch.reset(seed=3).observation, first)
    assert np.array_equal(batch.random_actions(), actions)
    assert len(np.unique(first, axis=0)) == 16


def test_a_copy_goes_on_with_the_same_dice():
    batch = BatchEnv(8)
    history(batch, steps=10)
    assert history(copy.deepcopy(batch)) == history(batch)


def test_a_step_is_not_overwritten_by_the_next():
    batch = BatchEnv(8)
    batch.reset()
    step = batch.step(batch.random_actions())
    kept = astuple(step)
    batch.step(batch.random_actions())
    assert all(map(np.array_equal, astuple(step), kept))


def test_finished_games_show_their_end_and_restart_in_the_same_step():
    batch = BatchEnv(64, players=3, max_rounds=30)
    names, endings = batch.game.observation_names, set()
    batch.reset()
    for _ in range(200):
        step = batch.step(batch.random_actions())
        assert (step.action_mask.sum(axis=1) > 1).all()
        assert not (step.terminated & step.truncated).any()
        assert np.array_equal(step.finished, np.flatnonzero(step.terminated | step.truncated))
        assert np.array_equal(step.final_observation[..., names.index("stars:0")], step.final_stars)
        for slot, views in zip(step.finished, step.final_observation, strict=True):
            assert (views[:, names.index("phase:over")] == step.terminated[slot]).all()
            assert batch.position(slot).round < 4
            assert np.array_equal(step.observation[slot], batch.position(slot).observation())
            endings.add(bool(step.terminated[slot]))
    assert endings == {True, False}


def test_random_actions_are_uniform_among_the_legal_ones():
    batch = BatchEnv(1)
    legal = np.flatnonzero(batch.reset().action_mask[0])
    drawn, counts = np.unique([batch.random_actions() for _ in range(3000)], return_counts=True)
    assert np.array_equal(drawn, legal)
    assert counts == pytest.approx(3000 / len(legal), rel=0.25)


@pytest.mark.parametrize("action", [4, -1, 44, 64, 2**62])
def test_one_illegal_action_raises_before_any_game_changes(action):
    batch = BatchEnv(4)
    batch.reset()
    before, actions = positions(batch), batch.random_actions()
    actions[3] = action
    with pytest.raises(IllegalActionError, match=f"env 3: action {action} .*legal actions"):
        batch.step(actions)
    assert positions(batch) == before


@pytest.mark.parametrize("slot", [0, 20_000, 39_999])
def test_threads_find_an_illegal_action_anywhere_in_a_large_batch(slot):
    batch = BatchEnv(40_000, threads=2)
    batch.reset()
    actions = batch.random_actions()
    actions[slot] = -1
    with pytest.raises(IllegalActionError, match=f"env {slot}: action -1"):
        batch.step(actions)


def test_a_forfeit_ends_only_its_own_game():
    batch, fair = BatchEnv(4, on_illegal="forfeit"), BatchEnv(4)
    offender = batch.reset().player[2]
    fair.reset()
    actions = batch.random_actions()
    fair.step(actions)
    actions[2] = 99
    with pytest.warns(RuntimeWarning, match="env 2.*forfeited"):
        step = batch.step(actions)
    assert step.finished.tolist() == [2]
    assert (step.rewards[2, offender], step.rewards[2, 1 - offender]) == (-1, 1)
    assert actions[2] == 99
    same = [ours == theirs for ours, theirs in zip(positions(batch), positions(fair), strict=True)]
    assert same == [True, True, False, True]


@pytest.mark.parametrize("actions", [[0], [[0, 0]], [0.0, 1.0], [True, True], None, [[0], 1]])
def test_actions_of_the_wrong_shape_or_type_are_refused(actions):
    batch = BatchEnv(2)
    batch.reset()
    with pytest.raises(JungleError, match="actions must be"):
        batch.step(actions)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"num_envs": 0}, "num_envs must be"),
        ({"num_envs": 10**12}, "num_envs must be"),
        ({"threads": 0}, "threads must be"),
        ({"seed": -1}, "seed must be"),
        ({"layout": NO_CHOICES}, "nothing to decide"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(JungleError, match=message):
        BatchEnv(**arguments).reset()


def test_stepping_needs_a_reset():
    with pytest.raises(JungleError, match=r"call reset\(\) first"):
        BatchEnv(1).step([0])
