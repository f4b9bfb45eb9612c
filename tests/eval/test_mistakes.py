"""What `mistakes` counts, in games that it plays and in files of records."""

import gzip
import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jungle_agents import win_chances
from jungle_agents.judges.chances import load_judge
from jungle_env import AgentError, Game, JungleError, Record, read_records, write_records
from jungle_eval import load_mistakes, mistakes, score, tournament
from jungle_eval.costs.decisions import judge_record
from jungle_eval.reports.html_page import mistakes_page
from jungle_eval.stats.intervals import mean_interval, ratio_interval
from jungle_eval.stats.sums import power_sums

DATA = Path(__file__).parents[1] / "data"
TINY = DATA / "tiny.toml"
BOTS = Path(__file__).parents[1] / "support" / "tournament_bots.py"
FIGURES = "games", "lost", "low", "high", "by_phase", "by_stage", "decisions_by_phase"


def figures(report):
    return [getattr(report, name) for name in FIGURES]


def random_record(game, seed, agents=None):
    state, steps, choose = game.new_state(), [], random.Random(seed).choice
    while not state.is_terminal:
        steps.append(choose(state.legal_actions()))
        state.apply(steps[-1])
    return Record(game, steps, agents)


def costs_one_by_one(record, judge):
    """The step, position and cost of each real choice, from the public functions alone."""
    for number, (state, step) in enumerate(zip(record.positions(), record.steps, strict=False)):
        if not state.is_chance and len(state.legal_actions()) > 1:
            chances = win_chances(state, judge)
            yield number, state, max(chances.values()) - chances[state.game.action_id(step)]


def stage_of(state):
    thirds = [
        3 * len({*cells} & {*state.sheet(seat)}) // len(cells)
        for cells in state.game.layout.big_star_cells.values()
        for seat in range(state.game.players)
    ]
    return ["early", "middle", "late", "late"][max(thirds)]


def saved(folder, records):
    write_records(path := folder / "games.jsonl", records)
    return path


@pytest.fixture(scope="module")
def paired(tmp_path_factory):
    """The records of 200 paired games, which fill several chunks."""
    folder = tmp_path_factory.mktemp("paired")
    tournament(["heuristic", "greedy"], games=200, out=folder, records=True)
    return folder / "records.jsonl"


@pytest.mark.parametrize("agent", ["random", "greedy", "heuristic"])
def test_against_perfect_one_half_minus_the_cost_is_the_score(agent):
    report = mistakes(agent, "perfect", games=4000, layout=TINY, judge="perfect")
    wins = score(agent, "perfect", games=20_000, layout=TINY, seed=1)
    allowed = np.hypot(report.high - report.lost, wins.high - wins.score)
    assert report.exact
    assert abs(0.5 - report.lost - wins.score) <= allowed < report.lost


def test_perfect_gives_nothing_away():
    report = mistakes("perfect", "random", games=200, layout=TINY, judge="perfect")
    assert (report.lost, report.low, report.high, report.costliest) == (0, 0, 0, ())
    assert sum(report.decisions_by_phase.values()) > 1


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_report_adds_up_what_win_chances_says_of_each_decision(players, tmp_path):
    names = ["a", "b", "a", "c"][:players]
    records = [random_record(Game(players), seed, names) for seed in range(3)]
    report = mistakes(saved(tmp_path, records), top=3, judge="expert")
    own = [
        (state, cost / (3 * names.count("a")), cost)
        for record in records
        for _, state, cost in costs_one_by_one(record, "expert")
        if names[state.current_player] == "a"
    ]
    assert (report.agent, report.games, report.players) == ("a", 3, players)
    assert report.lost == pytest.approx(sum(share for _, share, _ in own), abs=1e-5)
    assert sum(report.decisions_by_stage.values()) * 3 * names.count("a") == pytest.approx(len(own))
    for split, part_of in (report.by_phase, lambda s: s.phase), (report.by_stage, stage_of):
        assert sum(split.values()) == pytest.approx(report.lost)
        for part, cost in split.items():
            expected = sum(share for state, share, _ in own if part_of(state) == part)
            assert cost == pytest.approx(expected, abs=1e-5)
    worst = sorted(own, key=lambda one: -one[2])[:3]
    for mistake, (state, _, cost) in zip(report.costliest, worst, strict=True):
        chances = win_chances(state, "expert")
        assert (report.state(mistake), mistake.cost) == (state, pytest.approx(cost))
        assert chances[state.game.action_id(mistake.better)] == max(chances.values())
        assert chances[state.game.action_id(mistake.played)] == pytest.approx(mistake.played_chance)


