"""Training with other libraries. Each of `rllib`, `tianshou` and `torchrl` needs its own extra."""

from jungle_train.integrations.torch_agent import TorchAgent

__all__ = ["TorchAgent"]
