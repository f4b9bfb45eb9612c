"""`jungle mistakes`: what it prints, and its page in Chromium."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from jungle_cli.commands.mistakes import main
from jungle_env import Record, read_records, write_records
from jungle_eval import load_mistakes, mistakes, tournament
from jungle_eval.reports.html_page import mistakes_page
from pages import check_page
from play_server import chromium
from positions import ELEPHANT, FLOWER, JOKER, LEFT, RED, USELESS, Position

TINY = Path(__file__).parents[1] / "data" / "tiny.toml"
HOSTILE = '"><img src=x>[red]\x1b[2J</text>' + "w" * 90
SAMPLE = TINY.with_name("mistakes-v4.json")
MARKED = """(shapes) => ["fill", "strokeDasharray"].map((look) => shapes
  .filter((one) => ["rgb(255, 227, 140)", "6px, 3px"].includes(getComputedStyle(one)[look]))
  .map((one) => one.dataset.part ?? one.parentNode.dataset.die ?? one.parentNode.dataset.cell)
  .join(" "))"""


def test_the_command_prints_the_cost_the_splits_and_the_costliest_decision(tmp_path, capsys):
    main(["greedy", "--games", "20", "--top", "2", "--out", str(tmp_path)])
    out, report = " ".join(capsys.readouterr().out.split()), load_mistakes(tmp_path)
    worst = report.costliest[0]
    assert f"gives away {100 * report.lost:.2f} points" in out
    assert f"{100 * report.low:.2f} to {100 * report.high:.2f}" in out
    assert f"choosing a colour {100 * report.by_phase['color']:.2f}" in out
    assert f"late {100 * report.by_stage['late']:.2f}" in out
    assert (
        "The judge is expert-v2. An imperfect judge gives an estimate, which favours agents" in out
    )
    assert f"(win chance {worst.played_chance:.1%}) Better: " in out
    position = str(report.state(worst)).partition("key:")[0]
    from_one = re.sub(r"player (\d)", lambda found: f"seat {int(found[1]) + 1}", position)
    from_one = re.sub(r"(?<=die )\d|\d(?==)", lambda found: str(int(found[0]) + 1), from_one)
    assert " ".join(from_one.split()) in out
    assert not re.search(r"legal: \d", out)
    assert f"greedy, in seat {report.state(worst).turn_player + 1}, " in out
    assert out.count("key:") == 1
    assert report.command.startswith("jungle mistakes greedy --games 20")


def test_the_command_says_when_the_judge_is_exact(capsys):
    main(["perfect", "--games", "4", "--layout", str(TINY), "--judge", "perfect"])
    out = " ".join(capsys.readouterr().out.split())
    assert "gives away 0.00 points" in out
    assert "The judge is perfect, whose win chances are exact." in out


def test_bad_input_ends_the_command_with_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["missing.jsonl.gz"])
    assert capsys.readouterr().err.startswith("error: missing.jsonl.gz: cannot be read")


def test_names_stay_text_in_the_terminal(tmp_path, capsys):
    tournament(["random", "greedy"], games=2, out=tmp_path, records=True)
    record = next(read_records(tmp_path / "records.jsonl"))
    write_records(tmp_path / "a.jsonl", [Record(record.game, record.steps, [HOSTILE, "b"])])
    main([str(tmp_path / "a.jsonl")])
    out = capsys.readouterr().out
    assert r"[red]\x1b[2J" in out
    assert "\x1b" not in out


def test_a_move_that_the_rollouts_refute_is_not_called_better():
    report = load_mistakes(SAMPLE)
    for high, is_better in (0.01, True), (-0.01, False):
        checked = {"rollout_cost": -0.05, "rollout_low": -0.1, "rollout_high": high}
        worst = replace(report.costliest[0], is_mistake=True, **checked)
        page = mistakes_page(replace(report, costliest=(worst,)))
        assert ("Better:" in page, "played did better" in page) == (is_better, not is_better)


def test_a_total_far_below_zero_is_not_said_to_be_within_the_judges_error():
    report = replace(load_mistakes(SAMPLE), exact=False, judge_error=0.02)
    assert "error of zero" in mistakes_page(replace(report, lost=-0.01))
    assert "is estimated below zero" in mistakes_page(replace(report, lost=-0.03))


def check_that_every_kind_of_move_is_marked(page, report):
    """The move played is filled, and the better one dashed, as in a replay."""

    def after(*steps, table=(RED, FLOWER, LEFT, ELEPHANT, JOKER)):
        return Position(list(table), ["fountain:purple:0"], others=[[], [], []]).play(*steps)

    fountain = "color:blue", "joker:leave", 3
    cases = [
        (after(), "color:green", "color:pink", ["0 1", "2 4"]),
        (after("color:green"), "joker:leave", "joker:flower:hibiscus", ["4", "4"]),
        (after(table=USELESS), "pass", "reroll", ["table", "0 1 2 3 4"]),
        (after(*fountain), "forfeit", "fountain:purple", ["", "fountain:purple:1"]),
        (after(*fountain, "fountain:purple"), "pass", "coconut", ["bonus", "coconut:0"]),
    ]
    costliest = tuple(
        replace(report.costliest[0], position=at.state.to_json(), played=played, better=better)
        for at, played, better, _ in cases
    )
    page.set_content(mistakes_page(replace(report, costliest=costliest)))
    for number, (*_, marked) in enumerate(cases, start=1):
        assert page.locator(f"#decision-{number} rect").evaluate_all(MARKED) == marked
    assert page.locator("#decision-1 .dice text").all_text_contents() == ["Table", *"12345", "Hand"]
    assert page.locator("#decision-2 .better svg").get_attribute("aria-label") == "hibiscus flower"


def test_the_page_fits_any_screen_needs_nothing_else_and_keeps_names_as_text(tmp_path):
    agent = type(HOSTILE, (), {"act": lambda _, state: state.legal_actions()[-1]})()
    report = mistakes(agent, games=6, players=4, top=2, out=tmp_path)
    with chromium() as browser:
        page, requests = browser.new_page(), []
        page.on("request", lambda sent: requests.append(sent.url))
        page.goto(address := (tmp_path / "mistakes.html").as_uri())
        page.locator("summary").first.click()
        check_page(page)
        assert set(re.findall(r"(?i)\b(?:seat|player) (\d)", page.content())) == set("1234")
        assert requests == [address]
        assert page.locator("img, script").count() == 0
        assert '"><img src=x>[red]\\x1b[2J</text>' in page.locator(".verdict").inner_text()
        assert "favours agents like itself" in page.locator("aside").inner_text()
        assert page.locator("svg:not([aria-hidden] *)").count() == 2 * (1 + 4)
        assert page.locator("[role=img][aria-label] > svg").count() == 2 * (1 + 4)
        check_that_every_kind_of_move_is_marked(page, report)
