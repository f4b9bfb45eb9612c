"""The agents that search their turn."""
