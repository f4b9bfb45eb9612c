"""Making, writing and reading game records."""

import gzip
import io
import json
import pickle
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from any_json import ANY_JSON
from generated_layouts import generated_layout
from jungle_env import Game, JungleError, Record, env, load_layout, read_records, write_records
from jungle_env.layouts.loading import SHIPPED_LAYOUTS, layout_from_dict
from jungle_env.records.record import record_from_decisions

SAMPLE = Path(__file__).parents[1] / "data" / "records-v1.jsonl"
TEXT = SAMPLE.read_text(encoding="utf-8")
LINES = TEXT.splitlines()
FUZZ = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def play(game, seed, most_steps=2000):
    state, rng, steps, positions = game.new_state(), random.Random(seed), [], []
    while not state.is_terminal and len(steps) < most_steps:
        positions.append(state.clone())
        steps.append(rng.choice(state.legal_actions()))
        state.apply(steps[-1])
    return steps, [*positions, state]


def read(text):
    return list(read_records(text.encode() if isinstance(text, str) else text))


def test_the_sample_of_format_1_opens_and_is_written_back_unchanged():
    records = list(read_records(SAMPLE))
    assert [(r.game.layout.name, r.stars, r.finished, len(r.steps)) for r in records] == [
        ("standard", (8, 12), True, 294),
        ("patterns", (1, 0, 0), False, 60),
        ("sudden-end", (6, 8), True, 245),
    ]
    assert records[1].agents == ("person", "random", "random")
    assert [record.to_json() for record in records] == LINES


@pytest.mark.parametrize("most_steps", [0, 3, 77, 2000])
def test_a_record_offers_every_position_of_its_game(most_steps):
    steps, positions = play(Game(3), 0, most_steps)
    (record,) = read(Record(Game(3), steps).to_json())
    assert list(record.positions()) == positions
    assert (record.stars, record.finished) == (positions[-1].stars, most_steps == 2000)
    assert pickle.loads(pickle.dumps(record)) == record


@pytest.mark.parametrize("seed", range(7))
def test_a_record_carries_a_layout_that_is_not_shipped(seed):
    game = Game(2 + seed % 3, layout_from_dict(generated_layout(seed), "generated"))
    record = Record(game, play(game, seed)[0])
    assert read(record.to_json()) == [record]


@pytest.mark.parametrize("name", SHIPPED_LAYOUTS)
def test_a_shipped_layout_goes_by_name_unless_it_was_edited(name):
    edited = replace(load_layout(name), finish_round=not load_layout(name).finish_round)
    assert json.loads(Record(Game(2, name), []).to_json())["layout"] == name
    assert read(Record(Game(2, edited), []).to_json())[0].game.layout == edited


@pytest.mark.parametrize(("players", "max_rounds"), [(2, 200), (3, 4), (4, 200)])
def test_the_choices_and_the_dice_key_give_back_the_game_of_an_environment(players, max_rounds):
    table, rng = env(players=players, max_rounds=max_rounds), random.Random(0)
    table.reset(seed=players)
    episode = table._episode
    actions, seen = [], []
    while not episode.ended:
        seen.append(table.position.clone())
        actions.append(rng.choice(table.position.legal_actions()))
        table.step(actions[-1])
    options = {"agents": list("abcd"[:players]), "max_rounds": max_rounds}
    key = episode._episodes["dice_key"][0]
    record = record_from_decisions(table.game, key, actions, **options)
    *positions, last = record.positions()
    assert [p for p in positions if not p.is_chance and len(p.legal_actions()) > 1] == seen
    assert (last, record.finished) == (table.position, max_rounds == 200)
    assert read(record.to_json()) == [record]
    with pytest.raises(JungleError, match="more than the game has choices"):
        record_from_decisions(table.game, key, [*actions, 0], **options)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace("\n", "\r").encode("utf-16-be"),
        TEXT.encode("utf-32"),
        b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES),
        "\n \n" + TEXT.replace("\n", " \t\n\n").rstrip(),
        re.sub(r'"(\w+)":', r' " \1 " : ', TEXT).replace('"color:', '" color: '),
        TEXT.upper().replace("RANDOM", "random").replace("PERSON", "person"),
    ],
    ids=["mark", "UTF-16", "CR", "UTF-32", "joined", "blank lines", "spaces", "capitals"],
)
def test_records_read_the_same_however_they_were_saved(saved):
    assert read(saved) == read(TEXT)


def test_a_stream_may_arrive_a_byte_at_a_time_and_is_left_open():
    class Trickle(io.BytesIO):
        def read(self, size):
            return super().read(1)

    stream = Trickle(TEXT.replace("\n", "\r\n").encode("utf-16") + b"x")
    records = read_records(stream, name="upload")
    assert [next(records) for _ in LINES] == read(TEXT)
    with pytest.raises(JungleError, match="upload: line 4: is neither UTF-8 nor UTF-16"):
        next(records)
    assert not stream.closed
    assert list(read_records(gzip.open(io.BytesIO(gzip.compress(TEXT.encode()))))) == read(TEXT)  # noqa: SIM115


def test_an_endless_line_is_refused_at_the_limit():
    class Endless:
        sent = 0

        def read(self, size):
            self.sent += size
            return b"[" * size

    stream = Endless()
    with pytest.raises(JungleError, match="line 1: is longer than the limit of 33,554,432"):
        next(read_records(stream))
    assert stream.sent < 33_700_000