@settings(max_examples=5, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), players=st.integers(2, 4), steps=st.integers(0, 300))
def test_one_record_is_judged_decision_by_decision(seed, players, steps):
    game = Game(players, "patterns")
    record = Record(game, random_record(game, seed).steps[:steps])
    judged = judge_record(record, load_judge("mcts", game))
    for one, (step, state, cost) in zip(judged, costs_one_by_one(record, "mcts"), strict=True):
        assert (one.step, one.seat) == (step, state.current_player)
        assert one.chances == pytest.approx(win_chances(state, "mcts"))
        assert one.cost == pytest.approx(cost) == one.chances[one.best] - one.chances[one.played]


@pytest.mark.parametrize("players", [3, 4])
def test_only_the_agents_own_seat_is_charged(players):
    good, bad = (
        mistakes(*agents, games=11, players=players, judge="expert")
        for agents in (("expert", "random"), ("random", "expert"))
    )
    assert good.games == bad.games == 12
    assert good.high < 0.001 < 0.05 < bad.low
    for mistake in bad.costliest:
        seat = bad.state(mistake).current_player
        assert (mistake.agents[seat], seat) == ("random", (mistake.game - 1) % players)


def test_a_tournaments_records_give_the_report_of_its_games(paired):
    played, read = mistakes("heuristic", "greedy", 200), mistakes(paired)
    assert (read.agent, read.others, read.judge) == ("heuristic", ("greedy",), "expert-v2")
    assert figures(read) == figures(played)
    assert read.costliest == played.costliest


def test_copies_in_any_order_make_the_interval_no_narrower(paired, tmp_path):
    records = list(read_records(paired))[:40]
    once = mistakes(saved(tmp_path, records))
    write_records(tmp_path / "twice.jsonl", records + records[::-1])
    twice = mistakes(tmp_path / "twice.jsonl")
    assert (twice.games, twice.low, twice.high) == (80, once.low, once.high)
    assert twice.costliest == once.costliest


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=30), st.integers(1, 4))
def test_blocks_of_one_size_get_the_tournaments_interval(totals, size):
    expected = mean_interval(power_sums(np.array(totals)), 7 * size)
    assert ratio_interval(totals, [size] * len(totals), 7) == pytest.approx(expected, abs=1e-6)


def test_workers_change_nothing(paired):
    calls, bot = [], f"{BOTS}:Careless"
    alone = mistakes(bot, "greedy", 130, seed=3, progress=lambda *call: calls.append(call))
    assert mistakes(bot, "greedy", 130, seed=3, workers=2) == alone
    assert calls == [(0, 130), (64, 130), (128, 130), (130, 130)]
    assert mistakes(paired, workers=2) == mistakes(paired)


def test_an_agent_with_a_memory_is_judged_like_one_without():
    class First:
        def act(self, state):
            return state.legal_actions()[0]

    class Remembering(First):
        def reset(self, seed):
            pass

    assert figures(mistakes(Remembering(), games=6)) == figures(mistakes(First(), games=6))


@pytest.mark.parametrize(
    ("layout", "judge"), [("standard", "expert-v2"), ("patterns", "expert-patterns")]
)
def test_the_default_judge_follows_the_layout(layout, judge):
    report = mistakes("greedy", games=2, layout=layout)
    assert (report.judge, report.exact, report.low, report.high) == (judge, False, None, None)


def test_a_file_is_known_by_its_content_however_it_was_saved(paired, tmp_path):
    lines = paired.read_text().splitlines()[:4]
    (plain := tmp_path / "a.jsonl").write_text("\n".join(lines))
    (odd := tmp_path / "lr=0.1").write_bytes(gzip.compress("\r\n".join(lines).encode("utf-16")))
    assert figures(mistakes(str(odd))) == figures(mistakes(plain))


def test_a_name_chooses_the_decisions_and_the_games(tmp_path):
    names = ["a", "b"], ["c", "a"], ["b", "c"]
    path = saved(tmp_path, [random_record(Game(), seed, names[seed]) for seed in range(3)])
    report = mistakes(path, name="c", top=100)
    assert (report.games, report.left_out, report.others) == (2, 1, ("a", "b"))
    assert {mistake.game for mistake in report.costliest} == {2, 3}
    with pytest.raises(JungleError, match="has no agent 'd'; expected one of 'a', 'b', 'c'"):
        mistakes(path, name="d")


