"""The page of `jungle play`, in Chromium."""

import json
import re
from pathlib import Path

import pytest

from jungle_agents import win_chances
from jungle_env import Game, read_records
from jungle_eval import tournament
from pages import check_page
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
    expect(page.locator("#ending")).to_contain_text("won a big star by crossing")
    check_page(page)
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


def start_game(page, address, *names, layout="standard"):
    seats = [{"player": "human", "name": name} for name in names or ("Ann", "Bo")]
    setup = {"layout": layout, "seats": seats, "seed": 3}
    key = page.request.post(f"{home(address)}api/games", data=setup).json()["key"]
    page.goto(f"{home(address)}#game/{key}")
    page.wait_for_selector(".choice")


def posts_of(page):
    posts = []
    page.on("request", lambda sent: sent.method == "POST" and posts.append(sent.url))
    return posts


def test_set_up_describes_the_agents_and_a_double_click_starts_one_game(page, address):
    page.goto(home(address))
    expect(page.locator("#seat-1")).to_have_value("greedy")
    page.select_option("#seat-1", "expert")
    expect(page.locator("#about-1")).to_contain_text("value network")
    page.select_option("#layout", "patterns")
    expect(page.locator("#changes")).to_contain_text("now greedy, because expert cannot play")
    check_page(page)
    page.select_option("#seat-2", "random")
    page.fill("#name-0", "Ann")
    posts = posts_of(page)
    page.get_by_text("Start the game").dblclick()
    page.wait_for_selector(".choice")
    assert len(posts) == 1
    page.go_back()
    for field, value in ("#layout", "patterns"), ("#seat-2", "random"), ("#name-0", "Ann"):
        expect(page.locator(field)).to_have_value(value)
    start_game(page, address)
    start_game(page, address)
    page.goto(home(address))
    page.wait_for_selector(".kept")
    entries = page.locator(".kept li").all_inner_texts()
    assert len(set(entries)) == len(entries) > 2


def test_a_double_click_or_a_held_key_makes_one_move_and_the_rules_make_none(page, address):
    start_game(page, address)
    posts = posts_of(page)
    page.click("#rules")
    expect(page.get_by_role("dialog")).to_contain_text("big star")
    check_page(page)
    page.keyboard.press("1")
    page.keyboard.press("Escape")
    assert not posts
    page.locator(".choice").last.click()
    settle(page)
    page.locator(".choice").first.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert len(posts) == 1
    for key in ("1", "Enter"):
        for _ in range(3):
            page.keyboard.down(key)
            settle(page)
        page.keyboard.up(key)
    assert len(posts) == 3


@pytest.mark.parametrize("how", ["double click", "keys", "pressed across a redraw"])
def test_two_quick_presses_of_undo_undo_twice(page, address, how):
    start_game(page, address)
    start = shown(page)
    for _ in range(2):
        page.locator(".choice").first.click()
        settle(page)
    held = []
    page.route("**/undo", lambda route: held.append(route), times=1)
    if how == "double click":
        page.dblclick("#undo")
    elif how == "keys":
        page.keyboard.type("uu")
    else:
        page.click("#undo")
        page.mouse.down()
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    settle(page)
    page.mouse.up()
    expect(page.locator("#undo")).to_be_disabled()
    assert shown(page) == start


def test_an_outdated_tab_changes_nothing_until_it_is_asked_to_catch_up(page, browser, address):
    start_game(page, address)
    page.keyboard.press("1")
    settle(page)
    with browser.new_page(viewport=page.viewport_size) as outdated:
        outdated.goto(page.url)
        outdated.wait_for_selector(".choice")
        page.keyboard.type("1")
        settle(page)
        for key in "uu11":
            outdated.keyboard.press(key)
            settle(outdated)
            expect(outdated.get_by_role("alert")).to_contain_text("nothing was changed")
        outdated.get_by_role("button", name="Show the game as it is now").click()
        settle(outdated)
        assert shown(outdated) == shown(page)
        outdated.keyboard.press("u")
        settle(outdated)
        assert shown(outdated) != shown(page)


