"""Run by `make test-torchrl`."""

import pytest
import torch

from jungle_train.integrations.torchrl import decisions, make_env
from margin_credit import SETTINGS, assert_credited


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")
def test_each_seat_gets_its_own_rewards_and_successors():
    torch.manual_seed(0)
    envs = [make_env(seed, **SETTINGS) for seed in range(2)]
    rollout = torch.stack([env.rollout(300, break_when_any_done=False) for env in envs])
    own, seen = decisions(rollout), ("observation", "observation")
    games = int(rollout["next", "terminated"].sum())
    outcomes = own[seen], own["next", seen], own["next", "reward"], own["next", "terminated"]
    assert_credited(*(each.numpy() for each in outcomes), games)
    assert own["mask"].all()
    assert own["action_mask"].gather(1, own["action"][:, None]).all()
