"""Play and replay in the browser or the terminal. `jungle play` is its only interface."""
