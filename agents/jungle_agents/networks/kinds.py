"""The table of the kinds of network that a weights file can hold.

A new kind needs a row here, an agent factory, and a trainer that saves under its name.
"""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Kind:
    """What loading and training need to know about one kind of network."""

    description: str
    """How error messages name it."""
    factory: str
    """Makes its agent from `(weights, game, seed, **options)`. It is named and not imported,
    because the agents import the reader of weights files, which imports this table."""
    trainer: str
    """The `jungle` command that trains it, followed by any flags that choose this kind."""
    init_defaults: dict[str, Any] = field(default_factory=dict)
    """The hyperparameters with which `--init` trains it further by default."""
    has_module: bool = False
    """Whether its file has tensors under `module/`, besides its dense layers."""
    reads_sheets: bool = False
    """Whether those tensors are layers that read each sheet, and so transfer to any layout."""


KINDS = {
    "policy": Kind(
        "a policy network on the plain observation",
        "jungle_agents.networks.policy:PolicyAgent.from_weights",
        "ppo --no-features",
        {"features": False},
    ),
    "feature-policy": Kind(
        "a policy network on derived features",
        "jungle_agents.networks.policy:FeaturePolicyAgent.from_weights",
        "ppo --features",
        {"features": True},
    ),
    "module": Kind(
        "a policy with a user's network",
        "jungle_agents.loading.user_networks:module_agent",
        "ppo --network FILE.py:FACTORY",
        has_module=True,
    ),
    "value": Kind(
        "a value network",
        "jungle_agents.search.agents:ValueAgent.from_weights",
        "value",
        {"optimizer": "adam"},
    ),
    "sheet-value": Kind(
        "a value network that reads each sheet",
        "jungle_agents.search.agents:ValueAgent.from_weights",
        "value",
        {"optimizer": "muon"},
        has_module=True,
        reads_sheets=True,
    ),
}
