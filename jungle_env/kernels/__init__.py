"""The game as Numba functions over fixed-size records. Nothing here checks its arguments."""
