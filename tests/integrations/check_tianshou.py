"""Run by `make test-tianshou`."""

import numpy as np
import pytest
from tianshou.algorithm.random import MARLRandomDiscreteMaskedOffPolicyAlgorithm
from tianshou.data import Collector, ReplayBuffer, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv

import jungle_env
from jungle_train.integrations.tianshou import move_decisions
from margin_credit import SETTINGS, assert_credited


@pytest.mark.parametrize("max_rounds", [200, 27])
def test_each_seat_gets_its_own_rewards_and_successors(max_rounds):
    np.random.seed(0)
    env = jungle_env.env
    envs = DummyVectorEnv([lambda: PettingZooEnv(env(**SETTINGS, max_rounds=max_rounds))] * 4)
    envs.seed(0)
    player = MARLRandomDiscreteMaskedOffPolicyAlgorithm(envs.action_space[0])
    collector, replay = Collector(player, envs, VectorReplayBuffer(2000, 4)), ReplayBuffer(4000)
    collector.reset()
    games = 0
    for _ in range(2):
        collector.collect(n_step=2000)
        games += collector.buffer.terminated.sum()
        move_decisions(collector.buffer, replay)
    own, indexes = replay.sample(0)
    assert len(collector.buffer) == 0
    assert_credited(own.obs.obs, own.obs_next.obs, own.rew, own.terminated, games)
    assert own.obs.mask[np.arange(len(own)), own.act].all()
    assert (own.obs_next.obs == replay.obs.obs[replay.next(indexes)])[~own.done].all()
