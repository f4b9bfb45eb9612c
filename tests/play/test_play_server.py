"""The server behind the page of `jungle play`, as its page and others reach it."""

import json
from importlib.resources import files
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jungle_env import read_records
from play_server import serving

httpx = pytest.importorskip("httpx")

SAMPLE = Path(__file__).parents[1] / "data" / "records-v1.jsonl"
BOTS = """
class Broken:
    def __init__(self, game, seed):
        pass

    def act(self, state):
        raise RuntimeError("out of bananas")
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("play")
    (folder / "bots.py").write_text(BOTS)
    layout = (files("jungle_env") / "layouts" / "patterns.toml").read_text()
    (folder / "mine.toml").write_text(layout.replace('name = "patterns"', 'name = "mine"'))
    return folder


@pytest.fixture(scope="module")
def client(folder):
    offered = ["--agents", f"broken={folder / 'bots.py'}:Broken", "--layout", folder / "mine.toml"]
    with (
        serving(*offered) as address,
        httpx.Client(base_url=f"{address}api/", timeout=300, trust_env=False) as client,
    ):
        yield client


def ask_to_start(client, players, layout="standard", seed=1):
    seats = [{"player": player} for player in players]
    return client.post("games", json={"layout": layout, "seats": seats, "seed": seed})


class Page:
    def __init__(self, client, players=("human", "greedy"), **setup):
        self.client = client
        self.path = "games/" + ask_to_start(client, players, **setup).json()["key"]
        self.view = self.fetch()

    def fetch(self):
        return self.client.get(self.path).json()

    def send(self, verb, **fields):
        fields = {"version": self.view["version"]} | fields
        response = self.client.post(f"{self.path}/{verb}", json=fields)
        if response.is_success and verb != "hint":
            self.view = response.json()
        return response

    def choose(self, index=0):
        choices = self.view["choices"]
        self.send("move", action=choices[index % len(choices)]["action"]).raise_for_status()

    def record(self):
        [record] = read_records(self.client.get(f"{self.path}/record").content)
        return record


def test_the_offer_has_the_named_and_the_shipped_agents_and_layouts(client):
    layouts = {layout["name"]: layout["agents"] for layout in client.get("offer").json()["layouts"]}
    assert list(layouts) == ["mine", "standard", "patterns", "mini"]
    assert layouts["mine"]["4"] == [
        "random",
        "greedy",
        "heuristic",
        "mcts",
        "expert-patterns",
        "broken",
    ]
    assert "expert" in layouts["standard"]["2"]
    assert "perfect" in layouts["mini"]["2"]
    assert "perfect" not in layouts["mini"]["3"] + layouts["standard"]["2"]


@settings(max_examples=5, derandomize=True, deadline=None)
@given(
    others=st.lists(st.sampled_from(["human", "random", "greedy"]), min_size=1, max_size=3),
    layout=st.sampled_from(["standard", "patterns"]),
    seed=st.integers(0, 2**32),
    picks=st.lists(st.integers(0, 11), min_size=6, max_size=8),
)
def test_the_choices_are_the_legal_actions_and_undo_changes_no_die_or_reply(
    client, others, layout, seed, picks
):
    page = Page(client, [*others, "human"], layout=layout, seed=seed)
    for pick in picks:
        before = page.record()
        *_, state = before.positions()
        legal = [state.game.action_names[action] for action in state.legal_actions()]
        giving_up = [action for action in legal if action in ("pass", "joker:leave")]
        others = [action for action in legal if action not in giving_up]
        assert [choice["action"] for choice in page.view["choices"]] == others + giving_up
        page.choose(pick)
        after = page.record()
        page.send("undo")
        assert page.record() == before
        page.choose(pick)
        assert page.record() == after


def test_other_moves_meet_the_same_dice(client):
    def first_rolls(pick):
        page = Page(client)
        while page.view["round"] < 5:
            page.choose(pick)
        tables = {}
        for state in page.record().positions():
            if not state.is_chance:
                tables.setdefault(state.round, state.table)
        return [tables[round] for round in range(1, 5)], page.record()

    (tables, record), (other_tables, other_record) = first_rolls(0), first_rolls(-1)
    assert tables == other_tables
    assert record != other_record


def test_the_newest_crosses_are_those_since_the_movers_last_turn(client):
    page = Page(client, ["greedy", "human"])
    *_, state = page.record().positions()
    assert state.sheet(0)
    assert [seat["new_crosses"] for seat in page.view["seats"]] == [list(state.sheet(0)), []]
    while page.view["round"] < 4:
        page.choose()
    assert not set(page.view["seats"][0]["new_crosses"]) & set(state.sheet(0))


def test_an_illegal_or_stale_move_is_refused_and_harms_nothing(client):
    page = Page(client)
    old_version, action = page.view["version"], page.view["choices"][0]["action"]
    assert "no move to take back" in page.send("undo").json()["error"]
    page.choose()
    page.send("undo")
    assert page.send("move", action=action, version=old_version).status_code == 409
    for wrong in ("coconut", "no such action", 3, None):
        assert page.send("move", action=wrong).status_code == 400
    for body in (b"", b"[]", b"\xff", b"{" * 100, b'{"\\ud800": 1}'):
        assert client.post(f"{page.path}/move", content=body).status_code == 400
    assert page.fetch() == page.view


@pytest.mark.parametrize(
    ("layout", "judge"), [("standard", "expert-v2"), ("mine", "expert-patterns")]
)
def test_a_hint_has_a_chance_for_each_choice(client, layout, judge):
    page = Page(client, layout=layout)
    hint = page.send("hint").json()
    assert hint["judge"] == judge
    assert list(hint["chances"]) == [choice["action"] for choice in page.view["choices"]]
    assert all(0 < chance < 1 for chance in hint["chances"].values())


def test_a_request_can_name_only_what_was_offered(client, folder):
    for agent in (f"{folder / 'bots.py'}:Broken", "tournament_bots:Careless", "mcts,budget=9"):
        assert "not on offer" in ask_to_start(client, ["human", agent]).json()["error"]
    assert "not on offer" in ask_to_start(client, ["human", "expert"], "mine").json()["error"]
    refusal = ask_to_start(client, ["human", "greedy"], str(folder / "mine.toml"))
    assert "not offered" in refusal.json()["error"]
    for count in (1, 5):
        assert "2 to 4 seats" in ask_to_start(client, ["human"] * count).json()["error"]


def test_an_agent_that_fails_stops_the_game_and_loses_nothing(client):
    page = Page(client, ["human", "broken"])
    while page.view["choices"]:
        page.choose()
    assert "out of bananas" in page.view["stopped"]
    assert not page.record().finished
    page.send("undo")
    assert page.view["choices"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "jungle.invalid"},
        {"Host": "localhost.jungle.invalid"},
        {"Origin": "http://jungle.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(client, headers):
    page = Page(client)
    move = {"version": page.view["version"], "action": page.view["choices"][0]["action"]}
    assert client.post(f"{page.path}/move", json=move, headers=headers).status_code == 403
    assert client.get(page.path, headers=headers).status_code == 403
    assert page.fetch() == page.view


def test_the_page_may_load_nothing_from_elsewhere(client):
    policy = client.get(client.base_url.join("/")).headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert {word for rule in policy.split(";") for word in rule.split()[1:]} == {"'none'", "'self'"}


def test_oversized_requests_are_refused_with_or_without_a_length(client):
    limit = client.get("offer").json()["limits"]["upload"]
    assert client.post("games", content=b" " * 10_000).status_code == 413
    assert client.post("games", content=iter([b" " * 5_000] * 2)).status_code == 413
    refusal = client.post("files", content=b"\n" * (limit + 1))
    assert refusal.status_code == 413
    assert "32 MiB" in refusal.json()["error"]
    assert "50,000 games" in client.post("files", content=b"1\n" * 50_001).json()["error"]


def test_the_game_unused_for_longest_makes_way(client):
    used, unused = Page(client), Page(client)
    used.fetch()
    for _ in range(31):
        ask_to_start(client, ["human", "human"])
    assert len(client.get("offer").json()["games"]) == 32
    assert "no longer here" in unused.fetch()["error"]
    assert used.fetch() == used.view


def test_agents_alone_play_to_the_end_and_the_replay_ends_on_the_result(client):
    page = Page(client, ["greedy", "random", "greedy"], layout="patterns")
    record = page.record()
    assert record.finished
    assert record.agents == ("greedy #1", "random", "greedy #3")
    key = client.post("files", content=record.to_json()).json()["key"]
    points = client.get(f"files/{key}/1/graph").json()["points"]
    assert all(sum(point["chances"]) == pytest.approx(1, abs=1e-3) for point in points)
    winners = [stars == max(record.stars) for stars in record.stars]
    assert [chance > 0 for chance in points[-1]["chances"]] == winners
    end = client.get(f"files/{key}/1/{points[-1]['frame']}").json()
    assert end["headline"] == page.view["headline"]
    story = " ".join(event["text"] for turn in end["log"] for event in turn["events"])
    assert "crosses" in story
    assert not set(story) & set(":=")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_game_of_a_file_opens_and_a_bad_one_is_named(client, encoding):
    records = list(read_records(SAMPLE))
    lines = [*SAMPLE.read_text().splitlines(), json.dumps({"format": 1})]
    key = client.post("files?name=a.jsonl", content="\r\n".join(lines).encode(encoding)).json()[
        "key"
    ]
    *good, bad = client.get(f"files/{key}/from/1").json()["games"]
    assert [tuple(game["stars"]) for game in good] == [record.stars for record in records]
    assert bad["error"].startswith(f"a.jsonl: line {len(lines)}")
    for number, record in enumerate(records, start=1):
        end = client.get(f"files/{key}/{number}/99999").json()
        assert tuple(seat["stars"] for seat in end["seats"]) == record.stars
    assert "no game 0" in client.get(f"files/{key}/0/0").json()["error"]


def test_a_file_without_records_is_refused(client):
    assert "holds no records" in client.post("files", content=b"\n").json()["error"]
    assert "line 1: is not valid JSON" in client.post("files", content=b"hello").json()["error"]
