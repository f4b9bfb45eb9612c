"""The glue that other libraries share. `make test-integrations` checks each with its library."""

import importlib
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import jungle_env
import jungle_eval
from jungle_train.integrations import TorchAgent
from jungle_train.integrations.decisions import own_decisions


def test_a_decision_earns_all_that_its_seat_gets_until_it_decides_again():
    movers = np.array([0, 0, 1, 0, 1, 1, 0, 1])
    rewards = np.array([[1, 64], [2, 0], [4, 8], [16, -32], [0, 1], [9, 2], [9, 4], [9, 9]])
    own = own_decisions(movers, rewards, np.arange(8) == 3, np.arange(8) == 7)
    assert own.step.tolist() == [0, 1, 3, 2, 4, 5]
    assert own.reward.tolist() == [1, 6, 16, -24, 1, 6]
    assert own.next_step[~own.terminated].tolist() == [1, 3, 5, 7]
    assert own.step[own.terminated].tolist() == [3, 2]
    assert own.step[own.truncated].tolist() == [5]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from("----TC")), max_size=30))
def test_a_successor_is_the_seats_next_decision_in_the_same_game(steps):
    movers, ends = np.array([mover for mover, _ in steps], int), [end for _, end in steps]
    terminated, cut = (np.array([end == kind for end in ends], bool) for kind in "TC")
    own = own_decisions(movers, np.ones((len(steps), 4)), terminated, cut)
    for step, successor, reward, finished, _ in zip(*own, strict=True):
        end = step + int(reward)
        assert movers[step] not in movers[step + 1 : end]
        if finished:
            assert "".join(ends[step:end]).lstrip("-") == "T"
        else:
            assert (successor, movers[end], set(ends[step:end])) == (end, movers[step], {"-"})


@pytest.mark.parametrize("slope", [1.0, -1.0, -np.inf, np.nan])
def test_a_torch_agent_plays_its_best_legal_action(slope):
    agent = TorchAgent(lambda seen: slope * torch.arange(1.0, 45).expand(len(seen), -1))
    state = jungle_env.Game().position(table=["banana", "joker", "banana", "elephant", "joker"])
    assert agent.act(state) == state.legal_actions()[-1 if slope > 0 else 0]
    assert jungle_eval.score(agent, "random", games=4).games == 4


@pytest.mark.parametrize(
    ("glue", "library"),
    [
        ("jungle_train.integrations.rllib", "ray.rllib"),
        ("jungle_train.integrations.tianshou", "tianshou.data"),
        ("jungle_train.integrations.torchrl", "torchrl.envs"),
        ("jungle_env.openspiel", "pyspiel"),
    ],
)
def test_a_missing_library_is_named_with_its_extra(glue, library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, glue, raising=False)
    with pytest.raises(ImportError, match=f"install the '{glue.split('.')[-1]}' extra"):
        importlib.import_module(glue)


def test_an_example_fails_unless_it_beats_both_random_and_its_untrained_self():
    verdict = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "verdict.py"))
    weak, strong = (verdict["against_random"](bot, bot, 100) for bot in ("random", "greedy"))
    verdict["require_clear_win"](strong, weak)
    for results in ([weak], [strong, strong]):
        with pytest.raises(SystemExit, match="no clear win"):
            verdict["require_clear_win"](*results)
