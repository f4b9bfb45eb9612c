"""The agents' Numba functions. They call the rules in `jungle_env.kernels` and restate none."""
