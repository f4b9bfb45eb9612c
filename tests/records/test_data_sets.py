"""`jungle records make`, copies and a judge's values in arrays, and cloning from them."""

import gzip
import runpy
import sys
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jungle_agents
import jungle_eval
from jungle_cli.commands.records import main
from jungle_env import Game, Record, read_records, write_records
from jungle_play.session.catalog import Catalog
from jungle_play.session.replay import Replay
from jungle_play.web.review_views import reasons_view, review_view

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
SAMPLE = list(read_records(DATA / "records-v1.jsonl"))


def run(*arguments):
    main([str(argument) for argument in arguments])


def refused(capsys, *arguments):
    with pytest.raises(SystemExit) as exit:
        run(*arguments)
    assert exit.value.code == 2
    return capsys.readouterr().err


def make(folder, *arguments):
    run("make", *arguments, "--out", folder / "made.jsonl", "--overwrite")
    return list(read_records(folder / "made.jsonl"))


def arrays_of(records, folder, *options):
    write_records(folder / "games.jsonl", records, overwrite=True)
    run("arrays", "--out", folder / "games.npz", "--overwrite", *options, folder / "games.jsonl")
    with np.load(folder / "games.npz", allow_pickle=False) as arrays:
        return dict(arrays)


def tables(record, rounds=4):
    """The first roll of each round, which no move changes."""
    rolls = {}
    for state, step in zip(record.positions(), record.steps, strict=False):
        if state.round > rounds:
            break
        if state.phase == "roll":
            rolls.setdefault(state.round, []).append(step)
    return tuple(tuple(faces[:5]) for faces in rolls.values())


def decisions(record, fewest=2):
    for state, step in zip(record.positions(), record.steps, strict=False):
        if not state.is_chance and len(state.legal_actions()) >= fewest:
            yield state, record.game.action_id(step)


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(
    agents=st.integers(1, 4),
    players=st.integers(2, 4),
    games=st.integers(1, 80),
    layout=st.sampled_from(["standard", "patterns"]),
    seed=st.integers(0, 2**70),
)
def test_a_set_has_the_games_asked_for_each_on_its_own_dice(
    tmp_path_factory, agents, players, games, layout, seed
):
    options = "--players", players, "--games", games, "--layout", layout, "--seed", seed
    records = make(tmp_path_factory.mktemp("set"), *["greedy"] * agents, *options)
    assert len(records) == len(set(map(tables, records))) == games
    assert all(record.game == Game(players, layout) and record.finished for record in records)
    seatings = Counter(record.agents for record in records).values()
    assert max(seatings) - min(seatings) <= 1


def test_each_agent_takes_each_seat_equally_often_and_makes_that_seats_moves(tmp_path):
    records = make(tmp_path, "a=heuristic", "b=random", "c=random", "--games", 12)
    seats = Counter(seat for record in records for seat in enumerate(record.agents))
    assert seats == {(seat, name): 4 for seat in range(2) for name in "abc"}
    for record in records:
        assert "a" not in record.agents or record.stars[record.agents.index("a")] == max(
            record.stars
        )


def test_the_dice_are_not_those_of_a_tournament_another_seed_or_other_players(tmp_path):
    jungle_eval.tournament(["greedy", "random"], 20, out=tmp_path / "paired", records=True)
    sets = [
        read_records(tmp_path / "paired/records.jsonl"),
        make(tmp_path, "greedy", "--games", 20),
        make(tmp_path, "greedy", "--games", 20, "--seed", 1),
        make(tmp_path, "greedy", "--games", 20, "--players", 3),
    ]
    assert len({tables(record) for records in sets for record in records}) == 10 + 3 * 20


def test_a_seed_keeps_its_games(tmp_path):
    records = make(tmp_path, "greedy", "random", "--games", 3, "--explore", 0.2, "--seed", 5)
    assert [(len(record.steps), record.stars) for record in records] == [
        (322, (15, 10)),
        (223, (5, 13)),
        (269, (11, 6)),
    ]


@pytest.mark.parametrize("chance", [0, 0.3, 1])
def test_exploration_plays_a_random_legal_move_that_often_and_keeps_the_dice(chance, tmp_path):
    records = make(tmp_path, "ppo", "--games", 30, "--explore", chance)
    agent = jungle_agents.load("ppo", Game())
    moves = [move for record in records for move in decisions(record)]
    other = sum(agent.act(state) != action for state, action in moves)
    odds = np.array([chance * (1 - 1 / len(state.legal_actions())) for state, _ in moves])
    assert abs(other - odds.sum()) <= 4 * np.sqrt((odds * (1 - odds)).sum())
    marked = sum(len(record.explored) for record in records)
    assert abs(marked - chance * len(moves)) <= 4 * np.sqrt(chance * (1 - chance) * len(moves))
    assert [*map(tables, records)] == [*map(tables, make(tmp_path, "greedy", "--games", 30))]


