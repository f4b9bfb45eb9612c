"""Self-play with Tianshou's DQN, which applies the masks itself. One network plays every seat."""

import logging

import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, ReplayBuffer, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step
from verdict import against_random, require_clear_win

import jungle_env
from jungle_train.integrations import TorchAgent
from jungle_train.integrations.tianshou import move_decisions

ENVS, STEPS, ITERATIONS, UPDATES = 16, 4096, 25, 100

# It would remark at every collection that there is a reward for each player.
logging.getLogger("tianshou.data.stats").setLevel(logging.ERROR)
torch.set_num_threads(1)
torch.manual_seed(0)
np.random.seed(0)

envs = DummyVectorEnv([lambda: PettingZooEnv(jungle_env.env(reward="stars"))] * ENVS)
envs.seed(0)
game, actions = jungle_env.Game(), envs.action_space[0]
network = Net(state_shape=len(game.observation_names), action_shape=actions.n, hidden_sizes=[128])
policy = DiscreteQLearningPolicy(model=network, action_space=actions)
dqn = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=1e-3),
    gamma=0.9,
    n_step_return_horizon=3,
    target_update_freq=UPDATES,
)
collector = Collector(dqn, envs, VectorReplayBuffer(STEPS, ENVS), exploration_noise=True)
collector.reset()
replay = ReplayBuffer(STEPS * ITERATIONS, random_seed=0)

agent = TorchAgent(network.model)
untrained = against_random("untrained", agent)
with policy_within_training_step(policy):
    for iteration in range(ITERATIONS):
        policy.set_eps_training(max(0.1, 1 - 2 * iteration / ITERATIONS))
        collector.collect(n_step=STEPS)
        move_decisions(collector.buffer, replay)
        for _ in range(UPDATES):
            dqn.update(replay, sample_size=256)
require_clear_win(against_random("Tianshou DQN", agent), untrained)
