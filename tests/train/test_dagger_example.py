"""The single-file learner that the judge teaches."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import jungle_eval

PATH = Path(__file__).parents[2] / "examples" / "dagger_single_file.py"
EXAMPLE = SimpleNamespace(**runpy.run_path(str(PATH)))


def test_a_few_labels_teach_the_example_to_beat_its_untrained_self(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for steps in (0, 3000):
        EXAMPLE.main(EXAMPLE.Settings(layout="mini", steps=steps, envs=64, final_games=20))
    assert "against greedy in 20 games" in capsys.readouterr().out
    untrained, trained = sorted(Path("runs").iterdir())
    assert jungle_eval.score(trained, untrained, games=400, layout="mini").low > 0.55
    with pytest.raises(SystemExit, match="exists"):
        EXAMPLE.main(EXAMPLE.Settings(out=trained))
