"""VersusVecEnv under Stable-Baselines3's wrappers, and the rest of the VecEnv interface."""

import csv
import sys
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common import vec_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor

from jungle_env import JungleError
from jungle_train import VersusVecEnv


def step(env):
    return env.step(np.stack(env.env_method("action_masks")).argmax(axis=1))


@pytest.mark.parametrize("make", [VersusVecEnv, partial(make_vec_env, "Junglefeest-v0")])
def test_a_normalised_env_stores_the_observations_that_were_acted_on(make):
    env = vec_env.VecNormalize(make(4))
    model = MaskablePPO("MlpPolicy", env, n_steps=8, batch_size=32, n_epochs=1, seed=0)
    acted = []
    model.policy.register_forward_pre_hook(lambda _, given: acted.append(given[0].numpy().copy()))
    model.learn(32)
    assert np.array_equal(model.rollout_buffer.observations, np.stack(acted, 1).reshape(32, -1))


def test_evaluation_reports_the_games_own_returns_under_normalised_rewards():
    env = vec_env.VecNormalize(VersusVecEnv(4, "random", reward="stars"))
    model = MaskablePPO("MlpPolicy", env, n_steps=8, batch_size=32, seed=0)
    returns, _ = evaluate_policy(model, env, 4, return_episode_rewards=True)
    assert all(stars == int(stars) and 0 < stars <= 22 for stars in returns)


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
def test_stacked_checked_and_monitored_games_end_in_the_chosen_dtype(tmp_path):
    games = VersusVecEnv(4, players=[2, 3], seat=1, max_rounds=2, dtype="int8")
    env = vec_env.VecMonitor(games, str(tmp_path), info_keywords=("seat",))
    env = vec_env.VecCheckNan(vec_env.VecFrameStack(env, 2), raise_exception=True)
    assert env.reset()[0] in env.observation_space
    infos = [info for _ in range(30) for info in step(env)[3] if info]
    assert {info["terminal_observation"].dtype.name for info in infos} == {"int8"}
    env.close()
    rows = csv.DictReader((tmp_path / "monitor.csv").read_text().splitlines()[1:])
    assert [row["seat"] for row in rows] == ["1"] * len(infos)


def test_each_restart_leaves_a_reset_info_and_each_end_a_monitors_episode():
    env, episodes = VersusVecEnv(4, players=[2, 3], max_rounds=2), []
    env.reset()
    for _ in range(30):
        _, _, dones, infos = step(env)
        assert [info["seat"] for info in env.reset_infos] == env.get_attr("seat")
        for index in np.flatnonzero(dones):
            assert np.array_equal(env.reset_infos[index]["action_mask"], env.action_masks()[index])
            episodes.append(infos[index]["episode"])
    assert {tuple(episode) for episode in episodes} == {("r", "l", "t")}


def test_a_video_gets_a_frame_of_every_game_at_each_step(tmp_path, monkeypatch):
    writer = Mock()
    for name in ("moviepy", "moviepy.video.io.ImageSequenceClip"):
        monkeypatch.setitem(sys.modules, name, writer)
    games = VersusVecEnv(2, render_mode="rgb_array")
    env = vec_env.VecVideoRecorder(games, str(tmp_path), lambda count: count == 0)
    env.reset()
    step(env)
    env.close()
    ((first, last),), options = writer.ImageSequenceClip.call_args
    assert np.array_equal(last, np.concatenate(games.get_images()))
    assert not np.array_equal(first, last)
    assert options["fps"] == games.metadata["render_fps"]


def test_text_is_rendered_for_each_game_and_gives_no_images():
    env = VersusVecEnv(3, render_mode="ansi")
    with pytest.raises(JungleError, match="call reset"):
        env.env_method("render")
    env.reset()
    assert len(set(env.env_method("render"))) == 3
    with pytest.warns(UserWarning, match="rgb_array"):
        assert env.get_images() == [None] * 3


@pytest.mark.parametrize(
    ("indices", "envs"),
    [(None, [0, 1, 2]), (2, [2]), (np.int64(1), [1]), (-1, [2]), ((2, 0), [2, 0]), ([], [])],
)
def test_indices_choose_the_games_that_answer(indices, envs):
    env = VersusVecEnv(3, players=[2, 3, 4])
    observations, masks = env.reset(), env.action_masks()[envs].tolist()
    assert [game.players for game in env.get_attr("game", indices)] == [2 + each for each in envs]
    assert [method().tolist() for method in env.get_attr("action_masks", indices)] == masks
    assert env.env_method("action_masks", indices=indices).tolist() == masks
    assert env.env_is_wrapped(Monitor, indices) == [True] * len(envs)
    assert env.env_is_wrapped(vec_env.VecNormalize, indices) == [False] * len(envs)
    seats = env.env_method("get_wrapper_attr", "seat", indices=indices)
    for each, seat, position in zip(envs, seats, env.get_attr("position", indices), strict=True):
        assert np.array_equal(position.observation(seat), observations[each])


def test_a_label_is_kept_but_a_setting_that_would_change_nothing_is_refused():
    env = VersusVecEnv(2)
    assert not env.has_attr("level")
    env.set_attr("level", 1)
    env.set_attr("level", 2, indices=1)
    assert env.get_attr("level") == [1, 2]
    for name in ("opponents", "position", "render_mode"):
        with pytest.raises(AttributeError, match="cannot be set"):
            env.set_attr(name, None)
    with pytest.raises(IndexError):
        env.get_attr("level", 2)


def test_only_empty_reset_options_are_taken():
    env = VersusVecEnv(2)
    env.set_options([{}, {}])
    with pytest.raises(JungleError, match="no reset options"):
        env.set_options([{}, {"rolls": [1]}])
