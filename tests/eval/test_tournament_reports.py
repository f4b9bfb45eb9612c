import csv
import html
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from jungle_env import JungleError
from jungle_eval import load_results, table, tournament, write_reports
from jungle_eval.results import Margin, Rating
from pages import check_page, clipped
from play_server import chromium

A4_WITHIN_MARGINS = 703
SAMPLE = Path(__file__).parents[1] / "data/results-v1.json"
SCROLLING = """(all) => all.filter((one) => getComputedStyle(one).overflowY.match(/auto|scroll/))"""
LINES_OF_EACH = """(cells) => cells.map((cell) => {
  const text = new Range();
  text.selectNodeContents(cell);
  return text.getClientRects().length;
})"""


def outputs(results, folder):
    return {path.name: path.read_text("utf-8") for path in write_reports(results, folder)}


def on_screen(results, width=200):
    console = Console(width=width)
    with console.capture() as screen:
        console.print(table(results))
    return screen.get()


def tags(page):
    return re.findall(r"<(/?\w+|!)", page)


@pytest.mark.parametrize(("protocol", "dice"), [("v7", "v7"), (None, "98765")])
def test_every_output_names_what_reproduces_it(protocol, dice, tmp_path):
    sample = load_results(SAMPLE)
    agents = tuple(replace(agent, sha256="ab12" * 16) for agent in sample.agents)
    results = replace(sample, command="rerun me", protocol=protocol, seed=98765, agents=agents)
    texts = [*outputs(results, tmp_path).values(), on_screen(results)]
    assert len(texts) == 7
    facts = "rerun me", dice, "ab12" * 16, sample.layout_fingerprint, "numba"
    assert all(fact in text for fact in facts for text in texts)


def test_the_csv_has_the_exact_figures(tmp_path):
    results = load_results(SAMPLE)
    rows = csv.DictReader(outputs(results, tmp_path)["results-pairs.csv"].splitlines())
    found = [(row["a"], row["b"], float(row["low"]), float(row["margin_stars"])) for row in rows]
    assert found == [(pair.a, pair.b, pair.low, pair.margin.stars) for pair in results.pairs]


def test_the_keys_and_columns_are_the_same_with_forfeits_and_language_models(tmp_path):
    plain, other = (load_results(SAMPLE.with_name(f"results-{n}.json")) for n in ("v1", "v2"))
    assert json.loads(plain.to_json()).keys() == json.loads(other.to_json()).keys()
    with_facts = load_results(SAMPLE.with_name("results-facts-v3.json"))
    for name in "results-agents.csv", "results-pairs.csv":
        first, *rest = (
            outputs(one, tmp_path)[name].split()[0] for one in (plain, other, with_facts)
        )
        assert all(header.startswith(first) for header in rest)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.text("<>&\"'`*_[]()|\\{}$%#^~=+-@!;:ab", min_size=1, max_size=12))
@example("<script>alert(1)</script>")
@example('=HYPERLINK("x");=1+1')
@example(r"\input{x}^^M\def")
@example("![a](http://a.invalid)|**b**")
def test_a_name_stays_text_in_every_output(tmp_path_factory, name):
    def written(label):
        results = tournament({label: ["random"] * 2, "~": "random"}, 2, command=label)
        return outputs(results, tmp_path_factory.mktemp("out"))

    odd, plain = written(name + "z"), written("plain")
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
    for file, render in ("results.html", str), ("results.md", markdown):
        assert tags(render(odd[file])) == tags(render(plain[file]))
        assert f">{name}z #1<" in html.unescape(render(odd[file]))
    for file in (file for file in odd if file.endswith(".csv")):
        for delimiter in ",;":
            for row in csv.reader(odd[file].splitlines(), delimiter=delimiter):
                assert not [cell for cell in row if re.match(r"[=+@-].*z", cell)]

    def markup(tex):
        body = re.sub(r"(?m)^%.*", "", tex)
        return re.findall(r"[\\{}$&%#^_~]", re.sub(r"\\[&%$#_{}]|\\text\w+{}|{[][*'`-]}", "", body))

    assert "^^" not in odd["results.tex"]
    assert markup(odd["results.tex"]) == markup(plain["results.tex"])


def test_the_page_needs_nothing_else(tmp_path):
    page = outputs(load_results(SAMPLE), tmp_path)["results.html"]
    assert not re.search(r"src=|href=|url\(|@import|<script", page)
    assert all(title in page for title in ("Crosstable", "Seat advantage", "How games end"))


def test_reports_count_seats_from_one_and_say_what_stars_are(tmp_path):
    results = tournament(["random", "greedy"], 2, players=4)
    texts = outputs(results, tmp_path)
    for text in (texts[f"results.{ending}"] for ending in ("html", "md", "tex")):
        assert re.findall(r"(?i)seat (\d)", text) == ["1", "1", "2", "3", "4"]
        assert "stars are the mean lead" in text
    assert f"| seat 1 | {results.seats[0].score:.1%} |" in texts["results.md"]
    assert "stars are the mean lead" in on_screen(results)


