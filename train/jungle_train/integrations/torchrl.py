"""Self-play in TorchRL, through its `PettingZooWrapper`."""

from typing import Any

import jungle_env
from jungle_env.errors import import_extra
from jungle_train.integrations.decisions import own_decisions

__all__ = ["decisions", "make_env"]

_envs = import_extra("torchrl.envs", "torchrl")
_torch = import_extra("torch", "torchrl")


def make_env(seed: int | None = None, **settings: Any) -> Any:
    """Make a TorchRL environment that has every seat in the one group `players`.

    Args:
        seed: The seed of the dice.
        **settings: Keywords for `jungle_env.env`.

    Returns:
        A `PettingZooWrapper` with action masks.

    Raises:
        JungleError: If a setting is invalid.
    """
    env = jungle_env.env(**settings)
    groups = {"players": env.possible_agents}
    return _envs.PettingZooWrapper(env, group_map=groups, use_mask=True, seed=seed)


def decisions(rollout: Any) -> Any:
    """Extract each seat's own transitions, for single-agent estimators and losses.

    A rollout has an entry for every seat at every step, also for those whose action was ignored.

    Args:
        rollout: A TensorDict from an environment of `make_env`, with time as its last dimension.

    Returns:
        A flat TensorDict with the keys of the group `players`, and with `reward` and the done
        flags under `next`.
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
