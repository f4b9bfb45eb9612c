"""Writing never costs the user a file."""

import errno
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from jungle_env import Game, JungleError, Record, read_records, write_records
from jungle_eval import mistakes

RECORD = Record(Game(), [0])


def test_a_file_that_appears_during_the_writing_is_kept(tmp_path):
    path = tmp_path / "games.jsonl"

    def records():
        yield RECORD
        path.write_text("precious")

    with pytest.raises(JungleError, match=r"games\.jsonl: exists already; choose another name"):
        write_records(path, records())
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "precious")


def test_a_taken_name_is_refused_before_any_game_is_played(tmp_path):
    path, records = tmp_path / "games.jsonl", iter([RECORD])
    path.symlink_to("nowhere")
    with pytest.raises(JungleError, match="exists already"):
        write_records(path, records)
    with pytest.raises(JungleError, match="is a folder"):
        write_records(tmp_path, records, overwrite=True)
    assert list(records) == [RECORD]


def test_the_name_stays_free_until_the_file_is_whole(tmp_path):
    path = tmp_path / "games.jsonl"

    def records():
        yield RECORD
        assert not path.exists()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_records(path, records())
    assert not list(tmp_path.iterdir())


KILLED_WRITER = """
import os, sys
from jungle_env.files.disk import replacing
with replacing(sys.argv[1]) as one, replacing(sys.argv[2]) as other:
    one.write_text("half")
    os._exit(9)
"""


def test_what_a_kill_left_goes_when_the_file_or_its_folder_is_written_again(tmp_path):
    path = tmp_path / "games[1].jsonl"
    killed = subprocess.run([sys.executable, "-c", KILLED_WRITER, path, tmp_path / "other.npz"])
    assert (killed.returncode, len(list(tmp_path.glob(".games*")))) == (9, 2)
    write_records(path, [RECORD])
    assert [left.name[:6] for left in tmp_path.glob(".*")] == [".other"]
    mistakes("random", games=2, layout="mini", out=tmp_path)
    assert not list(tmp_path.glob(".*"))


def test_a_command_leaves_the_file_that_another_is_still_writing_in_its_folder(tmp_path):
    def records():
        yield RECORD
        mistakes("random", games=2, layout="mini", out=tmp_path)
        yield RECORD

    write_records(tmp_path / "games.jsonl", records())
    assert list(read_records(tmp_path / "games.jsonl")) == [RECORD] * 2


def test_writers_of_one_name_do_not_disturb_each_other(tmp_path):
    path = tmp_path / "games.jsonl"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: write_records(path, [RECORD], overwrite=True), range(40)))
    assert (list(tmp_path.iterdir()), list(read_records(path))) == ([path], [RECORD])


def test_without_locks_a_file_is_written_and_no_other_is_taken_for_a_leftover(
    tmp_path, monkeypatch
):
    def no_locks(*_, **__):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("filelock.FileLock.acquire", no_locks)
    (other := tmp_path / ".games.0123abcd.partial.jsonl").touch()
    write_records(path := tmp_path / "games.jsonl", [RECORD])
    assert set(tmp_path.iterdir()) == {path, other}