def test_unfinished_games_count_as_far_as_they_went(tmp_path):
    whole = random_record(Game(), 0)
    part, nothing = Record(whole.game, whole.steps[:150]), Record(whole.game, [])
    report = mistakes(saved(tmp_path, [part, nothing]), judge="expert")
    costs = [cost for _, state, cost in costs_one_by_one(part, "expert") if not state.turn_player]
    assert (report.games, report.unfinished) == (2, 2)
    assert report.lost == pytest.approx(sum(costs) / 2, abs=1e-5)


@pytest.mark.parametrize(
    ("other", "choice", "cause"),
    [
        (Game(3), {"players": 3}, "line 2: has 3 players.*--players"),
        (Game(2, "patterns"), {"layout": "patterns"}, "line 2: has layout 'patterns'.*--layout"),
    ],
)
def test_mixed_games_are_refused_until_one_kind_is_chosen(other, choice, cause, tmp_path):
    path = saved(tmp_path, [random_record(Game(), 0), random_record(other, 0)])
    with pytest.raises(JungleError, match=cause):
        mistakes(path)
    report = mistakes(path, **choice)
    assert (report.games, report.left_out, report.state(report.costliest[0]).game) == (1, 1, other)
    with pytest.raises(JungleError, match="has no game with 4 players"):
        mistakes(path, players=4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"agent": "greedy", "judge": "heuristic"}, "no win chances"),
        ({"agent": "greedy", "games": 0}, "games must be"),
        ({"agent": "greedy", "top": 101}, "top must be"),
        ({"agent": "greedy", "name": "a"}, "in a file of records"),
        ({"agent": "gredy"}, "did you mean 'greedy'"),
        ({"agent": "missing.jsonl"}, "missing.jsonl: cannot be read"),
        ({"agent": DATA / "results-v1.json"}, "expected a game record"),
        ({"agent": DATA / "records-v1.jsonl", "opponent": "random"}, "not for records"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_leaves_nothing(arguments, cause, tmp_path):
    with pytest.raises(JungleError, match=cause):
        mistakes(**arguments, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_bad_record_is_named_by_its_line(paired, tmp_path):
    (path := tmp_path / "a.jsonl").write_text(paired.read_text().splitlines()[0] + "\n\n{oops\n")
    with pytest.raises(JungleError, match="line 3: is not valid JSON"):
        mistakes(path)


def test_the_position_in_which_an_agent_fails_is_saved(tmp_path):
    with pytest.raises(AgentError, match="played illegally"):
        mistakes(f"{BOTS}:Cheat", games=2, out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["position.json"]


def test_a_saved_report_opens_as_it_was_and_is_replaced_only_on_request(tmp_path):
    report = mistakes("greedy", games=4, out=tmp_path)
    with pytest.raises(JungleError, match="exists already; give --overwrite"):
        mistakes("random", games=4, out=tmp_path)
    assert load_mistakes(tmp_path) == report
    assert mistakes("random", games=4, out=tmp_path, overwrite=True) == load_mistakes(tmp_path)


@pytest.mark.parametrize("name", ["v1", "v2", "v2-family", "v3", "v4"])
def test_a_report_of_any_format_opens_whole_and_can_be_shown(name):
    report = load_mistakes(sample := DATA / f"mistakes-{name}.json")
    stored, written = json.loads(sample.read_text("utf-8")), json.loads(report.to_json())
    for old, new in zip(stored.pop("costliest"), written["costliest"], strict=True):
        assert new.items() >= old.items()
    assert written.items() >= (stored | {"format": 4}).items()
    decisions = sum(report.decisions_by_stage.values())
    assert report.lost_per_decision == pytest.approx(report.lost / decisions)
    assert f"{100 * report.lost_per_decision:.2f} points" in mistakes_page(report)


def test_a_report_with_an_illegal_move_is_refused(tmp_path):
    report = load_mistakes(DATA / "mistakes-v1.json")
    damaged = replace(report, costliest=(replace(report.costliest[0], better="coconut"),))
    (tmp_path / "mistakes.json").write_text(damaged.to_json())
    with pytest.raises(JungleError, match=r"mistakes\.json: action .* is illegal"):
        load_mistakes(tmp_path)
