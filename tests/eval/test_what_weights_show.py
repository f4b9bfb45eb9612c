"""Results tell training overlap, teachers, and methods that pool more than seeds."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from jungle_agents.networks.weights_file import save_weights
from jungle_cli.commands import compare, mistakes
from jungle_env import Game, LayoutFamily, random_layout, read_records
from jungle_eval import load_mistakes, load_results, tournament, write_reports
from jungle_eval.tournaments.protocol import PROTOCOLS, training_overlap
from stored_results import holds_all_of

SAMPLE = Path(__file__).parents[1] / "data/results-v3.json"


def weights(path, layout="mini", taught_by=None, **settings):
    game = Game(2, layout)
    shape = len(game.observation_names), len(game.action_names)
    layers = [(np.zeros(shape), np.zeros(shape[1]))]
    training = {"settings": settings} | ({"taught_by": taught_by} if taught_by else {})
    save_weights(path := f"{path}.safetensors", "policy", layers, [game], training)
    return path


def report(results, folder):
    write_reports(results, folder)
    return (folder / "results.md").read_text().replace("\\", "")


def test_the_overlap_is_that_of_the_contents_of_the_layouts_played(tmp_path):
    agents = {"mine": weights(tmp_path / "a", "mini@0:256"), "random": "random"}
    out = tmp_path / "out"
    results = tournament(agents, 300, layout="mini@1000:2000", out=out, records=True)
    known = {layout.fingerprint for layout in LayoutFamily(range(256), "mini")}
    played = {record.game.layout for record in read_records(out / "records.jsonl")}
    shared = sum(layout.fingerprint in known for layout in played)
    [overlap] = results.overlaps
    assert (overlap.played, overlap.shared, overlap.shared_in_family) == (len(played), shared, 19)
    assert f"{shared} of the {len(played)} layouts played, and 19 in" in report(results, tmp_path)
    assert load_results(out) == results


@pytest.mark.parametrize(
    ("trained", "played", "shared", "words"),
    [
        ("mini", "mini", 1, "is a training layout"),
        ("mini@0:4", replace(random_layout(3, "mini"), name="own"), 1, "is a training layout"),
        ("mini@0:3", random_layout(3, "mini"), 0, "is no training layout"),
        ("mini@0:100001", "mini", None, "not checked, as over 100,000"),
    ],
)
def test_the_overlap_with_a_single_layout_is_told(tmp_path, trained, played, shared, words):
    results = tournament([weights(tmp_path / "a", trained), "random"], 2, layout=played)
    assert [overlap.shared for overlap in results.overlaps] == [shared]
    assert words in report(results, tmp_path)


def test_a_protocols_test_layout_with_another_seed_is_found_out(tmp_path, monkeypatch):
    twin = range(2**32 + 2, 2**32 + 4)
    short = replace(PROTOCOLS["unseen-v1"], games=20, opponents={"random": "random"})
    monkeypatch.setitem(PROTOCOLS, "unseen-v1", replace(short, test_seeds=twin))
    results = tournament([weights(tmp_path / "a", short.seen)], protocol="unseen-v1")
    assert "1 of the 2 unseen layouts played" in report(results, tmp_path)
    assert "1 of the 2 layouts" in training_overlap("unseen-v1", Game(2, short.seen), 20)[0]


@pytest.mark.parametrize(
    ("second", "found"),
    [
        ({"seed": 1, "threads": 2, "evaluations": 3, "keep_snapshots": True}, []),
        ({"seed": 1, "learning_rate": 0.5}, [(("learning_rate",), ())]),
        ({"seed": 1, "layout": "mini@0:4"}, [(("layout",), ())]),
        ({"seed": 0, "threads": 2}, [((), ("mine #2",))]),
    ],
)
def test_a_method_is_mixed_if_its_agents_are_not_just_other_seeds(tmp_path, second, found):
    seeds = [weights(tmp_path / "a", seed=0), weights(tmp_path / "b", **second)]
    results = tournament({"mine": seeds, "random": "random"}, 2, layout="mini")
    assert [(one.differences, one.repeats) for one in results.mixed_methods] == found


def test_a_copy_of_a_file_is_no_further_seed(tmp_path):
    seeds = [weights(tmp_path / "a"), weights(tmp_path / "b")]
    results = tournament({"mine": seeds, "random": "random"}, 2, layout="mini")
    assert "counts the same file or training seed twice (mine #2)" in report(results, tmp_path)


def test_every_report_of_a_tournament_says_who_was_taught(tmp_path):
    seeds = [weights(tmp_path / str(seed), taught_by="judge", seed=seed) for seed in (0, 1)]
    tournament({"mine": seeds, "plain": weights(tmp_path / "b")}, 2, layout="mini", out=tmp_path)
    for results in load_results(tmp_path), load_results(SAMPLE.with_name("results-v4.json")):
        assert results.taught_by == {"mine #1": "judge", "mine #2": "judge"}
    words = "Taught by judge, and so not trained on rewards alone: mine"
    assert all(words in (tmp_path / f"results.{end}").read_text() for end in ("html", "md"))
    captions = [
        line for line in (tmp_path / "results.tex").read_text().splitlines() if "caption" in line
    ]
    assert {words in caption for caption in captions} == {True}
    for name, column, cells in (
        ("agents", "taught_by", ["judge", "judge", ""]),
        ("pairs", "b_taught_by", ["judge", "", ""]),
        ("methods", "a_taught_by", ["judge"]),
    ):
        with (tmp_path / f"results-{name}.csv").open(newline="") as file:
            assert [row[column] for row in csv.DictReader(file)] == cells


def test_a_comparison_and_a_report_of_mistakes_say_who_was_taught(tmp_path, capsys):
    agent = f"mine={weights(tmp_path / 'a', 'standard', 'judge')}"
    with pytest.raises(SystemExit):
        compare.main([agent, "random", "--max-games", "2"])
    mistakes.main([agent, "--opponent", "random", "--games", "2", "--out", str(tmp_path)])
    assert capsys.readouterr().out.count("not trained on rewards alone: mine.") == 2
    assert load_mistakes(tmp_path).taught_by == {"mine": "judge"}


def test_results_from_before_these_checks_are_resumed_and_kept(tmp_path):
    agents = {"mine": [weights(tmp_path / "a")] * 2, "random": "random"}
    results = tournament(agents, 2, layout="mini", out=(out := tmp_path / "out"))
    older = replace(results, overlaps=(), mixed_methods=()).to_json()
    (out / "results.json").write_text(older)
    assert tournament(agents, 2, layout="mini", out=out, resume=True) == results
    assert (out / "results.json").read_text() == older


def test_the_sample_opens_and_its_reports_have_its_caveats(tmp_path):
    results = load_results(SAMPLE)
    assert holds_all_of(results, SAMPLE)
    assert "differ in more than their seed (learning_rate)" in report(results, tmp_path)
    for name, column, value in (
        ("agents", "overlap_shared_in_family", "19"),
        ("methods", "differences", "learning_rate"),
    ):
        with (tmp_path / f"results-{name}.csv").open(newline="") as file:
            assert next(csv.DictReader(file))[column] == value
