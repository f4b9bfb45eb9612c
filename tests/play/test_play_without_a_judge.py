"""The page on a layout that has no judge, and once one has been made."""

from dataclasses import replace
from pathlib import Path

import pytest

import jungle_eval
from jungle_env import Game, load_layout
from jungle_env.layouts.writing import to_toml
from kept_judges import keep_judge, own_cache  # noqa: F401
from play_server import serving

httpx = pytest.importorskip("httpx")


def test_hints_are_rough_and_nothing_is_a_mistake_until_a_judge_is_made(own_cache):  # noqa: F811
    Path("my.toml").write_text(to_toml(replace(load_layout("mini"), name="my", finish_round=False)))
    jungle_eval.tournament(["random", "greedy"], 2, layout="my.toml", out="out", records=True)
    with (
        serving("--layout", "my.toml") as address,
        httpx.Client(base_url=f"{address}api/", timeout=300, trust_env=False) as client,
    ):

        def start(opponent):
            seats = [{"player": "human"}, {"player": opponent}]
            return client.post("games", json={"layout": "my", "seats": seats, "seed": 1}).json()

        match = f"games/{start('greedy')['key']}"
        seen = {"version": client.get(match).json()["version"]}
        file = client.post("files", content=Path("out/records.jsonl").read_bytes()).json()["key"]

        def look():
            offered = client.get("offer").json()["layouts"][0]["agents"]["2"]
            hint = client.post(f"{match}/hint", json=seen).json()
            return hint, client.get(f"files/{file}/1/review").json(), "judge" in offered

        command = "jungle judge my.toml --players 2"
        hint, review, is_offered = look()
        assert (hint["judge"], review["costly"], is_offered) == ("mcts", [], False)
        for text in hint["warning"], review["verdict"], start("judge")["error"]:
            assert text.endswith(command)
        reasons = client.get(f"files/{file}/1/reasons/1").text
        assert "not rated" in reasons
        assert "The move cost" not in reasons

        path = keep_judge(Game(2, "my.toml"), threshold=0.021)
        hint, review, is_offered = look()
        assert (hint["warning"], is_offered) == ("", True)
        assert review["costly"]
        assert "cost 2.1 points" in review["verdict"]
        assert client.get(f"games/{start('judge')['key']}").json()["choices"]

        path.write_bytes(b"damaged")
        assert look()[0]["warning"].endswith(f"{command} --overwrite")
