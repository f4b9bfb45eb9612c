import gzip
import io
import json
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jungle_cli.commands.play import main as play
from jungle_cli.commands.records import main
from jungle_env import Game, JungleError, Record, load_layout, read_records, write_records
from jungle_play.session.record_file import RecordFile

SAMPLE = Path(__file__).parents[1] / "data/records-v1.jsonl"
TEXT = SAMPLE.read_bytes()
GAMES = list(read_records(SAMPLE))


def read_until_the_error(content):
    games = []
    with pytest.raises(JungleError) as error:
        for game in read_records(content):
            games.append(game)
    return games, str(error.value)


def test_the_same_games_give_the_same_packed_bytes_under_any_name(tmp_path):
    one, other = tmp_path / "a.jsonl.gz", tmp_path / ("B" * 245 + ".JSONL.GZ")
    write_records(one, GAMES)
    write_records(other, GAMES)
    assert one.read_bytes() == other.read_bytes()
    assert one.read_bytes()[4:8] == bytes(4)  # the time in gzip's header
    assert gzip.decompress(one.read_bytes()) == TEXT


def test_content_and_not_the_name_decides_what_is_unpacked(tmp_path):
    packed = gzip.compress(TEXT.decode().encode("utf-16"))
    (tmp_path / "packed.txt").write_bytes(packed)
    (tmp_path / "plain.gz").write_bytes(TEXT)
    for source in (packed, io.BytesIO(packed), *tmp_path.iterdir()):
        assert list(read_records(source)) == GAMES


@settings(max_examples=25)
@given(st.lists(st.integers(0, len(TEXT)), max_size=6))
def test_members_may_be_split_anywhere(cuts):
    edges = [0, *sorted(cuts), len(TEXT)]
    packed = b"".join(gzip.compress(TEXT[edges[n] : edges[n + 1]]) for n in range(len(cuts) + 1))
    assert list(read_records(packed)) == GAMES


@settings(max_examples=25)
@given(st.integers(2, len(gzip.compress(TEXT)) - 1))
def test_a_cut_off_stream_keeps_every_whole_game(length):
    packed = gzip.compress(TEXT)[:length]
    games, message = read_until_the_error(packed)
    assert games == GAMES[: zlib.decompressobj(31).decompress(packed).count(b"\n")]
    assert "cut off" in message


def test_a_line_that_damage_garbled_is_blamed_on_the_damage():
    garbled = gzip.compress(TEXT * 9, compresslevel=0).replace(b'"steps"', b'"st@ps"', 1)
    games, message = read_until_the_error(gzip.compress(TEXT) + garbled)
    assert games == GAMES
    assert "gzip data is damaged" in message


@settings(max_examples=25, deadline=None)
@given(st.integers(1, TEXT.index(b"\n") - 1), st.sampled_from(["utf-8", "utf-16"]))
def test_the_page_counts_only_the_games_before_a_cut(length, encoding):
    plain = (TEXT + TEXT[:length]).decode().encode(encoding)
    for content in plain, gzip.compress(plain), gzip.compress(plain)[:-4]:
        file = RecordFile("games", content)
        assert [file.record(number + 1) for number in range(len(file))] == GAMES
        assert "cut off" in file.damage


def test_a_missing_line_end_is_no_damage_and_the_page_limits_what_is_unpacked():
    assert RecordFile("games", TEXT.rstrip()).damage is None
    with pytest.raises(JungleError, match="over the limit of 32 MiB"):
        RecordFile("games.gz", gzip.compress(TEXT + (b" " * 2**20 + b"\n") * 33, 1))


def test_the_commands_write_and_read_packed_records(tmp_path, capsys):
    path = tmp_path / "game.jsonl.gz"
    play(["random", "random", "--terminal", "--seed", "1", "--save", str(path)])
    assert json.loads(gzip.decompress(path.read_bytes()))["finished"]
    main(["check", str(path)])
    main(["arrays", str(path), "--out", str(tmp_path / "game.npz")])
    printed = capsys.readouterr().out
    assert "1 good record" in printed
    assert "of 1 game" in printed


@settings(max_examples=50)
@given(
    st.lists(st.text(st.sampled_from('aA \n"\0\ufffd\ufeff\u2028\udc80🐘')), min_size=2, max_size=2)
)
def test_any_names_are_read_back(names):
    record = Record(Game(), [0], names)
    assert list(read_records(record.to_json().encode())) == [record]


def test_a_replacement_character_in_a_name_is_no_encoding_fault():
    record = Record(Game(), [0], ["caf\ufffd", "a\u2028b"])
    resaved = json.dumps(json.loads(record.to_json()), ensure_ascii=False)
    assert list(read_records(resaved.encode())) == [record]


def test_a_game_that_stalls_for_thousands_of_rounds_is_read_back(tmp_path):
    standard = load_layout("standard")
    dice = (("banana", *[f"flower:{standard.rows[0].flowers[0]}"] * 5),) * 5
    game = Game(4, replace(standard, dice=dice))
    state, steps = game.new_state(), []
    while len(steps) < 400_000:
        steps.append(1 if state.is_chance else game.action_id("pass"))
        state.apply(steps[-1])
    record = Record(game, steps)
    assert len(record.to_json()) > 2**20
    write_records(tmp_path / "long.jsonl.gz", [record])
    assert list(read_records(tmp_path / "long.jsonl.gz")) == [record]