def test_exploring_moves_are_marked_in_arrays_and_charged_to_nobody(tmp_path):
    records = make(tmp_path, "perfect", "--layout", "mini", "--games", 20, "--explore", 0.3)
    arrays = arrays_of(records, tmp_path, "--judge", "--forced-moves")
    values, explored = arrays["action_values"], arrays["explored"]
    costs = np.nanmax(values, axis=1) - values[np.arange(len(values)), arrays["actions"]]
    assert costs[~explored].max() < 1e-6 < 0.05 < costs[explored].max()
    is_choice = arrays["masks"].sum(axis=1) > 1
    assert is_choice[explored].all()

    report = jungle_eval.mistakes(tmp_path / "made.jsonl", out=tmp_path / "report")
    assert (report.lost, report.costliest, report.explored) == (0, (), explored.sum())
    own = (is_choice & ~explored).sum()
    assert sum(report.decisions_by_phase.values()) == pytest.approx(own / (2 * 20))
    assert f"--explore: {report.explored} of" in (tmp_path / "report/mistakes.html").read_text()

    replay = Replay(max(records, key=lambda record: len(record.explored)), Catalog())
    assert review_view(replay)["costly"] == []
    round_number = replay.history.positions[replay.explored[0]].round
    assert "a random one" in str(reasons_view(replay, round_number))


def test_a_score_with_exploring_moves_does_not_check_the_cost(tmp_path):
    for chance in 0, 0.5:
        make(tmp_path, "a=perfect", "perfect", "--layout=mini", "--games=4", "--explore", chance)
        report = jungle_eval.mistakes(tmp_path / "made.jsonl", name="a")
        assert report.opponent_is_judge == (chance == 0)


def test_the_samples_with_exploring_moves_open_and_are_written_back_unchanged(tmp_path):
    records = list(read_records(DATA / "records-v3.jsonl"))
    assert [one.to_json() for one in records] == (DATA / "records-v3.jsonl").read_text().split()
    for record in records:
        marks = np.array(record.explored[::-1])
        assert Record(record.game, record.steps, record.agents, explored=marks) == record
    with np.load(DATA / "arrays-v4.npz", allow_pickle=False) as stored:
        assert stored["explored"].sum() == sum(len(record.explored) for record in records) > 0
        np.testing.assert_equal(dict(stored), arrays_of(records, tmp_path))


def test_workers_and_gzip_change_nothing(tmp_path):
    options = "tournament_bots:Careless", "greedy", "--games", 131, "--explore", 0.1
    run("make", *options, "--out", tmp_path / "plain.jsonl")
    for workers in (1, 2):
        run("make", *options, "--workers", workers, "--out", tmp_path / f"{workers}.jsonl.gz")
    packed = (tmp_path / "1.jsonl.gz").read_bytes()
    assert packed == (tmp_path / "2.jsonl.gz").read_bytes()
    assert gzip.decompress(packed) == (tmp_path / "plain.jsonl").read_bytes()


def test_games_that_are_cut_off_are_counted(tmp_path, capsys):
    records = make(tmp_path, "greedy", "random", "--games", 3, "--max-rounds", 2)
    assert [record.finished for record in records] == [False] * 3
    assert capsys.readouterr().out.endswith(": 3 games, 3 cut off by --max-rounds\n")


def test_a_set_is_never_all_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("jungle_eval.runner.plan.CHUNK_GAMES", 8)
    make(tmp_path, "random", "--games", 1)
    tracemalloc.start()
    run("make", "random", "--games", 300, "--out", tmp_path / "large.jsonl")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "large.jsonl").stat().st_size


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "name at least one agent"),
        (("gredy",), "did you mean 'greedy'"),
        (("greedy", "--games", 0), "games must be"),
        (("greedy", "--players", 5), "players must be"),
        (("greedy", "--seed", -1), "seed must be"),
        (("greedy", "--workers", 0), "workers must be"),
        (("greedy", "--explore", 10), "a chance from 0 to 1"),
        (("greedy", "--explore", "nan"), "a chance from 0 to 1"),
        (("tournament_bots:Cheat",), "its position is saved"),
    ],
)
def test_a_set_that_fails_leaves_the_old_file(arguments, message, tmp_path, capsys):
    (out := tmp_path / "games.jsonl").write_text("precious")
    assert "give --overwrite" in refused(capsys, "make", "greedy", "--out", out)
    assert message in refused(capsys, "make", *arguments, "--out", out, "--overwrite")
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "precious")


