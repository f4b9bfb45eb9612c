"""A tournament's folder: its progress, its records and its results.json."""
