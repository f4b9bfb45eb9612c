"""Perfect play for 2 players on a small layout. `solving.py` explains the method."""
