"""Results for people to read. The tables of every format are in `columns`."""
