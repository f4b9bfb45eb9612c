"""Self-play in TorchRL, through its `PettingZooWrapper`."""

from typing import Any

import jungle_env
from jungle_env.errors import import_extra
from jungle_train.integrations.decisions import own_decisions

__all__ = ["decisions", "make_env"]

_envs = import_extra("torchrl.envs", "torchrl")
_torch = import_extra("torch", "torchrl")


def make_env(seed: int | None = None, **settings: Any) -> Any:
    """`jungle_env.env(**settings)`, with every seat in the one group `players`."""
    env = jungle_env.env(**settings)
    groups = {"players": env.possible_agents}
    return _envs.PettingZooWrapper(env, group_map=groups, use_mask=True, seed=seed)


def decisions(rollout: Any) -> Any:
    """Each seat's own transitions, as a flat TensorDict for single-agent estimators and losses.

    A rollout has an entry for every seat at every step, also for those whose action was ignored.
    The result has the keys of the group `players`, with `reward` and the done flags under `next`.
    Time is the rollout's last dimension.
    """
    cut = rollout["next", "done"].squeeze(-1).clone()
    cut[..., -1] = True
    steps = rollout.reshape(-1)
    movers = steps["players", "mask"].int().argmax(-1).cpu()
    outcomes = steps["next", "players", "reward"], steps["next", "terminated"], cut.reshape(-1, 1)
    own = own_decisions(movers.numpy(), *(each.squeeze(-1).cpu().numpy() for each in outcomes))
    step, next_step, reward, terminated, truncated = map(_torch.from_numpy, own)
    result = steps["players"][step, movers[step]]
    result["next"] = steps["players"].select("observation", "action_mask")[next_step, movers[step]]
    flags = {"terminated": terminated, "truncated": truncated, "done": terminated | truncated}
    for key, column in {"reward": reward, **flags}.items():
        result["next", key] = column[:, None].to(steps["next", "done"].device)
    return result
