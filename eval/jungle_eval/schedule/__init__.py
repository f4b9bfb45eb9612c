"""Which games are played: the entrants, their seatings, and the standard protocols."""