def test_on_a_phone_a_fountain_roll_that_crosses_nothing_is_told_above_the_question(page, address):
    page.set_viewport_size({"width": 390, "height": 844})
    start_game(page, address, layout="mini")
    told = page.locator(".decision .turns")
    while "can cross nothing" not in page.inner_text(".log"):
        expect(told.filter(has_text="crosses")).to_have_count(0)
        blue = page.locator("[data-action='color:blue']")
        (blue if blue.count() else page.locator(".choice")).first.click()
        settle(page)
    expect(told).to_contain_text("can cross nothing")
    expect(told).to_be_in_viewport(ratio=1)
    check_page(page)


def test_on_a_phone_the_question_and_a_failed_save_stay_in_view(browser, address):
    with browser.new_page(viewport={"width": 390, "height": 740}) as page:
        start_game(page, address, "W" * 39 + "a", "W" * 39 + "b")
        for sheet, ending in zip(page.locator(".sheet").all(), ("Wa", "Wb"), strict=True):
            assert any(ending in text for text in sheet.locator("text").all_text_contents())
        check_page(page)
        page.click("[data-action='color:purple']")
        page.locator("[data-cell].legal").last.click()
        settle(page)
        assert page.evaluate("scrollY") > 0
        expect(page.locator("#prompt")).to_be_in_viewport(ratio=1)
        assert all(
            one.bounding_box()["height"] >= 44 for one in page.locator("button:visible").all()
        )
        page.route("**/api/**", lambda route: route.abort())
        page.click("#save")
        expect(page.get_by_role("alert")).to_contain_text("not saved. The server does not answer")
        page.locator(".log").scroll_into_view_if_needed()
        expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_on_a_phone_the_dice_and_the_wait_stay_in_view_and_hidden_choices_are_counted(
    page, address
):
    page.set_viewport_size({"width": 390, "height": 560})
    start_game(page, address)
    expect(page.locator("#more")).to_be_hidden()
    page.click("[data-action='color:purple']")
    settle(page)
    page.locator(".log").scroll_into_view_if_needed()
    for die in page.locator(".table [data-die]").all():
        expect(die).to_be_in_viewport(ratio=1)
    dice, question = (page.locator(part).bounding_box() for part in (".table", ".asking"))
    assert dice["y"] + dice["height"] <= question["y"] + 1

    last = page.locator(".choice").last
    expect(page.locator("#more")).to_have_text(re.compile(r"↓ \d+ more below"))
    expect(last).not_to_be_in_viewport()
    check_page(page)
    page.click("#more")
    expect(last).to_be_in_viewport(ratio=0.9)
    expect(page.locator("#more")).to_contain_text("more above")

    for width, height in (844, 340), (390, 420):
        page.set_viewport_size({"width": width, "height": height})
        page.click("#hint")
        settle(page)
        expect(page.locator(".choice.best").first).to_be_in_viewport(ratio=0.9)
        for _ in page.locator(".choice").all():
            if "below" in page.inner_text("#more"):
                page.click("#more")
                page.evaluate("new Promise(requestAnimationFrame)")
        expect(last).to_be_in_viewport(ratio=0.9)

    page.route("**/move", lambda route: None)
    page.locator(".log").scroll_into_view_if_needed()
    last.click()
    expect(page.locator("#wait")).to_have_text("Thinking…")
    assert page.evaluate("scrollY") > 0
    expect(page.locator("#wait")).to_be_in_viewport(ratio=1)


def test_dice_count_from_one_and_active_and_the_last_round_are_explained(page, address):
    start_game(page, address, "Ann", "Bo", "Cy", "Di", layout="mini")
    table = page.locator(".table")
    assert table.locator("text").all_text_contents() == ["Table", *"12345", "Hand"]
    assert [text[:5] for text in table.locator("title").all_text_contents()[-5:]] == [
        f"die {number}" for number in "12345"
    ]
    expect(page.locator(".lesson")).to_contain_text("“active” is that of the player who rolled")
    expect(page.locator(".last-round")).to_have_count(0)
    path = f"{home(address)}api/games/{page.url.rpartition('/')[2]}"
    view = page.request.get(path).json()
    while not view["last_round"]:
        move = {"version": view["version"], "action": view["choices"][0]["action"]}
        view = page.request.post(f"{path}/move", data=move).json()
    page.reload()
    expect(page.locator(".last-round")).to_have_text(re.compile(r"Last round: \w+ won a big star"))
    expect(page.locator("#spoken")).to_contain_text("Last round")
    check_page(page)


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
