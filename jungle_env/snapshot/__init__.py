"""A step of a game as plain data, and the events that lead from one step to the next."""
