"""The pools that play chunks: threads, local processes or Ray."""
