"""The entry point that the first release wrote into stored Gymnasium `EnvSpec`s."""

from jungle_env.envs.vector_env import VersusVectorEnv as VersusVectorEnv
