"""The page, and the local server behind it."""
