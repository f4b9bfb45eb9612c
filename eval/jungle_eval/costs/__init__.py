"""The regret (cost) of decisions, as `mistakes` reports it."""
