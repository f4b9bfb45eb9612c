"""The protocol unseen-v1 reports scores on seen and unseen layouts, and the gap between them."""

import csv
import json
from dataclasses import replace
from pathlib import Path
from statistics import stdev

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from jungle_agents import save_policy
from jungle_env import Game, JungleError, LayoutFamily, random_layout, read_records
from jungle_eval import load_results, table, tournament, write_reports
from jungle_eval.runner.chunks import play_chunk
from jungle_eval.tournaments.protocol import (
    PROTOCOLS,
    check_training_game,
    protocol_match,
    protocol_plan,
)
from jungle_eval.tournaments.training_layouts import refuse_overlap
from layout_bots import knowing
from protocol_scores import protocol_score
from stored_results import holds_all_of

SAMPLE = Path(__file__).parents[1] / "data/results-unseen-v2.json"
NAME = "unseen-v1"
PROTOCOL = PROTOCOLS[NAME]
FIRST_UNSEEN = 2**32


@pytest.fixture(autouse=True)
def few_chunks(monkeypatch):
    monkeypatch.setattr("jungle_eval.runner.plan.FEWEST_CHUNK_GAMES", 600)


def shortened(games, **changes):
    """The protocol's first games, against `greedy` and `random`."""
    opponents = {name: name for name in ("random", "greedy")}
    return replace(PROTOCOL, games=games, opponents=opponents, **changes)


@pytest.fixture
def short(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, NAME, shortened(16))


def weights(folder, layout):
    game, path = Game(2, layout), folder / f"{len(list(folder.iterdir()))}.safetensors"
    shape = len(game.observation_names), len(game.action_names)
    save_policy(path, [(np.zeros(shape), np.zeros(shape[1]))], game)
    return str(path)


def shown(results):
    console = Console(width=400)
    with console.capture() as capture:
        console.print(table(results))
    return capture.get()


def test_each_agent_plays_ten_thousand_games_an_opponent_and_side():
    plan = protocol_plan("Unseen-V1", ["mine=random"], Game(), None, None, 200)
    assert plan.total_games == 10_000 * 3 * 2
    assert dict(PROTOCOL.opponents).items() < dict(PROTOCOLS["v1"].opponents).items()


def test_the_games_of_the_protocol_never_change():
    plan = protocol_plan(NAME, ["greedy"], Game(), None, None, 200)
    games = play_chunk(replace(plan, games=32, chunk_games=192), 0)
    # By block, side (the unseen one first), opponent and seating.
    layouts = np.reshape(games.layout_seeds, (16, 2, 6))
    stars = games.stars.reshape(16, 2, 3, 2, 2).sum(axis=(0, 3))
    assert (layouts == layouts[..., :1]).all()
    assert layouts[:3, :, 0].tolist() == [[4295649437, 157], [4294973374, 190], [4295013695, 63]]
    assert stars.tolist() == [
        [[310, 319], [416, 405], [401, 394]],
        [[327, 307], [428, 418], [413, 392]],
    ]


@pytest.mark.parametrize("players", [2, 3])
def test_an_agent_that_learned_the_seen_layouts_by_heart_has_a_wide_gap(monkeypatch, players):
    monkeypatch.setitem(PROTOCOLS, NAME, shortened(60, training_seeds=range(4)))
    agents = {"rote": knowing(LayoutFamily(range(4)), players), "plain": "heuristic"}
    results = tournament(agents, players=players, protocol=NAME)
    rote, plain = results.gap("rote", "random"), results.gap("plain", "random")
    assert rote.seen.score > 0.9 > 0.5 > rote.unseen.score
    assert 0.5 < rote.low < rote.gap == rote.seen.score - rote.unseen.score <= rote.high <= 1
    assert plain.low < 0 < plain.high
    assert rote.seen.games == rote.unseen.games == 60
    assert rote.seen.low == results.pair("rote", "random (seen)").low
    # Ratings come from the unseen layouts, where it is no good.
    assert results.agent("rote").rating.elo < results.agent("random (unseen)").rating.elo < 0
    assert results.agent("greedy (seen)").rating == results.agent("greedy (unseen)").rating
    assert "No weights file says what rote learned on" in shown(results)


def test_the_gaps_interval_is_that_of_the_blocks_differences(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, NAME, replace(shortened(600), opponents={"random": "random"}))
    gap = tournament(["random"], protocol=NAME).gap("random", "random")
    plan = protocol_plan(NAME, ["random"], Game(), None, None, 200)
    shares = play_chunk(replace(plan, chunk_games=1200), 0).win_shares.reshape(300, 2, 2, 2)
    unseen, seen = np.trace(shares, axis1=2, axis2=3).T / 2
    assert gap.gap == pytest.approx(np.mean(seen - unseen))
    half_width = 1.96 * np.std(seen - unseen, ddof=1) / 300**0.5
    assert half_width < (gap.high - gap.low) / 2 < 1.06 * half_width


def test_a_methods_gap_includes_the_spread_between_its_seeds(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, NAME, shortened(60, training_seeds=range(4)))
    seeds = [knowing(LayoutFamily(range(4))), knowing(LayoutFamily(range(2))), "greedy"]
    results = tournament({"ours": seeds}, protocol=NAME)
    method = results.gap("ours", "random")
    each = [results.gap(seed, "random") for seed in results.method("ours").seeds]
    assert method.gap == pytest.approx(np.mean([one.gap for one in each]))
    assert method.spread == pytest.approx(stdev(one.gap for one in each))
    assert method.gap - method.low > 4.3 * method.spread / 3**0.5
    assert method.unseen.games == 180


