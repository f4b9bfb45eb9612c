"""Reviewing recorded games: the list of a file's games, and the costly decisions of one."""

import gzip
import json
import re
from itertools import product

import numpy as np
import pytest

from jungle_agents import win_chances
from jungle_env import Game, Record
from pages import check_page
from play_server import chromium, serving

httpx = pytest.importorskip("httpx")
expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

PATIENCE_MS = 60_000


def random_game(seed, agents, layout="standard", most_steps=10_000):
    game, rng, steps = Game(len(agents), layout), np.random.default_rng(seed), []
    state = game.new_state()
    while not state.is_terminal and len(steps) < most_steps:
        steps.append(int(rng.integers(6) if state.is_chance else rng.choice(state.legal_actions())))
        state.apply(steps[-1])
    return Record(game, steps, agents)


@pytest.fixture(scope="module")
def records():
    """By game number. The first line of their file is cut."""
    seatings = [("Zoë", "b/ot"), ("b/ot", "Zoë"), ("Zoë", "Zoë"), ("b/ot", "<i>")]
    small = [random_game(seed, seatings[seed % 4], "mini") for seed in range(60)]
    unfinished = random_game(0, ("Zoë", "late"), most_steps=20)
    return dict(enumerate([random_game(1, seatings[0]), *small, unfinished], start=2))


@pytest.fixture(scope="module")
def address(records, tmp_path_factory):
    lines = [record.to_json() for record in records.values()]
    file = tmp_path_factory.mktemp("review") / "games.jsonl"
    file.write_text("\n".join([lines[0][:200], *lines]))
    # Compiling the search here keeps that wait out of the page's timeouts.
    win_chances(Game().position(table=["joker"] * 5))
    with serving("--replay", file) as address:
        yield address


