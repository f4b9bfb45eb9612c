"""The README and the docs: their Python runs, and their links and paths lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
CODE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PATH = re.compile(
    r"(?<![\w/.])(?:jungle_env|agents|eval|train|play|tests|benchmarks|examples|docs)/[\w./-]*[\w/]"
)
# A column of progress.csv, such as train/loss, at the start of its row in the reference.
COLUMN = re.compile(r"^\| `train/\w+` \|", re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    blocks = CODE.findall(page.read_text("utf-8"))
    return [code for language, code in blocks if language == "python"]


def prose(page):
    return CODE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r'(?:\]\(|src=")(?!http)([^)"]+)', prose(page))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name_of)
def test_the_python_on_a_page_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for code in examples(page):
        exec(compile(code, name_of(page), "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_path_that_a_page_names_exists(page):
    paths = PATH.findall(COLUMN.sub("", page.read_text("utf-8")))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_front_page_links_to_every_page():
    front = DOCS / "README.md"
    linked = {DOCS / link.partition("#")[0] for link in links(front)}
    assert set(DOCS.rglob("*.md")) - linked == {front}
