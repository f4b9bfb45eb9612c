"""Making an agent from a name, a file or a factory."""
