"""The loops that roll dice, play forced moves, pay and truncate, and who sits where."""
