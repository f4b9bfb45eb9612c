"""A person against the agents, and the tools for layouts. Its commands are its only interface."""
