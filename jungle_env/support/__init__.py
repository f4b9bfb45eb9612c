"""Plumbing that knows nothing of the game: files, JSON, threads, buffers, how a command ends."""