@pytest.fixture(scope="module")
def client(address):
    home = address.partition("#")[0]
    with httpx.Client(base_url=f"{home}api/", timeout=300, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def file(address):
    return f"files/{address.split('/')[-2]}"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    page.close()
    assert not faults


def replay_of(address, number):
    return address.replace("#file", "#replay").removesuffix("1") + str(number)


def expect_frame(page, frame):
    expect(page.locator("#counter")).to_have_text(re.compile(f"^{frame} of "))


def winners_of(record):
    best = max(record.stars)
    return [seat for seat, stars in enumerate(record.stars) if record.finished and stars == best]


@pytest.mark.parametrize(
    ("number", "judge", "least"), [(2, "expert-v2", 0.025), (3, "perfect", 0.02)]
)
def test_the_review_lists_what_cost_enough(client, file, records, number, judge, least):
    record, expected = records[number], []
    moves = zip(record.positions(), record.steps, strict=False)
    for frame, (state, step) in enumerate(move for move in moves if isinstance(move[1], str)):
        chances = win_chances(state, judge)
        best = max(chances, key=chances.get)
        if (cost := chances[best] - chances[record.game.action_id(step)]) > least:
            better = record.game.action_names[best]
            expected.append((frame, state.current_player, better, pytest.approx(cost, abs=1e-5)))
    review = client.get(f"{file}/{number}/review").json()
    found = [(c["frame"], c["seat"], c["better"]["action"], c["cost"]) for c in review["costly"]]
    assert found == expected != []
    assert f"The judge is {judge}" in review["verdict"]
    assert review["exact"] == (judge == "perfect")
    for sentence in review["verdict"], review["costly"][0]["advice"]:
        assert ("estimate" in sentence) == (judge != "perfect")


def test_a_game_without_decisions_has_an_empty_review(client):
    key = client.post("files", content=Record(Game(), []).to_json()).json()["key"]
    review = client.get(f"files/{key}/1/review").json()
    assert review["costly"] == []
    assert review["verdict"].startswith("No decision cost")


def test_a_filter_finds_its_games_in_the_whole_file(client, file, records):
    def outcomes_for(agent, record):
        best = max(record.stars)
        names = [n for n, stars in zip(record.agents, record.stars, strict=True) if stars == best]
        by_stars = "lost" if agent not in names else "shared" if names[1:] else "won"
        return [by_stars] if record.finished else [by_stars, "unfinished"]

    agents, seen = client.get(f"{file}/from/1").json()["agents"], set()
    assert agents == ["<i>", "b/ot", "late", "Zoë"]
    for (place, agent), outcome in product(
        enumerate(agents), ["won", "lost", "shared", "unfinished", ""]
    ):
        games, first = [], 1
        while first:
            query = {"agent": place, "outcome": outcome}
            part = client.get(f"{file}/from/{first}", params=query).json()
            games, first = games + part["games"], part["later"]
        assert [(game["number"], game["winners"]) for game in games] == [
            (number, winners_of(record))
            for number, record in records.items()
            if agent in record.agents and outcome in ("", *outcomes_for(agent, record))
        ]
        assert part["matching"] == len(games)
        seen |= {outcome} if games else set()
    assert len(seen) == 5
    assert "no outcome 'wno'" in client.get(f"{file}/from/1?outcome=wno").json()["error"]
    assert "no agent number '4'" in client.get(f"{file}/from/1?agent=4").json()["error"]


def test_a_first_line_that_is_cut_anywhere_costs_only_its_own_game(client, file, records):
    line = json.dumps(json.loads(records[3].to_json()), ensure_ascii=False).encode()
    inside_a_letter = line.index("ë".encode()) + 1
    for at in 1, 30, inside_a_letter, len(line) - 9:
        for rest in line[:at], line[at:]:
            key = client.post("files?name=a", content=b"\n".join([rest, line])).json()["key"]
            cut, whole = client.get(f"files/{key}/from/1").json()["games"]
            assert cut["error"].startswith("a: line 1: ")
            assert tuple(whole["stars"]) == records[3].stars
        # This is the file of --replay. Using it also keeps it from making way for the uploads.
        cut, whole, *_ = client.get(f"{file}/from/1").json()["games"]
        assert "line 1: is not valid JSON" in cut["error"]
        assert tuple(whole["stars"]) == records[2].stars


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"name,stars\nZoe,3\n", "near 'name,stars' (expected a game record)"),
        (b"\x89PNG\r\n\x1a\n\xff", "UTF-16 text (expected a game record"),
        (Game().new_state().to_json().encode(), "line 1: unknown key 'sheets'"),
        (
            json.dumps(json.loads(Record(Game(), []).to_json()), indent=1).encode(),
            "indented JSON (expected",
        ),
        (b"hello\nworld\n", "line 1: is not valid JSON"),
        (b"caf\xe9\nth\xe9\n", "line 1: is neither UTF-8 nor UTF-16"),
    ],
)
def test_a_file_of_another_kind_is_refused_with_the_cause(client, content, words):
    assert words in client.post("files", content=content).json()["error"]


def test_the_list_marks_winners_and_keeps_its_filter(page, address, records):
    page.goto(address)
    expect(page.locator(".games tr").first).to_contain_text("line 1: is not valid JSON")
    expect(page.locator(".winner")).to_have_count(
        sum(len(winners_of(records[n])) for n in range(2, 21))
    )
    check_page(page)
    page.select_option("#agent", label="late")
    expect(page.locator(".games a")).to_have_text([f"Game {max(records)}"])
    page.fill("#number", "1")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("line 1: is not valid JSON")
    expect(page.locator(".games a")).to_have_text([f"Game {max(records)}"])
    page.click(".games a")
    expect(page.locator("#source")).to_have_text(re.compile(r"Game 63 of 63 in .*games\.jsonl"))
    page.get_by_role("link", name="All games").click()
    expect(page.locator("#extent")).to_contain_text("1 to 1 of 1 that match")
    page.select_option("#outcome", "won")
    expect(page.locator("#extent")).to_contain_text("None of the")


def test_quick_presses_of_later_all_count_and_a_reload_keeps_the_way_back(page, address):
    page.goto(address)
    page.select_option("#agent", label="Zoë")
    expect(page.locator("#extent")).to_contain_text("1 to 20 of 47 that match")
    page.dblclick("#later")
    expect(page.locator("#extent")).to_contain_text("41 to 47 of 47 that match")
    page.locator(".games a").first.click()
    page.get_by_label("Next decision").click()
    expect_frame(page, 1)
    page.reload()
    page.get_by_role("link", name="All games").click()
    expect(page.locator("#extent")).to_contain_text("41 to 47 of 47 that match")
    expect(page.locator("#agent option:checked")).to_have_text("Zoë")


