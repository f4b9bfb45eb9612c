"""A game in play or in replay, as the page and the terminal both need it."""
