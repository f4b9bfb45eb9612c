"""Multi-agent self-play in RLlib, with masks."""

# ruff: noqa: E402 (a missing extra is named before RLlib is imported)

from contextlib import AbstractContextManager
from itertools import pairwise
from typing import Any

import jungle_env
from jungle_env.errors import import_extra
from jungle_eval.runner.workers.ray_cluster import LOCAL, connect_ray

import_extra("ray.rllib", "rllib")
import_extra("torch", "rllib")

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv

__all__ = ["connect", "self_play_config"]

# Finite, because RLlib's entropy and KL terms multiply it by a probability of zero.
_ILLEGAL_LOGIT = -1e9


def connect(address: str = LOCAL, cores: int | None = None) -> AbstractContextManager[Any]:
    """Start or join Ray for the length of a `with` block.

    Args:
        address: `"local"` starts a Ray that keeps to the loopback. `host:port`, `ray://host:port`
            and `"auto"` join a cluster.
        cores: How many cores a local Ray may use. By default it may use them all.

    Returns:
        A context manager, which shuts Ray down or leaves the cluster at its end.

    Raises:
        JungleError: On entering the block, if Ray cannot start or no cluster answers.
    """
    return connect_ray(address, cores)


def self_play_config(hidden: tuple[int, ...] = (128, 128), **settings: Any) -> Any:
    """Configure PPO with masks, in which the one module `shared` plays every seat.

    Args:
        hidden: The widths of the hidden layers of the module's `actor` and of its `critic`.
        **settings: Keywords for `jungle_env.env`.

    Returns:
        A `PPOConfig`, to adjust and build as usual.

    Raises:
        JungleError: If a setting is invalid.
    """
    jungle_env.env(**settings)  # A bad setting is refused here, and not on every env runner.
    module = RLModuleSpec(module_class=_MaskedModule, model_config={"hidden": hidden})
    return (
        PPOConfig()
        # RLlib's check of an environment ignores masks.
        .environment(_Game, env_config=settings, disable_env_checking=True)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=module)
    )


class _Game(PettingZooEnv):
    def __init__(self, config: Any) -> None:
        super().__init__(jungle_env.env(**config))
        self._runner = getattr(config, "worker_index", None) or 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        # RLlib adds up the seed, the runner's index and the env's, so runners would share dice.
        own_seed = None if seed is None else (seed << 32) + self._runner
        return super().reset(seed=own_seed, options=options)


class _MaskedModule(TorchRLModule, ValueFunctionAPI):
    """`actor` maps observations to logits before the mask, and `critic` to values."""

    def setup(self) -> None:
        spaces: Any = self.observation_space
        config: Any = self.model_config
        sizes = spaces["observation"].shape[0], *config["hidden"]
        self.actor = _network(sizes, spaces["action_mask"].shape[0])
        self.critic = _network(sizes, 1)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Any]:
        view = batch[Columns.OBS]
        logits = self.actor(view["observation"].float())
        masked = logits.masked_fill(view["action_mask"] == 0, _ILLEGAL_LOGIT)
        return {Columns.ACTION_DIST_INPUTS: masked}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Any:
        return self.critic(batch[Columns.OBS]["observation"].float()).squeeze(-1)


def _network(sizes: tuple[int, ...], outputs: int) -> torch.nn.Module:
    layers: list[torch.nn.Module] = []
    for inputs, units in pairwise(sizes):
        layers += [torch.nn.Linear(inputs, units), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers, torch.nn.Linear(sizes[-1], outputs))
