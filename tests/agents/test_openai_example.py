"""The agent `chat` and the example that wraps it, against a stand-in on the loopback."""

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


SAMPLE = Path(__file__).parents[1] / "data/transcripts-v2.jsonl"


def completion(text, ending=None, **parts):
    message = {"role": "assistant", "content": text, **parts}
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    return 200, {"choices": [{"message": message, "finish_reason": ending}], "usage": usage}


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


@pytest.mark.parametrize("name", ["3.10", "007", "True", "org/model:1e3"])
def test_a_model_is_asked_for_by_the_name_that_was_typed(server, name):
    jungle_agents.load(f"chat,model={name}", STATE.game).act(STATE)
    assert server.requests[0]["model"] == name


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


THOUGHT = [{"type": "thinking", "thinking": [{"type": "text", "text": "Move: color:pink"}]}]


@pytest.mark.parametrize(
    ("reply", "reason", "kept"),
    [
        (completion("Move: color:pink", "length"), "was cut off", {"finish_reason": "length"}),
        (completion("color:pink", "model_length"), "was cut off", {"content": "color:pink"}),
        (completion(None, "stop", refusal="No."), "is a refusal", {"refusal": "No."}),
        (completion("", reasoning="Hm."), "has nothing after", {"reasoning": "Hm."}),
        (completion(None, reasoning_content="Hm."), "has nothing after", {"reasoning": "Hm."}),
        (completion(THOUGHT, "stop"), "has nothing after", {"reasoning": "Move: color:pink"}),
        (completion(None, "tool_calls", tool_calls=[{}]), "calls a tool", {"tool_calls": [{}]}),
        (completion(" ", "stop"), "is empty", {"content": " "}),
    ],
)
def test_a_reply_without_an_answer_is_kept_and_gets_the_true_reason(server, reply, reason, kept):
    answer = [*THOUGHT, {"type": "text", "text": "Move: color:blue"}]
    server.replies = iter([reply, completion(answer, "stop")])
    assert act(",transcripts=talk.jsonl") == "color:blue"
    assert server.requests[1]["messages"][-1]["content"].startswith(f"Your answer {reason}")
    assert json.loads(Path("talk.jsonl").read_text())["messages"][1].items() >= kept.items()


@pytest.mark.parametrize("ending", ["error", "abort", "content_filter"])
def test_an_answer_that_the_server_ended_is_not_held_against_the_model(server, ending):
    failure = completion("Move: color:pink", ending)
    server.replies = iter([failure, completion("Move: color:blue"), failure])
    assert act(",retries=0") == "color:blue"
    assert server.requests[0] == server.requests[1]
    with pytest.raises(JungleError, match=ending) as caught:
        act(",max_retries=0")
    assert type(caught.value) is JungleError


def test_the_sample_of_format_2_is_what_is_written_today(server):
    refusal, answer = {"refusal": "No."}, {"reasoning": "Blue is safe."}
    server.replies = iter(
        [completion(None, "stop", **refusal), completion("Move: color:blue", "stop", **answer)]
    )
    act(",transcripts=talk.jsonl,strict=true")
    assert Path("talk.jsonl").read_text() == SAMPLE.read_text()


def test_results_give_the_reading_the_calls_and_the_tokens(server, tmp_path, monkeypatch):
    agents = ["llm=chat,strict=true,prompt_version=1", "greedy"]
    results = jungle_eval.tournament(agents, 2, layout="mini", concurrency=2, out="out")
    calls = len(server.requests)
    tokens = {"prompt_tokens": 100 * calls, "completion_tokens": 7 * calls}
    facts = {"reading": "strict", "model": "stand-in", "calls": calls} | tokens
    assert [agent.facts for agent in results.agents] == [facts, {}]
    assert jungle_eval.load_results("out") == results
    assert f"{calls} calls, {100 * calls:,} prompt tokens" in Path("out/results.md").read_text()
    monkeypatch.setenv("OPENAI_MODEL", "other")
    with pytest.raises(JungleError, match="the model of agent 'llm' has changed"):
        jungle_eval.tournament(agents, 2, layout="mini", out="out", resume=True)
