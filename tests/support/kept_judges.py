"""Judges to keep without training any, and a folder of a test's own to keep them in."""

from pathlib import Path

import numpy as np
import pytest

from jungle_agents.kernels.evaluation import OUTPUTS
from jungle_agents.loading import kept_judges
from jungle_agents.loading.kept_judges import kept_paths
from jungle_agents.networks.weights_file import SHEET_KIND, ValueLayers, pair_tensors, save_weights
from jungle_agents.search.agents import value_inputs
from jungle_agents.search.sheet_lines import sheet_lines
from jungle_agents.solver import cache
from jungle_env.internal import tables_of

_WIDTH = 16


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """No judge is kept and no game is solved, for this process and for those that it starts."""
    root = tmp_path / "kept"
    monkeypatch.setenv("JUNGLEFEEST_JUDGES", str(root))
    monkeypatch.setattr(kept_judges, "FOLDERS", [root / "judges"])
    monkeypatch.setattr(cache, "FOLDERS", [root / "solved"])
    monkeypatch.chdir(tmp_path)
    return root


def keep_judge(game, seed=0, error=0.03, threshold=0.04, path=None):
    """Save a small pair of random networks as `jungle judge` would, and return its path."""
    draws = np.random.default_rng(seed)

    def layer(inputs, outputs):
        return draws.normal(0, 0.2, (inputs, outputs)), np.zeros(outputs)

    def network():
        sheet = layer(sheet_lines(tables_of(game)).feature_count, _WIDTH)
        later = layer(value_inputs(game, [_WIDTH]), _WIDTH), layer(_WIDTH, OUTPUTS)
        return ValueLayers([sheet], list(later))

    first, path = network(), Path(path or kept_paths(game)[0])
    path.parent.mkdir(parents=True, exist_ok=True)
    stated = {"accuracy": {str(game.players): {"error": error, "threshold": threshold, "games": 9}}}
    save_weights(
        path, SHEET_KIND, first.later, [game], stated, module=pair_tensors(first, network())
    )
    return path