def test_a_file_that_was_cut_short_opens_with_a_notice_and_its_whole_games(page, address, records):
    text = "".join(f"{records[number].to_json()}\n" for number in (2, 3)).encode()
    page.goto(address)
    for name, content in ("plain.jsonl", text), ("packed.gz", gzip.compress(text)):
        page.set_input_files("#file", {"name": name, "mimeType": "", "buffer": content[:-30]})
        expect(page.locator("#damage")).to_have_text(re.compile(f"{name}: .*is cut off"))
        expect(page.locator("#extent")).to_have_text("Games 1 to 1 of 1")
    check_page(page)


def test_the_largest_swing_is_explained_and_the_totals_lead_to_the_result(
    page, address, client, file, records
):
    after = np.array([one["after"][0] for one in client.get(f"{file}/3/graph").json()["points"]])
    swings = np.abs(np.diff(after))
    page.goto(replay_of(address, 3))
    expect(page.locator(".totals caption")).to_contain_text("The whole game")
    page.get_by_role("button", name="Largest swing").click()
    expect_frame(page, swings.argmax() + 1)
    mover = page.inner_text("#prompt").split()[0]
    said = re.findall(r"(gave|cost) (\S+) ([\d.]+) points", page.inner_text("#reason"))
    gains = [float(n) * (-1) ** ((verb == "cost") + (who != mover)) for verb, who, n in said]
    assert abs(sum(gains)) == pytest.approx(100 * swings.max(), abs=0.11)

    cells = page.locator(".totals tbody td").all_inner_texts()
    totals = np.array([float(cell.replace("−", "-").rstrip("%")) for cell in cells]).reshape(-1, 2)
    *parts, unexplained, result = totals
    winners = winners_of(records[3])
    assert list(result) == [100 * (seat in winners) / len(winners) for seat in (0, 1)]
    assert sum(parts) == pytest.approx(result)
    assert not unexplained.any()
    check_page(page)


def test_a_failed_request_keeps_what_had_loaded_and_the_review_resumes(page, address):
    line = random_game(1, ("Ann", "Bo"), most_steps=24).to_json().encode()
    page.goto(address)
    for part in "graph", "reasons/2":
        page.route(f"**/{part}", lambda route: route.abort(), times=1)
    page.set_input_files("#file", {"name": "one.jsonl", "mimeType": "", "buffer": line})
    expect(page.locator("#source")).to_have_text("one.jsonl")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#reason")).to_contain_text("The roll")
    expect(page.locator("#notice")).to_contain_text("The review has stopped")
    expect(page.locator(".costly button").first).to_be_visible()
    expect(page.locator(".graph polyline")).to_have_count(2)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".totals caption")).to_contain_text("The whole game")
    expect(page.locator("#total-small_costs td").first).to_have_text(re.compile(r"^[−+]\d"))
    expect(page.locator("#notes")).to_have_text(re.compile("under 2.5 points.*Unexplained: "))


def test_a_seat_that_the_judge_played_is_named(client, records):
    def remark(*agents):
        line = Record(Game(len(agents), "mini"), [], agents).to_json()
        key = client.post("files", content=line).json()["key"]
        return client.get(f"files/{key}/1/review").json()["own_moves"]

    assert remark("Zoë", "perfect").startswith("The judge itself played as perfect,")
    assert remark("Zoë", "perfectionist") == ""
    assert "as expert-mini #1, expert-mini #2 and expert-mini #3," in remark(*["expert-mini"] * 3)


@pytest.mark.parametrize(("width", "height"), [(390, 740), (1366, 650)])
def test_a_small_screen_shows_the_buttons_with_the_advice_and_with_the_sheets(
    page, address, width, height
):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(address)
    page.locator(".games a").last.scroll_into_view_if_needed()
    page.get_by_role("link", name="Game 2", exact=True).evaluate("link => link.click()")
    page.wait_for_selector(".costly button")
    assert page.evaluate("scrollY") == 0
    page.keyboard.press("n")
    expect(page.locator("#reason")).to_contain_text("The move cost")
    for part in ".advice", "#reason", ".controls":
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.locator(".movers").scroll_into_view_if_needed()
    for part in ".movers", ".controls":
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    if width < height:
        assert page.locator(".costly").evaluate("box => box.scrollHeight == box.clientHeight")


