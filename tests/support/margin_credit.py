"""With `reward="margin"`, the observations alone say what each decision must be credited."""

import numpy as np

import jungle_env

SETTINGS = {"players": 3, "reward": "margin"}
_NAMES = jungle_env.Game().observation_names


def lead(observations):
    own, *others = (np.asarray(observations)[:, _NAMES.index(f"stars:{at}")] for at in range(3))
    return own - np.mean(others, axis=0)


def assert_credited(before, after, rewards, terminated, games):
    """The arguments are transitions, among which `games` games were played to the end."""
    rewards, terminated = np.ravel(rewards), np.ravel(terminated)
    np.testing.assert_allclose(rewards[~terminated], (lead(after) - lead(before))[~terminated])
    assert (rewards < 0).any(), "no reward arrived on another player's move"
    assert terminated.sum() == 3 * games > 0
    assert (lead(before) + rewards)[terminated].sum() == 0, "the final leads do not cancel"
