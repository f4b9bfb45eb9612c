"""Training a value network by self-play."""
