"""Run by `make test-minari`: the recipe in the guide on records, with Minari itself."""

import re
import subprocess
import sys
from pathlib import Path

import minari
import numpy as np

GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "records.md"


def test_the_recipe_stores_each_seats_decisions_as_an_episode(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    for command in ("make greedy --games 5 --out g.jsonl", "arrays g.jsonl --out expert.npz"):
        jungle = Path(sys.executable).with_name("jungle")
        subprocess.run([jungle, "records", *command.split()], check=True)
    exec(re.search(r"```py\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)[1], {})

    data, dataset = dict(np.load("expert.npz")), minari.load_dataset("junglefeest/expert-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (10, len(data["actions"]))
    for index, episode in enumerate(dataset):
        game, seat = divmod(index, 2)
        rows = (data["game"] == game) & (data["player"] == seat)
        assert np.array_equal(episode.observations[:-1], data["observations"][rows])
        assert np.array_equal(episode.observations[-1], data["final_observations"][game, seat])
        assert all(observation in dataset.observation_space for observation in episode.observations)
        assert episode.infos["action_mask"][np.arange(len(episode)), episode.actions].all()
        assert episode.rewards.sum() == data["returns"][rows][0]
        assert np.flatnonzero(episode.terminations).tolist() == [len(episode) - 1]
