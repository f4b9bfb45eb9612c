"""Stored games: `Record`, its files and its arrays."""
