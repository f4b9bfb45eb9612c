import gzip
import io
import pickle
import zipfile
from pathlib import Path

import pytest

from jungle_agents import load
from jungle_env import Game, JungleError, load_layout, read_records
from jungle_eval import load_mistakes, load_results

DATA = Path(__file__).parents[1] / "data"


def zipped(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "x")
    return content.getvalue()


SAMPLES = {
    "a layout": "layout-v1.toml",
    "a saved state": "state-v1.json",
    "a file of game records": "records-v1.jsonl",
    "an agent's weights file": "weights-v1.safetensors",
    "a training checkpoint": "run-v1/checkpoint.safetensors",
    "a tournament's results file": "results-v1.json",
    "a report of mistakes": "mistakes-v1.json",
    "a tournament's progress file": "progress-v1.jsonl",
    "a training run's settings file": "run-v1/settings.json",
    "a training run's scores file": "scores-v1.json",
    "a NumPy .npz archive": "arrays-v1.npz",
}
FILES = {kind: (DATA / name).read_bytes() for kind, name in SAMPLES.items()} | {
    "a zip archive": zipped("notes.txt"),
    "a Stable-Baselines3 model": zipped("data", "policy.pth"),
    "a PyTorch file": zipped("model/data.pkl"),
    "a Python pickle": pickle.dumps({"weights": [1.0]}),
    "a PNG picture": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "a PDF document": b"%PDF-1.7\n%\xe2\xe3\n",
    "an HTML page": b"\xef\xbb\xbf\n<!DOCTYPE html>\n<p>Not found",
    "a CSV table": b"agent,score\r\nrandom,0.5\r\n",
    "a Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
}
READERS = {
    "a layout": load_layout,
    "a saved state": lambda path: Game().state_from_json(path.read_bytes()),
    "a file of game records": lambda path: list(read_records(path)),
    "an agent's weights file": lambda path: load(path, Game()),
    "a tournament's results file": load_results,
    "a report of mistakes": load_mistakes,
}


def refusal(expected, content, folder):
    (path := folder / "file").write_bytes(content)
    with pytest.raises(JungleError) as error:
        READERS[expected](path)
    return str(error.value)


@pytest.mark.parametrize("expected", READERS)
def test_every_reader_calls_every_other_kind_what_it_is(expected, tmp_path):
    for found in sorted(FILES.keys() - {expected}):
        message = refusal(expected, FILES[found], tmp_path)
        assert f": is {found}" in message
        # A model is an agent too, and this one is refused for what it holds.
        is_agent = (expected, found) == ("an agent's weights file", "a Stable-Baselines3 model")
        assert ("that is damaged" if is_agent else f"not {expected}") in message


@pytest.mark.parametrize("expected", READERS)
def test_a_packed_file_is_called_what_it_holds(expected, tmp_path):
    assert "a PDF document" in refusal(expected, gzip.compress(FILES["a PDF document"]), tmp_path)


@pytest.mark.parametrize("expected", READERS)
@pytest.mark.parametrize("length", [30, 300])
def test_a_cut_off_file_of_the_right_kind_is_not_called_another(expected, length, tmp_path):
    assert f"not {expected}" not in refusal(expected, FILES[expected][:length], tmp_path)


@pytest.mark.parametrize("reader", [load_layout, lambda path: list(read_records(path))])
def test_a_folder_is_called_a_folder(reader, tmp_path):
    with pytest.raises(JungleError, match="is a folder, not a"):
        reader(tmp_path)