def test_four_seats_fit_a_low_window_with_no_figure_or_name_broken(page, address):
    names = ("heuristic", "greedy", "a_long_training_run_seed0", "a_long_training_run_seed1")
    line = random_game(0, names, "mini", most_steps=6).to_json().encode()
    page.set_viewport_size({"width": 1366, "height": 650})
    page.goto(address)
    page.set_input_files("#file", {"name": "four.jsonl", "mimeType": "", "buffer": line})
    expect(page.locator(".totals caption")).to_contain_text("The whole game")
    heights = page.locator(".totals tr").evaluate_all("all => all.map(row => row.offsetHeight)")
    assert max(heights) < 1.5 * min(heights)
    assert sorted(page.locator(".totals thead th").all_inner_texts()) == sorted(names)
    check_page(page)
    assert len({sheet.bounding_box()["y"] for sheet in page.locator(".sheet").all()}) == 1


def test_buttons_and_keys_jump_between_costly_decisions(page, address, client, file):
    costly = client.get(f"{file}/2/review").json()["costly"]
    page.goto(replay_of(address, 2))
    expect(page.locator(".costly button")).to_have_count(len(costly))
    assert page.locator(".graph circle").count() == len(costly)
    page.locator(".costly button").nth(2).click()
    for move, at in [
        (lambda: page.keyboard.press("n"), 3),
        (page.get_by_label("Next costly decision").click, 4),
        (lambda: page.keyboard.press("p"), 3),
        (page.get_by_label("Previous costly decision").click, 2),
        (page.locator(".graph circle").last.click, -1),
    ]:
        move()
        expect_frame(page, costly[at]["frame"])
        assert page.inner_text(".advice") == costly[at]["advice"]
    check_page(page)
    page.get_by_role("checkbox").first.uncheck()
    others = [one["frame"] for one in costly if one["seat"] == 1]
    assert page.locator(".costly button").count() == len(others) < len(costly)
    page.keyboard.press("Home")
    page.keyboard.press("n")
    expect_frame(page, others[0])


def test_keys_mean_the_same_on_the_slider_and_a_step_clears_an_error(page, address, client, file):
    rounds = client.get(f"{file}/2/0").json()["rounds"]
    page.goto(replay_of(address, 2))
    page.get_by_role("slider").focus()
    second, third = rounds.index(2), rounds.index(3)
    keys = ["PageDown", "PageDown", "ArrowRight", "PageUp", "PageUp", "End", "Home"]
    for key, frame in zip(
        keys, [second, third, third + 1, third, second, len(rounds) - 1, 0], strict=True
    ):
        page.keyboard.press(key)
        expect_frame(page, frame)
    page.set_input_files("#file", {"name": "a.png", "mimeType": "", "buffer": b"\x89PNG"})
    expect(page.locator("#notice")).to_contain_text("(expected a game record")
    page.get_by_label("Next decision").click()
    expect(page.locator("#notice")).to_be_hidden()


@pytest.mark.parametrize("width", [390, 768, 1920])
def test_the_buttons_stay_put_while_loading_and_stepping(page, address, width):
    def places():
        boxes = "all => all.map(one => one.getBoundingClientRect().toJSON())"
        return page.locator(".controls button, .course input, .graph svg").evaluate_all(boxes)

    held = []
    page.set_viewport_size({"width": width, "height": 900})
    page.route("**/api/files/**/{graph,review}", lambda route: held.append(route))
    with page.expect_request("**/graph"):
        page.goto(replay_of(address, 2))
    start = places()
    expect(page.locator("#wait")).not_to_be_empty()
    assert places() == start
    with page.expect_request("**/review"):
        held[0].continue_()
    assert places() == start
    held[1].continue_()
    page.wait_for_selector(".costly button")
    for key in "n", "ArrowRight", "End":
        counter = page.inner_text("#counter")
        page.keyboard.press(key)
        expect(page.locator("#counter")).not_to_have_text(counter)
        assert places() == start
