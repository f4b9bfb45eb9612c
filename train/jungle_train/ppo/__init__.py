"""Training a policy network with masked PPO."""