def test_a_tournament_that_is_too_small_asks_for_more_games(tmp_path):
    small = tournament(["random", "greedy"], 2, players=4)
    texts = outputs(small, tmp_path)
    for text in (on_screen(small), *(texts[f"results.{end}"] for end in ("html", "md", "tex"))):
        assert re.search("More games are needed: .* only 1 block", text)
    decided, equal = tournament(["random", "greedy"], 40), tournament(["random"] * 2, 200)
    assert "cannot tell" in on_screen(equal)
    assert "More games" not in on_screen(decided) + on_screen(equal)


ALONE = "Go by that: the rating's interval is a rougher one from the same games."
OTHERS = "The ratings also count results against the other agents, and "
OPEN = "cannot tell which finishes ahead more often."
LEADS = "show that a finishes ahead more often."


@pytest.mark.parametrize(
    ("others", "low", "rating", "told"),
    [
        ("bc", 0.4, Rating(269, 78, 460), f"{OPEN} {OTHERS}put a higher."),
        ("bc", 0.4, Rating(48, -104, 199), OPEN),
        ("bc", 0.6, Rating(721, -17, None), f"{LEADS} {OTHERS}leave their order open."),
        ("bc", 0.6, Rating(-90, -120, -60), f"{LEADS} {OTHERS}put c higher."),
        ("bc", 0.6, Rating(269, 78, 460), None),
        ("c", 0.4, Rating(269, 78, 460), f"{OPEN} {ALONE}"),
    ],
)
def test_a_pair_and_its_ratings_say_what_they_rest_on(others, low, rating, told, tmp_path):
    results = tournament(dict.fromkeys("a" + others, "random"), 2)
    results = replace(
        results,
        agents=(replace(results.agents[0], rating=rating), *results.agents[1:]),
        pairs=tuple(replace(pair, score=0.8, low=low, high=0.9) for pair in results.pairs),
    )
    texts = outputs(results, tmp_path)
    for text in on_screen(results, 400), texts["results.md"], html.unescape(texts["results.html"]):
        found = re.findall(r"The 2 games of (?:a against c|c against a) ([^<\n]*)", text)
        assert found == ([told] if told else [])


def test_every_latex_table_has_a_label_of_its_own(tmp_path):
    write_reports(tournament({"a": ["random"] * 2, "b": "random"}, 2), tmp_path, "run_2%")
    tex = (tmp_path / "run_2%.tex").read_text()
    labels = re.findall(r"\\caption{.*}\n\\label{(tab:[a-z0-9-]+)}", tex)
    assert len(set(labels)) == tex.count(r"\begin{table}") == 6
    assert labels[0] == "tab:run-2--ratings"


def test_the_page_shows_every_figure_on_any_screen_and_on_paper(tmp_path):
    agents = {"W" * 60: ["random"] * 2, "a long name " * 5 + "ends": ["greedy"] * 2}
    results = tournament(agents | dict.fromkeys("abc", "random"), 1, players=4)
    widest = {"games": 10**7, "score": 1.0, "low": 0.9999, "high": 1.0}
    widest["margin"] = Margin(-10.5, -10.75, -10.25)
    rating = Rating(-1500, -2000, -1000)
    results = replace(
        results,
        agents=tuple(replace(agent, rating=rating, **widest) for agent in results.agents),
        pairs=tuple(replace(pair, **widest) for pair in results.pairs),
    )
    write_reports(results, tmp_path)
    with chromium() as browser:
        page = browser.new_page()
        page.goto((tmp_path / "results.html").as_uri())
        assert page.locator(".cross small:visible").count() == 7 * 6
        check_page(page)
        page.set_viewport_size({"width": 390, "height": 740})
        *told, rest = page.locator("aside p").all_inner_texts()
        assert len(told) == 6 and re.match(r"For \d+ more pairs", rest)
        assert page.locator("body *").evaluate_all(SCROLLING) == []
        intervals = page.locator(".figures:not(.cross) td:not(.name)", has_text=" to ")
        assert set(intervals.evaluate_all(LINES_OF_EACH)) == {1}
        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_WITHIN_MARGINS, "height": 1000})
        assert clipped(page) == []


def test_a_narrow_terminal_cuts_no_figure():
    results = tournament(["random"] * 12, 20)
    wide, narrow = (set(re.findall(r"[\d.]+%", on_screen(results, width))) for width in (200, 50))
    assert wide == narrow
    assert "…" not in on_screen(results, 50)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_stored_results_load_as_they_were(encoding, tmp_path):
    results = tournament({"ü\n": "greedy", "b": "random"}, 1, players=3)
    (tmp_path / "results.json").write_text(results.to_json(), encoding, newline="\r\n")
    assert load_results(tmp_path) == results


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 5}, "needs a newer"),
        ({"games": "many"}, "games"),
        ({"agents": []}, "same agents"),
        ({"pair": []}, "did you mean 'pairs'"),
        ({"seats": [{"games": 1, "score": float("nan"), "low": 0, "high": 1}]}, "finite|NaN"),
    ],
)
def test_damaged_results_are_refused(change, cause, tmp_path):
    (tmp_path / "results.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(JungleError, match=cause):
        load_results(tmp_path / "results.json")
