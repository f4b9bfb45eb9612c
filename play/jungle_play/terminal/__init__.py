"""Playing with no browser."""
