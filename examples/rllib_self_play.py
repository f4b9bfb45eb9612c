"""Multi-agent self-play with RLlib's PPO, on several env runners."""

import torch
import tyro
from verdict import against_random, require_clear_win

from jungle_train.integrations import TorchAgent
from jungle_train.integrations.rllib import connect, self_play_config


def main(address: str = "local", runners: int = 2, iterations: int = 15):
    """Train on a local Ray, or on the cluster at `address`."""
    torch.set_num_threads(1)
    config = (
        self_play_config(hidden=(64,), reward="stars")
        .env_runners(num_env_runners=runners, num_envs_per_env_runner=8, sample_timeout_s=600)
        .training(
            lr=2e-3,
            gamma=0.9,
            lambda_=0.8,
            train_batch_size_per_learner=2048,
            minibatch_size=256,
            num_epochs=4,
            use_kl_loss=False,
        )
        .debugging(seed=0)
    )
    with connect(address, cores=runners):
        ppo = config.build_algo()
        agent = TorchAgent(ppo.get_module("shared").actor)
        untrained = against_random("untrained", agent)
        for _ in range(iterations):
            ppo.train()
        trained = against_random("RLlib PPO", TorchAgent(ppo.get_module("shared").actor))
        ppo.stop()
    require_clear_win(trained, untrained)


if __name__ == "__main__":
    tyro.cli(main)
