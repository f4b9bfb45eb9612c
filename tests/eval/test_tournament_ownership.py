"""A resumed tournament takes up only what it wrote itself."""

import errno
import gzip
import shutil
from pathlib import Path

import pytest

from jungle_env import JungleError
from jungle_eval import tournament

SETTINGS = {"agents": ["greedy", "random"], "games": 130, "max_rounds": 3, "records": True}


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def stop_midway(**options):
    def interrupt(played, total):
        if played:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tournament(**SETTINGS, **options, progress=interrupt)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    tournament(**SETTINGS, out=folder / "finished")
    tournament(**SETTINGS, out=folder / "other", seed=1)
    stop_midway(out=folder / "unfinished")
    return folder


def rewrite(name, change):
    return lambda out, other: (out / name).write_bytes(
        change((out / name).read_bytes(), (other / name).read_bytes())
    )


def compress(out, other):
    (out / "records.jsonl.gz").write_bytes(gzip.compress((out / "records.jsonl").read_bytes()))
    (out / "records.jsonl").unlink()


CHANGES = {
    "games appended": rewrite("records.jsonl", lambda own, other: own + other),
    "a note appended": rewrite("records.jsonl", lambda own, _: own + b"mine"),
    "records edited": rewrite("records.jsonl", lambda own, _: own.replace(b"greedy", b"Greedy", 1)),
    "records replaced": rewrite("records.jsonl", lambda _, other: other[:5000]),
    "records compressed": compress,
    "progress deleted": lambda out, _: (out / "progress.jsonl").unlink(),
    "progress replaced": rewrite("progress.jsonl", lambda _, other: other),
    "progress joined": rewrite("progress.jsonl", lambda own, other: own + other),
    "results replaced": lambda out, other: shutil.copy(other / "results.json", out),
}


@pytest.mark.parametrize("stage", ["finished", "unfinished"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_file_that_it_did_not_write_stops_a_resume(change, stage, samples, tmp_path):
    out = shutil.copytree(samples / stage, tmp_path / "out")
    CHANGES[change](out, samples / "other")
    before = files(out)
    with pytest.raises(JungleError, match=r"\.json|--seed has changed"):
        tournament(**SETTINGS, out=out, resume=True)
    assert files(out) == before


def test_a_finished_tournament_keeps_an_edited_report_and_adds_a_missing_one(
    samples, tmp_path, caplog
):
    out = shutil.copytree(samples / "finished", tmp_path / "out")
    (out / "results.md").write_text("mine")
    (out / "results.tex").unlink()
    tournament(**SETTINGS, out=out, resume=True)
    assert files(out) == files(samples / "finished") | {"results.md": b"mine"}
    assert "results.md differs" in caplog.text


@pytest.mark.parametrize("name", ["results.html", "results-pairs.csv", "progress.jsonl"])
def test_a_new_tournament_replaces_no_file(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(JungleError, match=name):
        tournament(**SETTINGS, out=tmp_path)
    assert files(tmp_path) == {name: b"mine"}


def test_compressed_records_resume_after_a_torn_chunk(samples, tmp_path):
    tournament(**SETTINGS, gzip=True, out=tmp_path / "whole")
    whole = files(tmp_path / "whole")
    assert (
        gzip.decompress(whole["records.jsonl.gz"]) == files(samples / "finished")["records.jsonl"]
    )
    stop_midway(gzip=True, out=tmp_path / "torn")
    records = tmp_path / "torn/records.jsonl.gz"
    records.write_bytes(whole[records.name][: records.stat().st_size + 99])
    with pytest.raises(JungleError, match="--gzip has changed"):
        tournament(**SETTINGS, out=records.parent, resume=True)
    tournament(**SETTINGS, gzip=True, out=records.parent, resume=True)
    assert files(records.parent) == whole


def test_gzip_needs_records(tmp_path):
    with pytest.raises(JungleError, match="give --records too"):
        tournament(["greedy", "random"], out=tmp_path, gzip=True)


def test_a_lock_that_a_full_disk_prevents_is_named(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("filelock.FileLock.acquire", full)
    with pytest.raises(OSError, match=r"No space left.*\.lock"):
        tournament(**SETTINGS, out=tmp_path)
