"""decisions.csv lists every judged decision, and adds up to its report."""

import csv
from pathlib import Path

import pytest

from jungle_agents import win_chances
from jungle_env import JungleError, Record, read_records, write_records
from jungle_eval import mistakes, tournament

DATA = Path(__file__).parents[1] / "data"
TINY = DATA / "tiny.toml"


class Illegal:
    def act(self, state):
        return -1


def rows_in(folder, name="decisions.csv"):
    return list(csv.DictReader((folder / name).read_text("utf-8").splitlines()))


def checked_rows(report, folder):
    rows = rows_in(folder)

    def total(**wanted):
        chosen = (row for row in rows if row.items() >= wanted.items())
        return pytest.approx(sum(float(row["counted"]) for row in chosen) / report.judged_seats)

    assert report.lost == total()
    assert report.lost_in_mistakes == total(is_mistake="True")
    assert report.by_phase == {phase: total(phase=phase) for phase in report.by_phase}
    assert report.by_stage == {stage: total(stage=stage) for stage in report.by_stage}
    assert report.lost_per_decision * len(rows) / report.judged_seats == total()
    assert (games := [int(row["game"]) for row in rows]) == sorted(games)
    for one in report.costliest:
        state, names = report.state(one), ("game", "played", "better", "cost", "is_mistake")
        cells = {name: str(getattr(one, name)) for name in names}
        cells |= {"seat": str(state.turn_player), "round": str(state.round), "phase": state.phase}
        assert any(row.items() >= cells.items() for row in rows)
    return rows


def test_the_crossed_estimate_adds_up_and_the_plain_cost_is_beside_it(tmp_path):
    report = mistakes("heuristic", "greedy", 4, out=tmp_path)
    rows = checked_rows(report, tmp_path)
    assert report.judged_seats == report.games
    places = {(row["game"], row["block"], row["seat"]) for row in rows}
    assert places == {("1", "0", "0"), ("2", "0", "1"), ("3", "1", "0"), ("4", "1", "1")}
    assert sum(float(row["cost"]) for row in rows) / 4 != pytest.approx(report.lost)
    assert rows[0].keys() == rows_in(DATA, "decisions-v4.csv")[0].keys()


def test_any_number_of_workers_writes_the_same_bytes(tmp_path):
    for workers in 1, 2:
        mistakes(
            "random",
            "random",
            400,
            layout=TINY,
            judge="perfect",
            workers=workers,
            out=tmp_path / str(workers),
        )
    assert len({path.read_bytes() for path in tmp_path.glob("*/decisions.csv")}) == 1


def test_a_records_rows_are_its_moves_in_order_without_the_explored_ones(tmp_path):
    record = next(read_records(DATA / "records-v3.jsonl"))
    assert record.explored
    both = Record(record.game, record.steps, ("a", "a"), explored=record.explored)
    write_records(path := tmp_path / "games.jsonl", [both, both])
    report = mistakes(path, out=tmp_path)
    rows, moves = checked_rows(report, tmp_path), []
    for number, (state, step) in enumerate(zip(record.positions(), record.steps, strict=False)):
        if not (state.is_chance or len(state.legal_actions()) == 1 or number in record.explored):
            moves.append((step, pytest.approx(win_chances(state)[state.game.action_id(step)])))
    assert [(row["played"], float(row["played_chance"])) for row in rows] == moves * 2
    assert (report.judged_seats, len({row["block"] for row in rows})) == (4, 1)


def test_a_forfeits_row_counts_all_the_seats_that_it_loses(tmp_path):
    tournament(
        {"it": Illegal(), "b": "greedy"}, 6, 3, out=tmp_path, records=True, on_illegal="forfeit"
    )
    report = mistakes(tmp_path / "records.jsonl", name="it", out=tmp_path)
    rows = checked_rows(report, tmp_path)
    assert [(row["played"], row["played_chance"]) for row in rows] == [("forfeit", "0.0")] * 6
    assert sum(float(row["counted"]) > float(row["cost"]) + 0.1 for row in rows) == 3


def test_a_familys_rows_name_their_layout(tmp_path):
    report = mistakes("random", "greedy", 2, layout="standard@7:8", out=tmp_path)
    assert {row["layout_seed"] for row in checked_rows(report, tmp_path)} == {"7"}


def test_an_earlier_file_is_replaced_only_on_request_and_only_by_a_whole_one(tmp_path):
    def stop(games, _):
        if games > 64:
            raise KeyboardInterrupt

    (path := tmp_path / "decisions.csv").write_text("mine")
    settings = {"games": 200, "layout": TINY, "judge": "perfect", "out": tmp_path}
    with pytest.raises(JungleError, match=r"decisions\.csv: exists already"):
        mistakes("random", **settings)
    with pytest.raises(KeyboardInterrupt):
        mistakes("random", overwrite=True, progress=stop, **settings)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "mine")
