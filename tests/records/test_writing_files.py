"""Writing never costs the user a file."""

import pytest

from jungle_env import Game, JungleError, Record, write_records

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
