"""Clever Junior Junglefeest as a reinforcement-learning environment.

The names in `__all__` are the public interface. The modules behind them may change.
"""

import gymnasium
import pettingzoo

from jungle_env.envs.aec import JunglefeestEnv
from jungle_env.envs.batch import BatchEnv, BatchStep
from jungle_env.errors import AgentError, IllegalActionError, JungleError, LayoutError
from jungle_env.game import Game
from jungle_env.layout import Layout
from jungle_env.layouts.family import LayoutFamily
from jungle_env.layouts.generating import random_layout
from jungle_env.layouts.loading import load_layout
from jungle_env.positions import Positions
from jungle_env.records.files import read_records, write_records
from jungle_env.records.record import Record
from jungle_env.state import State
from jungle_env.version import ENV_VERSION

__all__ = [
    "ENV_VERSION",
    "AgentError",
    "BatchEnv",
    "BatchStep",
    "Game",
    "IllegalActionError",
    "JungleError",
    "Layout",
    "LayoutError",
    "LayoutFamily",
    "Positions",
    "Record",
    "State",
    "env",
    "load_layout",
    "random_layout",
    "raw_env",
    "read_records",
    "write_records",
]

env = raw_env = JunglefeestEnv

gymnasium.register(
    "Junglefeest-v0",
    entry_point="jungle_env.envs.gym_env:VersusEnv",
    vector_entry_point="jungle_env.envs.vector_env:VersusVectorEnv",
    # Gymnasium's and Stable-Baselines3's checkers ignore masks.
    kwargs={"on_illegal": "forfeit"},
)
if hasattr(pettingzoo, "register"):  # from PettingZoo 1.28 on
    pettingzoo.register("aec", "Junglefeest-v0", entry_point="jungle_env:env")
