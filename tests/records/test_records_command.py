"""jungle records, with its arrays compared with what the environment shows and pays."""

import random
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from jungle_cli.commands.records import main
from jungle_env import Game, Record, env, read_records, write_records

SAMPLE = Path(__file__).parents[1] / "data" / "records-v1.jsonl"
LINES = SAMPLE.read_text(encoding="utf-8").splitlines()


def run(*arguments):
    main([str(argument) for argument in arguments])


def refused(capsys, *arguments):
    with pytest.raises(SystemExit) as exit:
        run(*arguments)
    assert exit.value.code == 2
    return capsys.readouterr()


def arrays_of(records, folder, *options):
    write_records(folder / "games.jsonl", records)
    run("arrays", folder / "games.jsonl", "--out", folder / "games.npz", *options)
    with np.load(folder / "games.npz", allow_pickle=False) as arrays:
        return dict(arrays)


def random_record(players, rounds):
    state, rng, steps = Game(players).new_state(), random.Random(players), []
    while not state.is_terminal and state.round <= rounds:
        steps.append(rng.choice(state.legal_actions()))
        state.apply(steps[-1])
    return Record(state.game, steps, ["new", "old", "old", "mcts"][:players])


def test_the_arrays_of_format_1_never_change(tmp_path):
    arrays = arrays_of(list(read_records(SAMPLE))[:1], tmp_path) | {"format": np.array(1)}
    with np.load(SAMPLE.with_name("arrays-v1.npz"), allow_pickle=False) as stored:
        assert stored["format"] == 1
        for name, array in stored.items():
            np.testing.assert_array_equal(arrays[name], array, name, strict=True)


def test_check_counts_good_records(capsys):
    run("check", SAMPLE)
    assert capsys.readouterr().out.endswith(": 3 good records (2 finished, 599 steps), 0 bad\n")


def test_check_reports_every_bad_line_of_every_file(tmp_path, capsys):
    bad, empty = tmp_path / "bad\x1b[2J.jsonl", tmp_path / "empty.jsonl"
    bad.write_text("\n".join([LINES[0][:500], LINES[1], LINES[0].replace("[1,4,", "[1,9,")]))
    empty.touch()
    out, err = refused(capsys, "check", tmp_path / "missing", bad, empty, SAMPLE)
    for fault in ("cannot be read", "line 1: is not valid JSON", "line 3: step 2", "no records"):
        assert fault in err
    assert "1 good record (0 finished, 60 steps), 2 bad" in out
    assert "3 good records" in out
    assert "\x1b" not in out + err


def test_check_gives_up_on_a_file_of_something_else(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("a b\n" * 1000)
    assert len(refused(capsys, "check", tmp_path / "notes.txt").err.splitlines()) == 21


@pytest.mark.parametrize(
    ("option", "reward"),
    [("win", "win"), ("stars", "stars"), ("Win=0.5, margin=0.3", {"win": 0.5, "margin": 0.3})],
)
def test_the_arrays_hold_what_the_environment_shows_and_pays(option, reward, tmp_path):
    limits = {2: 200, 3: 9, 4: 200}
    records = [random_record(players, rounds) for players, rounds in limits.items()]
    arrays, row = arrays_of(records, tmp_path, "--reward", option), 0
    for number, record in enumerate(records):
        players = record.game.players
        table = env(players=players, reward=reward, max_rounds=limits[players])
        table.reset(options={"rolls": [step for step in record.steps if isinstance(step, int)]})
        latest = {}
        for agent in table.agent_iter():
            seen, paid, terminated, truncated, _ = table.last()
            seat, ended = int(agent[-1]), terminated or truncated
            if (before := latest.get(seat)) is not None:
                assert arrays["rewards"][before] == pytest.approx(paid, abs=1e-5)
                assert arrays["next_row"][before] == (-1 if ended else row)
                assert arrays["terminated"][before] == terminated
                assert arrays["truncated"][before] == truncated
                later = 0 if ended else arrays["returns"][row]
                assert arrays["returns"][before] == pytest.approx(paid + later, abs=1e-5)
            if ended:
                assert (arrays["final_observations"][number, seat] == seen["observation"]).all()
                table.step(None)
                continue
            assert (arrays["observations"][row] == seen["observation"]).all()
            assert (arrays["masks"][row] == seen["action_mask"]).all()
            assert (arrays["game"][row], arrays["player"][row]) == (number, seat)
            table.step(arrays["actions"][row])
            latest[seat], row = row, row + 1
        assert tuple(arrays["stars"][number, :players]) == table.position.stars == record.stars
        assert tuple(arrays["agent_names"][arrays["agents"][number, :players]]) == record.agents
    assert row == len(arrays["actions"])
    assert arrays["finished"].tolist() == [True, False, True]


@pytest.mark.parametrize("option", ["win=,margin=0.5", "WIN, margin = .5"])
def test_a_weight_that_is_left_out_is_one(option, tmp_path):
    arrays = arrays_of([random_record(2, 1)], tmp_path, "--reward", option)
    assert arrays["reward_weights"].tolist() == [1, 0, 0.5]


def test_forced_moves_are_kept_on_request(tmp_path):
    record = next(read_records(SAMPLE))
    arrays = arrays_of([record], tmp_path, "--forced-moves")
    names = arrays["action_names"][arrays["actions"]].tolist()
    assert names == [step for step in record.steps if isinstance(step, str)]
    assert arrays["masks"].sum(axis=1).min() == 1


def test_a_game_without_a_decision_gives_no_rows(tmp_path):
    arrays = arrays_of([Record(Game(), [0, 1])], tmp_path)
    assert arrays["observations"].shape == (0, len(Game().observation_names))
    assert arrays["finished"].tolist() == [False]


def test_the_arrays_are_never_all_in_memory(tmp_path):
    write_records(tmp_path / "games.jsonl", [random_record(4, 200)] * 60)
    run("arrays", tmp_path / "games.jsonl", "--out", tmp_path / "warm.npz")
    tracemalloc.start()
    run("arrays", tmp_path / "games.jsonl", "--out", tmp_path / "games.npz")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with np.load(tmp_path / "games.npz") as arrays:
        assert peak < arrays["observations"].nbytes / 2


def test_a_refusal_leaves_the_old_file_and_nothing_else(tmp_path, capsys):
    out = tmp_path / "games.npz"
    out.write_text("precious")
    assert "give --overwrite" in refused(capsys, "arrays", SAMPLE, "--out", out).err
    mixed = refused(capsys, "arrays", SAMPLE, "--out", out, "--overwrite").err
    assert f"{SAMPLE}: line 2: has layout 'patterns'" in mixed
    assert f"{SAMPLE}: line 1 has 'standard'" in mixed
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "precious")


@pytest.mark.parametrize(
    ("out", "reward", "message"),
    [
        ("a.npz", "star", "did you mean 'stars'"),
        ("a.npz", "win=much", "must be a number"),
        ("a.npz", "win,win", "appears twice"),
        ("a.jsonl", "win", "must end in .npz"),
        ("missing/a.npz", "win", "No such file or directory"),
    ],
)
def test_bad_options_get_a_message(out, reward, message, tmp_path, capsys):
    arguments = "arrays", SAMPLE, "--out", tmp_path / out, "--reward", reward
    assert message in refused(capsys, *arguments).err
