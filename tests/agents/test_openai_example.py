"""The example for OpenAI-protocol servers, against a stand-in on the loopback."""

import json
import os
import re
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import jungle_agents
import jungle_eval
from jungle_env import JungleError
from positions import BANANA, ELEPHANT, JOKER, Position

openai = pytest.importorskip("openai")

EXAMPLE = f"{Path(__file__).parents[2] / 'examples/openai_chat.py'}:make_agent"
KEY = "sk-made/up-0123456789abcdef"
STATE = Position([BANANA, JOKER, BANANA, ELEPHANT, JOKER]).state


def completion(text):
    return 200, {"choices": [{"message": {"role": "assistant", "content": text}}]}


class StandIn(BaseHTTPRequestHandler):
    """Gives the server's `replies`, and after them the last legal move, with the key it got."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = self.headers["Authorization"]
        self.server.requests.append({"path": self.path, "key": key, **request})
        move = re.findall(r"^- (\S+) =", request["messages"][0]["content"], re.MULTILINE)[-1]
        reply = next(self.server.replies, completion(f"Thanks for {key}.\nMove: {move}"))
        if reply == "silence":
            self.rfile.read()
            return
        self.send_response(reply[0])
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(reply[1]).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests, server.replies = [], iter(())
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.chdir(tmp_path)
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
        monkeypatch.setenv("OPENAI_MODEL", "stand-in")
        yield server
        server.shutdown()


def act(options=""):
    return STATE.game.action_names[jungle_agents.load(EXAMPLE + options, STATE.game).act(STATE)]


def test_the_request_has_the_settings_and_a_busy_server_is_asked_again(server):
    server.replies = iter([(429, {}), (503, {}), completion(None)])
    assert act(",max_tokens=7") == "color:purple"
    assert [len(request.pop("messages")) for request in server.requests] == [1, 1, 1, 3]
    expected = {"path": "/v1/chat/completions", "key": f"Bearer {KEY}", "model": "stand-in"}
    assert server.requests[0] == expected | {"max_tokens": 7}


@pytest.mark.parametrize(
    ("reply", "message"),
    [("silence", "APITimeoutError"), ((200, {"error": KEY}), "no chat completion")],
)
def test_a_server_that_gives_no_answer_is_an_error(server, reply, message):
    server.replies = iter([reply])
    with pytest.raises(JungleError, match=f"^ask raised .*{message}") as caught:
        act(f",max_retries=0,timeout={0.1 if reply == 'silence' else 60}")
    assert KEY not in str(caught.value)


def test_without_an_address_no_client_is_made(server, monkeypatch):
    monkeypatch.setattr(openai, "OpenAI", None)
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(JungleError, match="set the environment variable OPENAI_BASE_URL"):
        act()


def test_a_tournament_stops_resumes_and_keeps_transcripts_but_never_the_key(server, tmp_path):
    agents = {"llm": f"{EXAMPLE},transcripts=talk.jsonl", "greedy": "greedy"}
    settings = {"games": 4, "layout": "mini", "out": "out", "on_illegal": "forfeit"}
    refusal = 401, {"error": {"message": f"Wrong key {KEY} ({KEY[:12]}***)"}}
    server.replies = iter([completion("Hmm."), refusal])
    with pytest.raises(JungleError, match=r"401.*Wrong key") as caught:
        jungle_eval.tournament(agents, **settings)
    texts = traceback.format_exception(caught.value)
    texts += [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]

    jungle_eval.tournament(agents, **settings, resume=True, workers=2)
    texts += [path.read_text() for path in tmp_path.rglob("*") if path.is_file()]
    assert (tmp_path / "out/results.json").exists()
    assert [text for text in texts if KEY[:12] in text] == []
    lines = [json.loads(line) for line in (tmp_path / "talk.jsonl").read_text().splitlines()]
    assert len(lines) == len(server.requests) - 1 > 4
