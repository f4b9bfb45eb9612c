"""The agents that search their turn."""

# Pickles of release 1.0 look for them here.
from jungle_agents.search.agents import MonteCarloAgent, ValueAgent

__all__ = ["MonteCarloAgent", "ValueAgent"]
