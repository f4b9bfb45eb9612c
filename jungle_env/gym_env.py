"""The entry point that the first release wrote into stored Gymnasium `EnvSpec`s."""

from jungle_env.envs.gym_env import VersusEnv as VersusEnv
