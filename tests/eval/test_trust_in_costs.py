"""What a report of mistakes says of its judge, and how it checks a cost."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

import jungle_agents
from jungle_agents.loading import kept_judges
from jungle_agents.loading.specs import parse_spec
from jungle_agents.networks.weights_file import SHEET_KIND, load_weights, save_weights
from jungle_env import Game, JungleError, Record, read_records, write_records
from jungle_eval import load_mistakes, mistakes, score, table, tournament
from jungle_eval.reports.html_page import mistakes_page

DATA = Path(__file__).parents[1] / "data"
TINY = {"layout": DATA / "tiny.toml", "judge": "perfect"}


def text_of(report):
    with (console := Console(width=2000)).capture() as capture:
        console.print(table(report))
    return capture.get()


@pytest.mark.parametrize("players", [2, 3])
def test_a_report_has_the_score_of_the_same_games(players):
    report = mistakes("heuristic", "greedy", 30, players, seed=4, judge="mcts")
    found = score("heuristic", "greedy", 30, players, seed=4)
    assert (report.score, report.score_low, report.score_high) == (
        found.score,
        found.low,
        found.high,
    )
    assert f"It scores {found.score:.1%} in the same games" in text_of(report)


def test_a_file_of_records_has_the_score_of_its_tournament(tmp_path):
    results = tournament(["heuristic", "greedy"], 20, out=tmp_path, records=True)
    report = mistakes(tmp_path / "records.jsonl", name="greedy", judge="mcts")
    assert report.score == pytest.approx(results.agents[1].score)


def test_each_kind_of_decision_has_an_interval_around_its_cost():
    report = mistakes("random", "greedy", 40, judge="mcts")
    assert report.intervals_by_phase.keys() == report.by_phase.keys()
    low, high = report.intervals_by_phase["color"]
    assert 0 < low < report.by_phase["color"] < high < report.high


@pytest.mark.parametrize("judge", ["expert", "mcts"])
def test_the_released_judges_say_that_their_totals_cannot_rank_agents(judge):
    report = mistakes("greedy", "greedy", 4, judge=judge)
    assert "cannot rank agents" in text_of(report)
    assert report.threshold is None
    assert all(mistake.is_mistake for mistake in report.costliest)


def test_a_users_network_has_an_unknown_error():
    report = mistakes("greedy", games=4, judge=DATA / "value-run-v3")
    assert (report.judge_error, report.threshold) == (None, None)
    assert "Its error here is unknown" in text_of(report)


def test_cost_and_score_that_disagree_are_warned_of_only_against_the_judge():
    assert "disagree" in text_of(mistakes("ppo-v2", "expert", 60, judge="Expert"))
    assert "disagree" not in text_of(mistakes("ppo-v2", "greedy", 20, judge="expert"))
    assert "disagree" not in text_of(mistakes("greedy", "perfect", 400, **TINY))


def test_by_default_the_judge_is_the_opponent_and_the_loss_by_play_stands_beside_the_cost():
    report = mistakes("greedy", games=6, players=3, top=0)
    assert report == mistakes("greedy", "expert-v2", 6, 3, top=0)
    assert (report.others, report.judge_command, report.overlap) == (("expert-v2",), None, ())
    assert f"by play it loses {100 * (1 / 3 - report.score):.2f} points" in text_of(report)
    assert "by play" not in text_of(mistakes("greedy", "random", 2, top=0))


def test_the_opponent_is_known_as_the_judge_however_the_two_are_named(tmp_path):
    copy = shutil.copy(parse_spec("expert-v2").path, tmp_path / "copy.safetensors")
    made = jungle_agents.load("expert-v2", Game())
    same = [
        *((None, judge) for judge in ("judge", "best=expert", copy, made)),
        *((opponent, None) for opponent in ("judge", "best=Expert-v2", copy, made)),
        ("expert-v2", "judge"),
        ("judge", made),
    ]
    other = [("expert-v2=greedy", None), ("judge", "expert"), ("mcts,budget=0", "mcts")]
    for opponent, judge in same + other:
        report = mistakes("random", opponent, 1, judge=judge, top=0)
        assert report.opponent_is_judge == ((opponent, judge) in same), (opponent, judge)


@pytest.mark.parametrize(
    ("names", "is_judge"),
    [
        (["a", "judge", "expert-v2"], True),
        (["a", "judge", "b"], False),
        (["a", "a", "judge"], False),
    ],
)
def test_in_a_file_the_judge_must_hold_all_other_seats_of_the_judged_games(
    names, is_judge, tmp_path
):
    tournament(["random", "greedy"], 1, 3, out=tmp_path, records=True)
    one = next(read_records(tmp_path / "records.jsonl"))
    games = [Record(one.game, one.steps, agents) for agents in (names, ["b", "c", "d"])]
    write_records(path := tmp_path / "named.jsonl", games)
    assert mistakes(path, top=0).opponent_is_judge == is_judge
    assert not mistakes(path, judge="expert", top=0).opponent_is_judge


def test_an_agent_that_forfeits_at_once_costs_no_less_than_random_play():
    class Illegal:
        def act(self, state):
            return -1

    never, legal = (
        mistakes(agent, games=20, top=0, on_illegal="forfeit") for agent in (Illegal(), "random")
    )
    assert never.high > legal.low
    assert never.lost_per_decision == pytest.approx(never.lost)
    assert never.per_decision_low > 10 * legal.per_decision_high
    assert 0 < legal.per_decision_low < legal.lost_per_decision < legal.per_decision_high
    for report, unit in (never, "a decision"), (legal, "a game"):
        assert unit in next(line for line in text_of(report).splitlines() if "gives away" in line)


def test_games_without_a_decision_cost_nothing_per_decision(tmp_path):
    write_records(path := tmp_path / "a.jsonl", [Record(Game(), [])])
    report = mistakes(path, out=tmp_path)
    assert (report.lost_per_decision, report.per_decision_low) == (0, None)
    assert load_mistakes(tmp_path) == report


def test_the_judges_own_total_is_described_as_within_its_error_of_zero():
    report = mistakes("judge", games=20, top=0)
    assert report.lost < 0
    for text in text_of(report), mistakes_page(report):
        assert "error of zero" in text
        assert "disagree" not in text
        assert "gives away" not in text
    assert "share" not in text_of(report)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.floats(-0.02, 0.05) | st.floats(-1e-4, 1e-4), min_size=3, max_size=3))
def test_no_figure_is_minus_zero_and_only_a_clear_total_has_shares(parts):
    report = load_mistakes(DATA / "mistakes-v4.json")
    lost, by_stage = sum(parts), dict(zip(report.by_stage, parts, strict=True))
    report = replace(report, costliest=(), lost=lost, low=lost, lost_per_decision=lost / 40)
    report = replace(report, by_stage=by_stage, by_phase={"color": lost})
    assert not re.search(r"-0\.00|-0%", text_of(report) + mistakes_page(report))
    assert ("share" in text_of(report)) == (lost > report.judge_error)


def test_on_one_shuffle_the_report_promises_no_error_and_says_how_to_get_one():
    report = mistakes("greedy", games=2, layout="standard@1003:1004", top=0)
    assert (report.judge, report.judge_error, report.threshold) == ("expert-general", None, 0.04)
    assert "Its error here is unknown" in text_of(report)
    assert "run: jungle judge standard@1003:1004 --players 2\n" in text_of(report)


@pytest.mark.parametrize(("error", "is_poor"), [(0.03, False), (0.08, True)])
def test_a_kept_judge_is_named_by_its_file_and_a_poor_one_is_called_so(
    error, is_poor, tmp_path, monkeypatch
):
    monkeypatch.setattr(kept_judges, "FOLDERS", [tmp_path])
    _, layers, module = load_weights(parse_spec("expert-v2").path, Game())
    training = {"games": 300, "accuracy": {"2": {"error": error, "threshold": 0.03}}}
    path = kept_judges.kept_paths(Game())[0]
    save_weights(path, SHEET_KIND, layers, [Game()], training, module=module)
    report = mistakes("greedy", games=2, top=0)
    assert (report.judge_error, report.others, report.opponent_is_judge) == (
        error,
        ("judge",),
        True,
    )
    assert report.sources["judge"].startswith(f"{path}, SHA-256 ")
    assert f"The judge is {path}." in text_of(report)
    for words in "This judge is poor", "jungle judge standard --players 2 --resume --games 60000":
        assert (words in text_of(report)) == is_poor


def test_rollouts_by_an_exact_judge_find_the_exact_cost():
    plain = mistakes("random", games=20, top=12, **TINY)
    checked = mistakes("random", games=20, top=12, rollouts=1500, **TINY)
    assert (checked.lost, plain.costliest[0].rollout_cost) == (plain.lost, None)
    for mistake in checked.costliest:
        assert mistake.rollout_cost == pytest.approx(mistake.cost, abs=0.05)
        assert 0 < mistake.rollout_high - mistake.rollout_low < 0.08
    held = [one.rollout_low <= one.cost <= one.rollout_high for one in checked.costliest]
    assert sum(held) >= 10
    assert min(one.cost for one in checked.costliest) < 0.9
    assert "Played to the end 1,500 times on the same dice" in text_of(checked)


def test_rollouts_are_the_same_with_workers_and_are_saved(tmp_path):
    settings = {"games": 4, "top": 2, "rollouts": 130, "layout": "standard@0:3", "judge": "mcts"}
    report = mistakes("random", "greedy", out=tmp_path, workers=2, **settings)
    assert report == mistakes("random", "greedy", **settings) == load_mistakes(tmp_path)


@pytest.mark.parametrize("rollouts", [-1, 1, 2.5, 10**6])
def test_a_bad_number_of_rollouts_is_refused(rollouts):
    with pytest.raises(JungleError, match="rollout"):
        mistakes("greedy", rollouts=rollouts)


def test_a_judge_that_is_given_as_an_object_keeps_its_measured_error():
    by_name = mistakes("greedy", games=2, judge="expert")
    as_object = mistakes("greedy", games=2, judge=jungle_agents.load("expert", Game()))
    assert as_object.judge_error == by_name.judge_error > 0.1


def test_a_report_tells_the_overlap_with_the_agents_training_layouts():
    report = mistakes(DATA / "value-run-v3", "greedy", 2, judge="mcts")
    assert "Training overlap" in text_of(report)
