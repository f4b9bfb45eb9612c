import gzip
import io
import json
import os
import pickle
import zipfile
from pathlib import Path

import pytest

from jungle_agents import load
from jungle_agents.text.transcripts import holds_transcripts
from jungle_env import Game, JungleError, load_layout, read_records
from jungle_env.records.files import holds_records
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
    "a file of transcripts": "transcripts-v1.jsonl",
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


# What each reader says that it expected. An agent's file may also be a model's archive.
EXPECTED = {kind: f"expected {kind}" for kind in READERS} | {
    "a saved state": "expected what State.to_json writes",
    "a file of game records": "expected a game record",
    "an agent's weights file": "an agent's weights file|a Stable-Baselines3 model",
}


def saved(content, folder):
    (path := folder / "file").write_bytes(content)
    return path


@pytest.mark.parametrize("kind", READERS)
def test_every_reader_refuses_every_other_kind_and_says_what_it_expected(kind, tmp_path):
    for other in sorted(FILES.keys() - {kind}):
        for content in (FILES[other], gzip.compress(FILES[other], mtime=0)):
            with pytest.raises(JungleError, match=f"(file|saved state)'?: .*({EXPECTED[kind]})"):
                READERS[kind](saved(content, tmp_path))


@pytest.mark.parametrize(
    ("kind", "other", "found"),
    [
        ("a tournament's results file", "a report of mistakes", "unknown key"),
        ("a report of mistakes", "a CSV table", "is not valid JSON.*near 'agent,score"),
        ("a layout", "a saved state", "is not valid TOML"),
        ("a file of game records", "a PNG picture", "line 1: is neither UTF-8 nor UTF-16"),
        ("an agent's weights file", "a Git LFS pointer", "is not a safetensors file"),
        ("an agent's weights file", "a training checkpoint", "name the run's folder"),
        ("an agent's weights file", "a PyTorch file", "it has no policy.pth"),
    ],
)
def test_a_reader_says_what_it_found(kind, other, found, tmp_path):
    with pytest.raises(JungleError, match=found):
        READERS[kind](saved(FILES[other], tmp_path))


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("length", [30, 300])
def test_a_cut_off_file_is_refused(kind, length, tmp_path):
    with pytest.raises(JungleError, match=r"cut off|not valid|is missing"):
        READERS[kind](saved(FILES[kind][:length], tmp_path))


@pytest.mark.parametrize("kind", ["a layout", "a file of game records"])
def test_a_folder_is_refused(kind, tmp_path):
    with pytest.raises(JungleError, match="cannot be read: Is a directory"):
        READERS[kind](tmp_path)


@pytest.mark.parametrize(
    ("holds", "kind"),
    [(holds_records, "a file of game records"), (holds_transcripts, "a file of transcripts")],
)
def test_records_and_transcripts_are_known_under_any_name(holds, kind, tmp_path):
    assert [other for other in FILES if holds(saved(FILES[other], tmp_path))] == [kind]
    assert holds(saved(b"\xef\xbb\xbf" + FILES[kind].replace(b"\n", b"\r\n"), tmp_path))
    os.mkfifo(pipe := tmp_path / "pipe")  # To open it would wait for a writer.
    others = pipe, tmp_path, tmp_path / "missing", "x" * 5000, "a\0b", saved(b"", tmp_path)
    assert not any(map(holds, others))


def test_packed_records_are_known_under_any_name(tmp_path):
    assert holds_records(saved(gzip.compress(FILES["a file of game records"]), tmp_path))


def test_names_that_are_keys_in_our_files_keep_their_letter_case(tmp_path):
    document = json.loads((DATA / "results-unseen-v2.json").read_text())
    document["generalisation"]["trained_on"] = {"PPO": "mini@0:4", "ppo": None}
    document["agents"][0]["option_sha256"] = {"Book": "00"}
    results = load_results(saved(json.dumps(document).encode(), tmp_path))
    assert results.generalisation.trained_on == {"PPO": "mini@0:4", "ppo": None}
    assert results.agents[0].option_sha256 == {"Book": "00"}
