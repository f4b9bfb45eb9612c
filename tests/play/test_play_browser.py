"""The page of `jungle-play`, in Chromium."""

import json
from pathlib import Path

import pytest

from jungle_agents import win_chances
from jungle_env import Game, read_records
from jungle_eval import tournament
from play_server import chromium, serving

expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

SAMPLE = Path(__file__).parents[1] / "data" / "records-v1.jsonl"
MARKUP = "<img src=x>&amp;</text>"
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def address(browser):
    # Compiling the search here keeps that wait out of the page's timeouts.
    win_chances(Game().position(table=["joker"] * 5))
    with serving("Red=human", "greedy", "--seed", 5) as address:
        yield address


@pytest.fixture
def page(browser, address):
    page, faults = browser.new_page(viewport={"width": 1024, "height": 640}), []
    page.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(home(address)) or faults.append(sent.url))
    yield page
    page.close()
    assert not faults


def home(address):
    return address.partition("#")[0]


def settle(page):
    page.wait_for_selector("main[aria-busy=false]")


def shown(page):
    return page.locator("main").inner_text()


def open_file(page, content):
    page.set_input_files("#file", {"name": "games.jsonl", "mimeType": "", "buffer": content})


def test_a_whole_game_is_played_by_clicking_then_saved_and_replayed(page, address, tmp_path):
    page.goto(address)
    expect(page.locator("#prompt")).to_have_text("Red chooses a colour")
    start = shown(page)
    page.click("#hint")
    expect(page.locator(".chance")).to_have_count(page.locator(".choice").count())
    page.locator(".choice.best").first.click()
    settle(page)
    later = shown(page)
    assert later != start
    page.reload()
    page.wait_for_selector(".choice")
    assert shown(page) == later
    page.click("#undo")
    settle(page)
    assert shown(page) == start

    clicked = set()
    while not page.locator(".score").count():
        for kind in ("[data-cell].legal", "[data-die].legal", ".choice"):
            if page.locator(kind).count():
                page.locator(kind).last.click()
                clicked.add(kind)
                break
        settle(page)
    assert len(clicked) == 3
    result = page.inner_text("#prompt")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "game.jsonl")
    [record] = read_records(tmp_path / "game.jsonl")
    assert record.finished
    assert record.agents == ("Red", "greedy")
    scores = page.locator(".score td:last-child").all_inner_texts()
    assert list(map(int, scores)) == sorted(record.stars, reverse=True)

    page.set_input_files("#file", tmp_path / "game.jsonl")
    expect(page.locator(".graph polyline")).to_have_count(2)
    decisions = sum(isinstance(step, str) for step in record.steps)
    page.get_by_label("Next decision").click()
    expect(page.locator("#counter")).to_have_text(f"1 of {decisions}")
    page.reload()
    expect(page.locator("#counter")).to_have_text(f"1 of {decisions}")
    page.keyboard.press("End")
    expect(page.locator("#prompt")).to_have_text(result)


@pytest.mark.parametrize(("width", "height"), [(1024, 640), (360, 740)])
def test_four_seats_play_by_keyboard_and_fit_the_window(page, address, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(home(address))
    page.select_option("#layout", "patterns")
    for seat in (1, 2, 3):
        page.select_option(f"#seat-{seat}", "human")
    page.fill("#name-0", MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator(".sheet")).to_have_count(4)
    start = shown(page)
    assert MARKUP in page.inner_text("#prompt")
    assert MARKUP in page.locator(".sheet").first.text_content()
    assert not page.locator("main img").count()

    for key in ("1", "Enter", "u", "u"):
        before = shown(page)
        page.keyboard.press(key)
        settle(page)
        assert shown(page) != before
    assert shown(page) == start
    assert page.evaluate("document.documentElement.scrollWidth") == width
    if width > height:
        assert page.evaluate("document.documentElement.scrollHeight") == height
        page.get_by_label("Enlarge the sheet of Player 3").press("Enter")
        expect(page.locator(".featured [data-seat]").first).to_have_attribute("data-seat", "2")


def test_a_game_is_picked_from_a_file_of_many(page, address):
    line = SAMPLE.read_text().splitlines()[0]
    named = json.loads(line)
    named["agents"][0] = MARKUP
    page.goto(home(address))
    page.wait_for_selector("form")
    open_file(page, (f"{line}\n" * 24 + json.dumps(named)).encode())
    page.get_by_role("button", name="Later").click()
    expect(page.locator(".games tr")).to_have_count(5)
    expect(page.locator(".games tr").last).to_contain_text(MARKUP)
    page.get_by_role("link", name="Game 25").click()
    expect(page.locator(".legend")).to_contain_text(MARKUP)
    assert not page.locator("main img").count()


def test_a_file_over_the_limit_is_explained_and_the_game_stays(page, address, tmp_path):
    page.goto(address)
    page.wait_for_selector(".sheet")
    before = shown(page)
    with (tmp_path / "large.jsonl").open("wb") as file:
        file.truncate(32 * 2**20 + 1)
    page.set_input_files("#file", tmp_path / "large.jsonl")
    expect(page.get_by_role("alert")).to_contain_text("large.jsonl: is over the limit of 32 MiB")
    assert shown(page) == before


def test_a_tournaments_file_opens_from_the_command_line(browser, tmp_path):
    tournament(["random", "greedy"], games=4, out=tmp_path, records=True)
    with serving("--replay", tmp_path / "records.jsonl") as address, browser.new_page() as page:
        page.goto(address)
        expect(page.locator(".games a")).to_have_count(4)
