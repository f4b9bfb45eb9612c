"""The environments under their libraries' wrappers, step limits and other dtypes."""

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import vector
from pettingzoo.utils import wrappers

import jungle_env
from jungle_env import IllegalActionError, JungleError

ID = "jungle_env:Junglefeest-v0"


def wind_down(env):
    """Plays on, and returns each agent's last reward, terminated and truncated."""
    ends = {}
    for agent in env.agent_iter(1000):
        view, *last, _ = env.last()
        ends[agent] = tuple(last)
        env.step(None if any(last[1:]) else int(view["action_mask"].argmax()))
    assert not env.agents
    return ends


@pytest.mark.parametrize("flags", ["terminations", "truncations"])
@pytest.mark.parametrize("seats", [[0], [2], [0, 1, 2]], ids=str)
@pytest.mark.parametrize("in_place", [True, False])
def test_a_game_that_is_ended_from_outside_winds_down(flags, seats, in_place):
    env = jungle_env.env(players=3, on_illegal="forfeit")
    env.reset(seed=0)
    ended = {f"player_{seat}": True for seat in seats}
    if in_place:
        getattr(env, flags).update(ended)
    else:
        setattr(env, flags, getattr(env, flags) | ended)
    terminated = {agent: flags == "terminations" and agent in ended for agent in env.agents}
    assert wind_down(env) == {agent: (0, flag, not flag) for agent, flag in terminated.items()}
    assert not env.position.is_terminal
    env.reset()
    assert all(end[1:] == (True, False) for end in wind_down(env).values())


def test_an_agent_that_was_truncated_from_outside_cannot_move():
    env = jungle_env.env()
    env.reset(seed=0)
    env.truncations[env.agent_selection], before = True, env.position.clone()
    with pytest.raises(IllegalActionError, match="steps with None"):
        env.step(before.legal_actions()[0])
    assert env.position == before


def test_pettingzoos_own_wrappers_end_a_game_at_an_illegal_move():
    env = wrappers.TerminateIllegalWrapper(jungle_env.env(), illegal_reward=-3)
    env = wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(env))
    env.reset(seed=0)
    offender = env.agent_selection
    env.step(int(env.last()[0]["action_mask"].argmin()))
    assert wind_down(env)[offender] == (-3, True, True)


def lengths(envs, steps=14):
    """The lengths of the truncated games."""
    found, counts = [], np.zeros(envs.num_envs, int)
    mode = envs.metadata["autoreset_mode"].value
    info = envs.reset(seed=0)[1]
    for _ in range(steps):
        _, rewards, terminated, truncated, info = envs.step(info["action_mask"].argmax(1))
        counts += 1
        assert not terminated.any()
        assert not rewards.any()
        if truncated.any():
            assert info.get("final_info", info)["action_mask"].any(axis=1).all()
            found += counts[truncated].tolist()
            counts[truncated] = -1 if mode == "NextStep" else 0
            if mode == "Disabled":
                info = envs.reset(options={"reset_mask": truncated})[1]
    return found


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_the_step_limit_truncates_as_gymnasiums_own_does(mode):
    ours = gymnasium.make_vec(ID, 2, max_episode_steps=4, autoreset_mode=mode)
    theirs = gymnasium.make_vec(ID, 2, "sync", {"autoreset_mode": mode}, max_episode_steps=4)
    assert lengths(ours) == lengths(theirs) == [4] * 6


def test_the_step_limit_and_the_dtype_travel_in_a_spec():
    single = gymnasium.make(ID, max_episode_steps=4, dtype="float64")
    envs = gymnasium.make_vec(type(single.spec).from_json(single.spec.to_json()), 2)
    for each in (envs, gymnasium.make_vec(envs.spec)):
        assert lengths(each) == [4] * 6
        assert each.single_observation_space == single.observation_space
    assert lengths(gymnasium.make_vec(single.spec, 2, max_episode_steps=-1)) == []


def test_a_partial_reset_restarts_the_count_of_those_envs_alone():
    envs = gymnasium.make_vec(ID, 2, max_episode_steps=2)
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))
    envs.reset(options={"reset_mask": np.array([True, False])})
    assert envs.step(envs.action_masks().argmax(1))[3].tolist() == [False, True]


@pytest.mark.parametrize("limit", [0, -2, 2.5, "5", True])
def test_a_bad_step_limit_is_refused(limit):
    with pytest.raises(JungleError, match="max_episode_steps must be"):
        gymnasium.make_vec(ID, max_episode_steps=limit)


def observations(dtype):
    """An observation of each kind, with its space."""
    aec, single = jungle_env.env(dtype=dtype), gymnasium.make(ID, dtype=dtype)
    envs = gymnasium.make_vec(ID, 2, dtype=dtype, max_episode_steps=1, autoreset_mode="SameStep")
    aec.reset(seed=0)
    assert aec.last()[0]["action_mask"].dtype == np.int8
    yield aec.last()[0]["observation"], aec.observation_space("player_0")["observation"]
    yield aec.state(), aec.state_space
    yield single.reset(seed=0)[0], single.observation_space
    batch, *_, info = envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))
    yield batch, envs.observation_space
    yield info["final_obs"][0], envs.single_observation_space


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["float32", np.float64, np.dtype("int64")])
def test_another_dtype_changes_no_value(dtype):
    for (seen, space), (plain, _) in zip(observations(dtype), observations("int8"), strict=True):
        assert seen.dtype == space.dtype == dtype
        assert seen in space
        assert np.array_equal(seen, plain)


@pytest.mark.parametrize("dtype", [None, bool, "flaot32", "U3", 7])
def test_a_dtype_that_cannot_hold_an_observation_is_refused(dtype):
    with pytest.raises(JungleError, match="dtype must be one of"):
        jungle_env.env(dtype=dtype)


def test_rescaled_observations_keep_their_fractions():
    single = gymnasium.wrappers.RescaleObservation(gymnasium.make(ID), *np.float32([0.25, 0.75]))
    for env in single, vector.NormalizeObservation(gymnasium.make_vec(ID, 8)):
        assert (env.reset(seed=0)[0] % 1).any()
