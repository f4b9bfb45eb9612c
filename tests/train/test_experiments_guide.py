"""The guide to experiments and the reference for progress.csv, against tiny runs."""

import re
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pytest

import jungle_train

DOCS = Path(__file__).parents[2] / "docs"
SCORING = {"hidden": 2, "evaluations": 2, "evaluation_games": 2, "final_games": 2}
TINY = SCORING | {"steps": 2048, "envs": 8, "rollout_steps": 128, "minibatch": 1024}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(language):
    text = (DOCS / "guides/training.md").read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_guides_python_runs_and_logs_each_evaluation(monkeypatch):
    train, wandb = jungle_train.train_ppo, MagicMock()
    log = wandb.init.return_value.__enter__.return_value.log
    log.return_value = None
    monkeypatch.setitem(sys.modules, "wandb", wandb)
    monkeypatch.setattr(jungle_train, "train_ppo", lambda **given: train(**given | TINY))
    exec("\n".join(blocks("py")), {})
    assert len(list(Path("sweep").glob("*/scores.json"))) == 6
    assert [call.kwargs["step"] for call in log.call_args_list] == [1024, 2048]
    assert "greedy/2p/score" in log.call_args.args[0]


def test_the_reference_has_just_the_columns_that_runs_write():
    Path("mine.toml").write_text(*blocks("toml"))
    runs = [
        jungle_train.train_ppo(**TINY, config="mine.toml", players=2, bfloat16=False),
        jungle_train.train_value(**SCORING, games=2, games_per_update=2, memory=800),
        jungle_train.train_ppo(**SCORING, teacher="judge", steps=16, envs=2, minibatch=16),
    ]
    headings = [(run / "progress.csv").read_text().splitlines()[0] for run in runs]
    table = (DOCS / "reference/training-files.md").read_text("utf-8").split("### progress.csv")[1]
    first_cells = "".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE))
    assert set(re.findall("`(.*?)`", first_cells)) == set(",".join(headings).split(","))
