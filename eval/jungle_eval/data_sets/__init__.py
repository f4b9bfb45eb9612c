"""Datasets of games and prompts, for offline learning and behavior cloning."""