def test_an_agents_option_cannot_name_the_file_of_records(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (out := tmp_path / "games.jsonl").write_text("precious")
    agent = "tournament_bots:Cheat,transcripts=games.jsonl"
    assert "the run itself writes" in refused(capsys, "make", agent, "--out", out, "--overwrite")
    assert out.read_text() == "precious"


def test_the_twins_of_a_tournament_are_counted_and_can_be_dropped(tmp_path, capsys):
    jungle_eval.tournament(["ppo", "ppo"], 6, out=tmp_path / "paired", records=True)
    records = list(read_records(tmp_path / "paired/records.jsonl"))
    assert records[0].agents != records[1].agents
    kept = arrays_of(records, tmp_path)
    assert "3 of 6 games; --drop-copies leaves them out" in capsys.readouterr().out
    assert kept["source_game"].tolist() == [*range(6)]

    dropped = arrays_of(records, tmp_path, "--drop-copies")
    assert "3 of 6 games; they are left out" in capsys.readouterr().out
    expected = arrays_of(records[::2], tmp_path) | {"source_game": [0, 2, 4]}
    assert capsys.readouterr().out.endswith("copies of earlier games: 0 of 3 games\n")
    np.testing.assert_equal(dropped, expected)


def test_other_players_or_one_more_step_make_another_game(tmp_path):
    records = [Record(Game(2), [0]), Record(Game(3), [0]), Record(Game(2), [0, 0])] * 2
    arrays = arrays_of(records, tmp_path, "--drop-copies", "--judge", "mcts")
    assert arrays["source_game"].tolist() == [0, 1, 2]
    assert arrays["action_values"].shape == arrays["masks"].shape


@pytest.mark.parametrize(
    ("layout", "options", "judge"),
    [
        ("standard", ["--judge"], "expert-v2"),
        ("patterns", ["--judge", "--forced-moves"], "expert-patterns"),
        ("standard", ["--judge", "mcts"], "mcts"),
    ],
)
def test_the_values_are_the_judges_win_chances(layout, options, judge, tmp_path):
    records = [
        make(tmp_path, "greedy", "--games", 1, "--players", players, "--layout", layout)[0]
        for players in (2, 3)
    ]
    arrays = arrays_of(records, tmp_path, *options)
    fewest = 1 if "--forced-moves" in options else 2
    states = [state for record in records for state, _ in decisions(record, fewest)]
    for state, values in zip(states, arrays["action_values"], strict=True):
        legal = {action: value for action, value in enumerate(values) if not np.isnan(value)}
        assert legal == pytest.approx(jungle_agents.win_chances(state, judge), abs=1e-6)
    assert arrays["judge_names"][arrays["judge"]].tolist() == [judge] * 2
    assert arrays["judge_is_exact"].tolist() == [False] * 2


def test_a_judge_needs_win_chances(tmp_path, capsys):
    arguments = "arrays", DATA / "records-v1.jsonl", "--out", tmp_path / "a.npz"
    assert "no win chances" in refused(capsys, *arguments, "--judge", "greedy")
    assert not list(tmp_path.iterdir())


def test_the_arrays_of_format_2_never_change(tmp_path):
    arrays = arrays_of(SAMPLE[:1] * 2, tmp_path, "--drop-copies", "--judge", "expert") | {
        "format": np.array(2)
    }
    with np.load(DATA / "arrays-v2.npz", allow_pickle=False) as stored:
        assert stored["format"] == 2
        for name, array in stored.items():
            assert arrays[name].dtype == array.dtype, name
            if name == "action_values":  # Another processor rounds differently.
                np.testing.assert_allclose(arrays[name], array, atol=1e-4)
            else:
                np.testing.assert_array_equal(arrays[name], array, name, strict=True)


def test_the_example_clones_an_agent_that_beats_random_clearly(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    arrays_of(make(tmp_path, "expert", "--games", 150, "--explore", 0.1), tmp_path, "--judge")
    clone = tmp_path / "clone.safetensors"
    monkeypatch.setattr(sys, "argv", ["clone_expert.py", str(tmp_path / "games.npz"), str(clone)])
    runpy.run_path(str(ROOT / "examples/clone_expert.py"), run_name="__main__")
    assert jungle_eval.score(clone, "random", games=400).low > 0.9


def test_an_illegal_move_forfeits_a_game_of_a_data_set_if_asked(tmp_path, capsys):
    (bot := tmp_path / "wrong.py").write_text(
        "class Bot:\n  def __init__(self, game, seed): pass\n  def act(self, state): return -5\n"
    )
    given = f"{bot}:Bot", "random", "--games", 3
    assert "illegal" in refused(capsys, "make", *given, "--out", tmp_path / "refused.jsonl")
    records = make(tmp_path, *given, "--on-illegal", "forfeit")
    assert [record.agents[record.forfeited] for record in records] == [given[0]] * 3
    assert "3 games, 3 forfeited" in capsys.readouterr().out
