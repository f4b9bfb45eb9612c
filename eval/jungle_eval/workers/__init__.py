"""Where chunks are played: in this process, in local processes or on Ray."""
