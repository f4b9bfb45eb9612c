"""Run by `make test-rllib`. An env runner works without Ray, so none is started."""

import numpy as np
import pytest
import ray
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

from jungle_env import JungleError
from jungle_train.integrations.rllib import self_play_config
from margin_credit import SETTINGS, assert_credited

CONFIG = self_play_config(**SETTINGS).env_runners(num_envs_per_env_runner=2).debugging(seed=0)


def test_each_seat_gets_its_own_rewards_and_successors():
    games = MultiAgentEnvRunner(CONFIG).sample(num_episodes=4)
    assert not ray.is_initialized()
    rows = []
    for seat in (seat for game in games for seat in game.agent_episodes.values()):
        seen = seat.to_numpy().get_observations()["observation"]
        last = np.arange(len(seat)) == len(seat) - 1
        rows.append((seen[:-1], seen[1:], seat.get_rewards(), last & seat.is_terminated))
    assert_credited(*map(np.concatenate, zip(*rows, strict=True)), len(games))


def test_no_two_envs_of_any_runners_share_their_dice():
    starts = set()
    for index in (1, 2):
        envs = MultiAgentEnvRunner(CONFIG, worker_index=index).env
        envs.reset(seed=index)
        starts |= {env.unwrapped.env.position.to_json() for env in envs.envs}
    assert len(starts) == 4


def test_a_bad_setting_is_refused_before_any_runner_starts():
    with pytest.raises(JungleError, match="players"):
        self_play_config(players=5)
