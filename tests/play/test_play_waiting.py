"""What the page says while the server works, and that one game's work holds up no other."""

import signal
from dataclasses import replace
from pathlib import Path

import pytest

from jungle_env import load_layout
from jungle_env.layout import Crate, Row
from jungle_env.layouts.writing import to_toml
from pages import check_page
from play_server import chromium, running

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

PATIENCE_MS = 120_000
SPECK = replace(
    load_layout(Path(__file__).parents[1] / "data" / "tiny.toml"),
    name="speck",
    rows=(Row("red", ("hibiscus",)),),
    coconuts=("star", "blue"),
    crates=(Crate((3,), "star"),),
)
# Each kind of slow work stops half-way, until the test makes a file with its name.
GATES = """
import time
from pathlib import Path

import numba.extending

from jungle_agents.loading import default_judge
from jungle_agents.solver import cache
from jungle_env.runtime.interrupts import stop_if_cancelled

HERE, solve = Path(__file__).parent, cache.solve


def wait_for(name):
    while not (HERE / name).exists():
        stop_if_cancelled()
        time.sleep(0.02)


def solve_slowly(game, threads, progress):
    def report(stage, fraction):
        progress(stage, fraction)
        if stage == "Solving positions":
            wait_for("solved")

    return solve(game, 1, report)


@numba.extending.overload(wait_for)
def compile_slowly(name):
    wait_for("compiled")
    return lambda name: None


class Slow:
    def __init__(self, game, seed):
        pass

    def act(self, state):
        wait_for("thought")
        if not (HERE / "compiled").exists():
            numba.njit(lambda: wait_for(0))()
            wait_for("thought")  # This may be the game's only decision.
        return state.legal_actions()[0]


cache.FOLDERS, cache.solve = [HERE / "empty"], solve_slowly
# As on mini, a hint asks for the solution before there is one.
default_judge.is_cached = lambda game: game.layout.name == "speck" and game.players == 2
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def served(tmp_path):
    (tmp_path / "gates.py").write_text(GATES)
    (tmp_path / "speck.toml").write_text(to_toml(SPECK))
    offered = ["--layout", tmp_path / "speck.toml", "--agents", "best=perfect", "slow=gates:Slow"]
    before = f"import sys; sys.path.append({str(tmp_path)!r}); import gates; "
    with running(*offered, before=before) as served:
        yield served


@pytest.fixture
def start(browser, served):
    """Starts a game in a new tab, or in the given one."""

    def start(*players, page=None):
        page = page or tabs.new_page()
        page.goto(f"{served[1]}#")
        for seat, player in enumerate(players):
            page.select_option(f"#seat-{seat}", player)
        page.get_by_text("Start the game").click()
        return page

    expect.set_options(timeout=PATIENCE_MS)
    with browser.new_context() as tabs:
        tabs.set_default_timeout(PATIENCE_MS)
        yield start


def test_solving_shows_its_progress_and_holds_up_no_other_game(start, tmp_path):
    first = start("human", "perfect")
    expect(first.locator("#wait")).to_contain_text("Solving this layout, step 2 of 2")
    assert 0 < float(first.locator("progress").get_attribute("value")) < 1
    first.reload()
    expect(first.locator("#wait progress")).to_be_visible()
    check_page(first)

    second = start("human", "best")
    expect(second.locator("#wait")).to_contain_text("Solving this layout, step 2 of 2")
    start("human", "greedy", page=second)
    second.locator(".choice").first.click()
    expect(second.locator("#undo")).to_be_enabled()
    expect(second.locator("#wait")).to_be_empty()
    second.get_by_role("link", name="New game").click()
    expect(second.locator(".kept li")).to_have_count(3)

    (tmp_path / "solved").touch()
    expect(first.locator(".choice").first).to_be_visible()
    expect(first.locator("#wait")).to_be_empty()


def test_a_game_goes_on_and_is_saved_while_its_first_hint_solves_the_layout(start, tmp_path):
    page = start("human", "greedy")
    page.wait_for_selector(".choice")
    # More presses than a browser has connections.
    page.keyboard.type("h" * 8)
    expect(page.locator("#wait")).to_contain_text("Solving this layout, step 2 of 2")
    page.locator(".choice").first.click()
    expect(page.locator("#undo")).to_be_enabled()
    with page.expect_download():
        page.click("#save")
    page.click("#undo")
    expect(page.locator("#undo")).to_be_disabled()
    page.click("#hint")
    expect(page.locator(".chance")).to_have_count(0)
    (tmp_path / "solved").touch()
    expect(page.locator(".chance")).to_have_count(page.locator(".choice").count())
    expect(page.locator("#notice")).to_be_hidden()


def test_compiling_is_spoken_of_only_while_it_lasts(start, tmp_path):
    page = start("slow", "slow")
    expect(page.locator("#wait")).to_have_text("Thinking…")
    (tmp_path / "thought").touch()
    expect(page.locator("#wait")).to_contain_text("Compiling")
    (tmp_path / "thought").unlink()
    (tmp_path / "compiled").touch()
    expect(page.locator("#wait")).to_have_text("Thinking…")
    (tmp_path / "thought").touch()
    expect(page.locator(".score")).to_be_visible()


def test_ctrl_c_does_not_wait_for_a_layout_to_be_solved(start, served):
    page = start("human", "perfect")
    expect(page.locator("#wait")).to_contain_text("step 2 of 2")
    served[0].send_signal(signal.SIGINT)
    expect(page.get_by_role("alert")).to_contain_text("jungle play was stopped")
    assert served[0].wait(PATIENCE_MS / 1000) == 0
