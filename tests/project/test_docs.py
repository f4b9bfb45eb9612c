"""The README and the docs: their Python runs, their links lead somewhere, and the site works."""

import re
import runpy
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from play_server import chromium

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])
CODE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PATH = re.compile(
    r"(?<![\w/.])(?:jungle_env|agents|eval|train|play|cli|tests|benchmarks|examples|docs)/[\w./-]*[\w/]"
)
# Columns of progress.csv, such as train/loss, at the start of their row in the reference.
COLUMN = re.compile(r"^\| (`train/\w+`,? )+\|", re.MULTILINE)
EXPORTING = {
    "jungle_env": "jungle_env/__init__.py",
    "jungle_env.jax": "jungle_env/jax.py",
    "jungle_agents": "agents/jungle_agents/__init__.py",
    "jungle_eval": "eval/jungle_eval/__init__.py",
    "jungle_train": "train/jungle_train/__init__.py",
    "jungle_train.integrations": "train/jungle_train/integrations/__init__.py",
}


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


# The changelog also names files that were removed.
@pytest.mark.parametrize("page", [one for one in PAGES if one.stem != "CHANGELOG"], ids=name_of)
def test_every_path_that_a_page_names_exists(page):
    paths = PATH.findall(COLUMN.sub("", page.read_text("utf-8")))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_api_table_gives_every_public_name_and_the_file_that_defines_it():
    text = (DOCS / "reference/api.md").read_text("utf-8")
    sources = dict(re.findall(r"^\| `([\w.]+)` \| .+ \| `(.+)` \|$", text, re.MULTILINE))
    exported = set()
    for module, path in EXPORTING.items():  # Read and not imported, because some need an extra.
        listed = re.search(r"__all__ = \[(.*?)\]", (ROOT / path).read_text("utf-8"), re.DOTALL)
        exported |= {f"{module}.{name}" for name in re.findall(r"\w+", listed[1])}
    for module, members in re.findall(r"^::: (\S+)\n.*\n +members: \[(.*)\]", text, re.MULTILINE):
        exported |= {f"{module}.{name}" for name in members.split(", ")}
    assert exported - set(sources) == set()
    for full_name, path in sources.items():
        name = full_name.rpartition(".")[2]
        name = "JunglefeestEnv" if name in ("env", "raw_env") else name
        definition = re.compile(rf"^(class |def )?{name}\b", re.MULTILINE)
        assert definition.search((ROOT / path).read_text("utf-8")), full_name


def test_the_front_page_links_to_every_page():
    front = DOCS / "README.md"
    linked = {DOCS / link.partition("#")[0] for link in links(front)}
    assert set(DOCS.rglob("*.md")) - linked == {front}


def test_the_citation_names_this_version():
    assert f"\nversion: {version('junglefeest')}\n" in (ROOT / "CITATION.cff").read_text("utf-8")


def test_the_page_of_commands_is_what_their_help_says():
    writer = runpy.run_path(str(DOCS / "write_commands.py"))
    is_current = writer["PAGE"].read_text("utf-8") == writer["page"]()
    assert is_current, "run: python docs/write_commands.py"


def test_the_site_searches_from_disk_and_loads_nothing_from_the_network(tmp_path):
    pytest.importorskip("mkdocs", reason="needs the dev extra")
    build = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with chromium() as browser:
        page, requests, errors = browser.new_page(offline=True), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        for query, target in (
            ("--records", "commands.html#jungle-tournament"),
            ("jungle_eval.mistakes", "api.html#jungle_eval.mistakes"),
        ):
            page.goto((tmp_path / "index.html").as_uri())
            page.get_by_role("textbox", name="Search").press_sequentially(query)
            found = page.locator(f'.md-search-result a[href$="{target}"]', has_text=query)
            found.click()
            page.wait_for_url(f"**/{target}")
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []
    assert errors == []
