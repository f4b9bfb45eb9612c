"""Saving a policy that was trained elsewhere."""

import numpy as np
import pytest
import torch

from jungle_agents import load, save_policy
from jungle_env import BatchEnv, Game, JungleError

GAME = Game()
FIRST, LAST = (np.zeros((327, 8)), np.zeros(8)), (np.zeros((8, 44)), np.zeros(44))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_a_saved_torch_network_plays_its_best_legal_action(tmp_path, dtype):
    torch.manual_seed(0)
    first, last = torch.nn.Linear(327, 16, dtype=dtype), torch.nn.Linear(16, 44, dtype=dtype)
    path = tmp_path / "new" / "mine.safetensors"
    save_policy(path, ((layer.weight.T, layer.bias) for layer in (first, last)), GAME)
    step = BatchEnv(64).reset()
    logits = last.float()(first.float()(torch.tensor(step.observation).float()).relu())
    best = np.where(step.action_mask, logits.detach(), -np.inf).argmax(axis=1)
    assert load(path, GAME).act_batch(step.observation, step.action_mask).tolist() == best.tolist()


@pytest.mark.parametrize(
    ("layers", "cause"),
    [
        ([], "one or more"),
        (None, "one or more"),
        (list(FIRST), r"\(weight, bias\) pairs"),
        (torch.nn.Sequential(torch.nn.Linear(327, 44)), r"\(weight, bias\) pairs"),
        ([(FIRST[0].T, FIRST[1]), LAST], r"layer 0.*\(327, 8\).*linear.weight.T"),
        ([FIRST, (LAST[0].T, LAST[1])], r"layer 1.*\(8, 44\).*linear.weight.T"),
        ([LAST], "327 entries"),
        ([FIRST], "8 outputs, but the game has 44 actions"),
        ([FIRST, (LAST[0], None)], "layer 1's bias must be an array"),
        ([FIRST, LAST[::-1]], r"layer 1's weight must have the shape \(inputs, outputs\)"),
        ([FIRST, (LAST[0], np.full(44, np.nan))], "not finite"),
        ([FIRST, (LAST[0], np.full(44, 1e300))], "not finite"),
        ([([[1], [1, 2]], [0])], "different lengths"),
    ],
)
def test_layers_that_do_not_fit_are_refused_and_the_old_file_stays(tmp_path, layers, cause):
    save_policy(path := tmp_path / "mine.safetensors", [FIRST, LAST], GAME)
    before = path.read_bytes()
    with pytest.raises(JungleError, match=cause):
        save_policy(path, layers, GAME)
    assert path.read_bytes() == before
