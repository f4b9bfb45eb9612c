"""Whatever PyTorch allows a module to be, its updates are those of a plain optimiser."""

from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file

from jungle_train import train_ppo
from jungle_train.ppo.algorithm import EverySeatPPO

TINY = {"steps": 128, "envs": 8, "rollout_steps": 8, "minibatch": 32, "threads": 1}
TINY |= {"evaluations": 2, "evaluation_games": 2, "final_games": 2, "optimizer": "adam"}
SOURCE = """
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

class Net(nn.Module):
    def __init__(self, game):
        super().__init__()
        self.first = nn.Linear(327, 36)
        self.conv = nn.Conv2d(4, 6, 3).to(memory_format=torch.channels_last)
        self.transposed = nn.Parameter(torch.randn(5, 6).T)
        self.gaps = nn.Parameter(torch.randn(10)[::2])
        self.precise = nn.Parameter(torch.randn(5, dtype=torch.float64))
        self.frozen = nn.Parameter(torch.ones(5), requires_grad=False)
        self.sometimes, self.never = nn.Parameter(torch.zeros(5)), nn.Parameter(torch.ones(5))
        self.hooked = nn.Parameter(torch.zeros(5))
        self.hooked.register_post_accumulate_grad_hook(lambda p: (p.grad.zero_(), None)[1])
        self.recomputed = nn.Linear(5, 5)
        self.register_buffer("calls", torch.tensor(0))

    def forward(self, x):
        x = self.conv(self.first(x.mul_(0.5)).view(-1, 4, 3, 3)).flatten(1) @ self.transposed
        x = (x * self.precise).float() * self.frozen + self.gaps + self.hooked
        if not self.training:
            return self.recomputed(x)
        self.calls += 1
        x = x + self.sometimes if self.calls % 2 else x
        return checkpoint(self.recomputed, x, use_reentrant=True)
"""


def test_an_unusual_module_is_updated_as_by_plain_adam_also_after_a_resume(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.py").write_text(SOURCE)

    def trained(out):
        train_ppo(network="net.py:Net", out=out, callback=lambda row: False, **TINY)
        return load_file(train_ppo(resume=True, out=out) / "agent.safetensors")

    moments = {}

    def plain_step(model, rows, _):
        named = dict(model.policy.named_parameters())
        adam = torch.optim.Adam(named.values(), model.policy.optimizer.param_groups[0]["lr"])
        adam.param_groups[0]["eps"] = 1e-5
        adam.state.update({one: moments.setdefault(name, {}) for name, one in named.items()})
        adam.zero_grad()
        loss, measures = model._loss(rows, len(rows))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(named.values(), model.max_grad_norm)
        adam.step()
        return measures

    ours = trained("ours")
    monkeypatch.setattr(EverySeatPPO, "_gradient_step", plain_step)
    for name, tensor in trained("plain").items():
        np.testing.assert_allclose(ours[name], tensor, atol=1e-5, err_msg=name)
    assert ours["module/calls"] == 4
    assert ours["module/sometimes"].all()
    assert not ours["module/hooked"].any()
