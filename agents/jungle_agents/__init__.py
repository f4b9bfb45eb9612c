"""The players: bots, search and trained networks.

The names in `__all__` are the public interface. The modules behind them may change.
"""

import gymnasium

from jungle_agents.agent import Agent
from jungle_agents.cost_wrappers import with_costs
from jungle_agents.judges.chances import win_chances
from jungle_agents.loading.factories import built_in_names, load
from jungle_agents.networks.saving import save_policy
from jungle_agents.search.turn_search import TurnSearch
from jungle_agents.text.agent import TextAgent
from jungle_agents.text.answers import read_move
from jungle_agents.text.prompt import prompt_for
from jungle_agents.text.reward import move_reward
from jungle_agents.text_env import TextEnv

__all__ = [
    "Agent",
    "TextAgent",
    "TextEnv",
    "TurnSearch",
    "built_in_names",
    "load",
    "move_reward",
    "prompt_for",
    "read_move",
    "save_policy",
    "win_chances",
    "with_costs",
]

gymnasium.register("JunglefeestText-v0", entry_point="jungle_agents:TextEnv")