STEPS = json.loads(LINES[0])["steps"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"steps": [1, 6]}, "step 2: die 1 needs a face from 0 to 5, not 6"),
        ({"steps": [True]}, "step 1: die 0 needs a face"),
        ({"steps": [1, "pass"]}, "step 2: die 1 needs a face"),
        ({"steps": [*STEPS[:5], "pass"]}, "step 6: 'pass' is illegal for player 0.*color:blue"),
        ({"steps": [*STEPS[:5], 1]}, "step 6: 1 is illegal"),
        ({"steps": [*STEPS, 0]}, "step 295: 0 comes after the end"),
        ({"steps": STEPS[:-1]}, "finished: is true, but the game goes on after step 293"),
        ({"finished": False}, "finished: is false, but the game is over"),
        ({"stars": [12, 8]}, r"stars: is \[12, 8\], but after step 294 they are \[8, 12\]"),
        ({"agents": ["alone"]}, "agents: expected 2 to 4 names"),
        ({"explored": [5, 0]}, r"explored: has 0, but steps\[0\] is a die"),
        ({"explored": [294]}, "each of explored must be .* 293"),
        ({"explored": [-1]}, "each of explored must be"),
        ({"format": 4}, "has format 4, which needs a newer junglefeest"),
        ({"env": "junglefeest_v9"}, "env: is 'junglefeest_v9'"),
        ({"layout": "patterns"}, "fingerprint: "),
        ({"layout": str(SAMPLE.with_name("layout-v1.toml"))}, "layout: .* is not shipped"),
        ({"layout": {"format": 1}}, "layout: "),
        ({"star": 1}, "unknown key 'star'; did you mean 'stars'"),
        ({"steps": json.loads("[" * 20 + "]" * 20)}, "nests deeper than the limit of 16"),
    ],
)
def test_a_bad_record_is_reported_by_line_and_step_after_the_good_ones(change, message):
    bad = json.dumps(json.loads(LINES[0]) | change)
    records = read_records(f"{LINES[1]}\n\n{bad}\n".encode(), name="games.jsonl")
    assert next(records).stars == (1, 0, 0)
    with pytest.raises(JungleError, match=f"^games.jsonl: line 3: {message}"):
        next(records)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps([json.loads(LINES[0])], indent=2), r"indented JSON \(expected a game record"),
        (json.dumps(json.loads(LINES[0]), indent=2), r"indented JSON \(expected a game record"),
        (f"// my games\n{TEXT}", "is not valid JSON at column 1: .*, near '// my games'"),
    ],
    ids=["a list", "indented", "a comment"],
)
def test_json_that_is_not_json_lines_is_explained(text, message):
    with pytest.raises(JungleError, match=f"line 1: .*{message}"):
        read(text)


@pytest.mark.parametrize("source", ["no such file", "a\0b", 3, io.StringIO(TEXT)])
def test_what_cannot_be_read_is_refused(source):
    with pytest.raises(JungleError, match="cannot be read"):
        list(read_records(source))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((["pass"],), "step 1"), (("123",), "steps must"), (([], "ab"), "agents must be 2 names")],
)
def test_a_record_cannot_be_made_of_a_bad_game(arguments, message):
    with pytest.raises(JungleError, match=message):
        Record(Game(), *arguments)


def test_writing_keeps_any_name_and_never_loses_a_file(tmp_path):
    path, record = tmp_path / "games.jsonl", Record(Game(), [0], ["<b>\n\u2028é", "\ufffd\ud800"])
    assert write_records(path, [record]) == 1
    with pytest.raises(JungleError, match="exists already"):
        write_records(path, [])
    with pytest.raises(JungleError, match="record 2: is longer than the limit"):
        write_records(path, [record, Record(Game(), [], ["a", "b" * 2**25])], overwrite=True)
    assert list(read_records(path)) == [record]
    assert list(tmp_path.iterdir()) == [path]


def test_writing_refuses_a_lone_record(tmp_path):
    record = Record(Game(), [0])
    with pytest.raises(JungleError, match="a list of Records, not a Record"):
        write_records(tmp_path / "games.jsonl", record)
    assert not list(tmp_path.iterdir())


def test_a_damaged_compressed_stream_is_explained():
    packed = gzip.compress(Record(Game(), [0]).to_json().encode())
    damaged = packed[:10] + b"\xff" + packed[11:]
    with pytest.raises(JungleError, match=r"gzip data is damaged \(Error -3 while decompressing"):
        list(read_records(gzip.GzipFile(fileobj=io.BytesIO(damaged))))


def assert_refused_or_sound(data):
    try:
        records = read(data)
    except JungleError as error:
        assert re.match(r"records: line \d+: ", str(error))
    else:
        assert all(read(record.to_json()) == [record] for record in records)


@FUZZ
@given(st.sampled_from(LINES), st.integers(0), ANY_JSON)
def test_a_record_with_any_json_in_it_is_refused_or_sound(line, seed, value):
    inner, rng = [json.loads(line)], random.Random(seed)
    document, key = inner, 0
    while isinstance(inner[key], list | dict) and inner[key] and rng.random() < 0.9:
        inner = inner[key]
        key = rng.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    inner[key] = value
    assert_refused_or_sound(json.dumps(document[0]))


@FUZZ
@given(st.integers(0), st.binary(max_size=8), st.sampled_from(["utf-8", "utf-16"]))
def test_a_damaged_file_is_refused_or_sound(seed, damage, encoding):
    data, rng = bytearray(TEXT.encode(encoding)), random.Random(seed)
    at = rng.randrange(len(data))
    data[at : at + rng.choice([0, 1, 2, len(data)])] = damage
    assert_refused_or_sound(bytes(data))
