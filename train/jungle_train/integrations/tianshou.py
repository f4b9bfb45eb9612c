"""Self-play in Tianshou, on what its `PettingZooEnv` collects."""

from typing import Any

import numpy as np

from jungle_env.errors import import_extra
from jungle_train.integrations.decisions import own_decisions

__all__ = ["move_decisions"]

_data = import_extra("tianshou.data", "tianshou")


def move_decisions(collected: Any, replay: Any) -> None:
    """Empty a collector's buffer into a `ReplayBuffer` of each seat's own transitions.

    Tianshou's multi-agent algorithms pair a move with the next mover's observation, and drop what
    a player earns on the others' moves. Any single-agent algorithm can learn from `replay`.

    Args:
        collected: The buffer that a collector has filled from `PettingZooEnv`s. It is reset.
        replay: The `ReplayBuffer` to add the transitions to.
    """
    steps, indexes = collected.sample(0)
    if not len(indexes):
        return
    movers = np.array([int(name.removeprefix("player_")) for name in steps.obs.agent_id])
    cut = steps.truncated | np.isin(indexes, collected.unfinished_index())
    own = own_decisions(movers, steps.rew, steps.terminated, cut)
    replay.update(
        _data.ReplayBuffer.from_data(
            obs=steps.obs[own.step],
            act=steps.act[own.step],
            rew=own.reward,
            terminated=own.terminated,
            truncated=own.truncated,
            done=own.terminated | own.truncated,
            obs_next=steps.obs[own.next_step],
        )
    )
    collected.reset(keep_statistics=True)