def test_a_training_curve_has_the_first_games_on_unseen_layouts(short):
    gap = tournament(["heuristic"], protocol=NAME).gap("heuristic", "greedy")
    assert protocol_score("heuristic", "greedy", 2, 16, NAME) == gap.unseen
    assert min(play_chunk(protocol_match(NAME, "random", "random", 2, 4), 0).layout_seeds) >= 2**32


def test_records_name_the_layouts_of_both_sides(monkeypatch, tmp_path):
    monkeypatch.setitem(PROTOCOLS, NAME, shortened(2))
    tournament(["mine=random"], protocol=NAME, out=tmp_path, records=True)
    records = list(read_records(tmp_path / "records.jsonl"))
    assert len(records) == 8
    for record in records:
        seed = int(record.game.layout.name.rpartition("-")[2])
        is_seen = any(label.endswith("(seen)") for label in record.agents)
        assert seed in (PROTOCOL.training_seeds if is_seen else PROTOCOL.test_seeds)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"games": 2000}, "fixes --games"),
        ({"seed": 0}, "fixes --seed"),
        ({"max_rounds": 50}, "fixes --max-rounds"),
        ({"layout": "mini"}, "fixes --layout: it plays on standard@0:"),
        ({"layout": "standard@0:7"}, "fixes --layout"),
        ({"layout": PROTOCOL.seen, "protocol": "v1"}, "fixes --layout"),
        ({"agents": ["ppo"]}, "agent 'ppo'.* trained on the single layout 'standard'"),
    ],
)
def test_what_contradicts_the_protocol_is_refused(options, cause):
    with pytest.raises(JungleError, match=cause):
        tournament(**{"agents": ["random"], "protocol": NAME, **options})


@pytest.mark.parametrize(
    ("seeds", "shared"),
    [(range(2**64), FIRST_UNSEEN), ([3, FIRST_UNSEEN + 5, 4], FIRST_UNSEEN + 5)],
)
def test_weights_that_know_a_test_layout_are_refused(tmp_path, seeds, shared):
    with pytest.raises(JungleError, match=f"overlaps the protocol's test layouts.* seed {shared},"):
        tournament([weights(tmp_path, LayoutFamily(seeds))], protocol=NAME)
    with pytest.raises(JungleError, match=r"--layout is .* which overlaps"):
        check_training_game(NAME, Game(2, LayoutFamily(seeds)))


STANDARD = Game().layout


@given(st.integers(0, 60), st.integers(0, 60), st.integers(1, 25))
def test_a_range_is_refused_exactly_if_it_holds_a_test_seed(start, last, step):
    seeds = range(start, last + 1, step) or range(start, last - 1, -step)
    families = LayoutFamily(seeds, STANDARD), LayoutFamily(range(25, 30), STANDARD)
    if set(seeds) & set(range(25, 30)):
        with pytest.raises(JungleError, match="overlaps"):
            refuse_overlap(*families, "")
    else:
        refuse_overlap(*families, "")


def test_training_needs_a_family_like_the_protocols():
    check_training_game(NAME, Game(2, LayoutFamily(range(FIRST_UNSEEN))))
    for layout in "standard", "mini@0:4":
        with pytest.raises(JungleError, match="give --layout standard@0:"):
            check_training_game(NAME, Game(2, layout))


def test_reports_say_whose_training_layouts_are_not_the_protocols(short, tmp_path):
    twin = replace(random_layout(1, like="standard"), name="standard")
    families = {
        "own": LayoutFamily(PROTOCOL.training_seeds[::-1]),
        "few": LayoutFamily(range(3)),
        "twin": LayoutFamily(PROTOCOL.training_seeds, like=twin),
    }
    agents = {label: weights(tmp_path, family) for label, family in families.items()}
    results = tournament(agents, layout=PROTOCOL.seen, protocol=NAME)
    assert results.generalisation.trained_on["own"] == results.layout
    text = shown(results)
    assert "few learned on standard@0:3, not on the protocol's" in text
    assert "another family than the seen one: few, twin." in text
    assert "own learned on" not in text


def test_the_sample_opens_and_every_report_has_its_gaps(tmp_path):
    results = load_results(SAMPLE)
    assert holds_all_of(results, SAMPLE)
    write_reports(results, tmp_path)
    texts = [(tmp_path / f"results.{kind}").read_text() for kind in ("html", "md", "tex")]
    with (tmp_path / "results-gaps.csv").open(newline="") as file:
        rows = {(row["label"], row["opponent"]): row for row in csv.DictReader(file)}
    for label in "bold", "bold #2":
        gap = results.gap(label)
        row = rows[label, "greedy"]
        assert [float(row[key]) for key in ("seen_score", "unseen_low", "gap", "high")] == [
            *(gap.seen.score, gap.unseen.low, gap.gap, gap.high)
        ]
        for text in shown(results), *texts:
            assert f"{100 * gap.low:+.1f} to {100 * gap.high:+.1f}" in text.replace("$-$", "-")


def test_gaps_that_name_other_agents_than_the_pairs_are_refused(tmp_path):
    saved = json.loads(SAMPLE.read_text())
    saved["generalisation"]["agents"][0]["label"] = "nobody"
    (tmp_path / "results.json").write_text(json.dumps(saved))
    with pytest.raises(JungleError, match="do not name the same agents"):
        load_results(tmp_path)


def test_a_gap_that_was_not_measured_is_refused_with_a_hint():
    results = load_results(SAMPLE)
    with pytest.raises(JungleError, match=r"nothing was entered as 'bolt'.*bold"):
        results.gap("bolt")
    with pytest.raises(JungleError, match=r"unknown opponent 'gredy'.*greedy"):
        results.gap("bold", "gredy")
    with pytest.raises(JungleError, match="no unseen layouts"):
        load_results(SAMPLE.with_name("results-v1.json")).gap("greedy")
