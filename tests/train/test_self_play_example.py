"""The documented way to credit rewards in batched self-play."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import jungle_eval

ROOT = Path(__file__).parents[2]
EXAMPLE = runpy.run_path(str(ROOT / "examples" / "batched_self_play.py"))


def test_a_seat_is_credited_by_its_own_decisions_whoever_moves_next():
    players = np.array([[0], [0], [1], [1], [0]])
    rewards = np.array([[[1, 0]], [[2, 0]], [[0, 4]], [[8, -8]], [[100, 100]]])
    ended = np.array([[False], [False], [False], [True], [False]])
    returns = EXAMPLE["decision_returns"](players, rewards, ended, gamma=0.5)
    assert returns[:, 0].tolist() == [1 + 0.5 * 10, 2 + 8, 4 + 0.5 * -8, -8, 100]


def test_the_manuals_recipe_gives_the_examples_returns():
    section = (ROOT / "docs/guides/self-play.md").read_text("utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    players, rewards, ended = map(np.stack, zip(*names["rollout"], strict=True))
    assert ended.any()
    expected = EXAMPLE["decision_returns"](players, rewards, ended, names["gamma"])
    assert np.array(names["returns"]) == pytest.approx(expected)


def test_the_example_learns():
    untrained, trained = (
        jungle_eval.score(EXAMPLE["train"](updates), "random", games=200) for updates in (0, 30)
    )
    assert trained.low > max(untrained.high, 0.7)
