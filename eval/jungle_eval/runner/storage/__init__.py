"""Saving a run's progress in its folder, and resuming from it."""
