"""Stock `MaskablePPO` on the Gymnasium id, in subprocesses: `maskable_ppo.py [fork|spawn]`."""

import sys

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv
from verdict import against_random, require_clear_win

if __name__ == "__main__":
    torch.set_num_threads(1)
    envs = make_vec_env(
        # The part before the colon makes a spawned process import the package.
        "jungle_env:Junglefeest-v0",
        n_envs=4,
        seed=0,
        # By default an illegal action forfeits. Raising shows at once if the masks are not used.
        env_kwargs={"opponents": "random", "reward": "stars", "on_illegal": "raise"},
        vec_env_cls=SubprocVecEnv,
        vec_env_kwargs={"start_method": sys.argv[1] if len(sys.argv) > 1 else "spawn"},
    )
    model = MaskablePPO(
        "MlpPolicy",
        envs,
        learning_rate=2e-3,
        n_steps=512,
        batch_size=256,
        n_epochs=4,
        gamma=0.9,
        gae_lambda=0.8,
        seed=0,
    )
    untrained = against_random("untrained", model)
    model.learn(40_000)
    envs.close()
    require_clear_win(against_random("MaskablePPO", model), untrained)
