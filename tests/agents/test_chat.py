"""The agent `chat`, against stand-ins on the loopback."""

import json
import os
import re
import socket
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import repeat
from pathlib import Path

import cloudpickle
import pytest

import jungle_agents
import jungle_eval
from jungle_env import AgentError, IllegalActionError, JungleError
from positions import BANANA, ELEPHANT, JOKER, Position

KEY = "sk-made/up-0123456789abcdef"
STATE = Position([BANANA, JOKER, BANANA, ELEPHANT, JOKER]).state
PATIENCE = 60  # Only a test that fails waits this long.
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
        self.server.headers.append(str(self.headers))
        move = re.findall(r"^- (\S+) =", request["messages"][0]["content"], re.MULTILINE)[-1]
        reply = next(self.server.replies, None)
        reply = reply() if callable(reply) else reply
        if reply == "silence":
            self.rfile.read()
        if isinstance(reply, str):
            return
        status, body, *headers = reply or completion(f"Thanks for {key}.\nMove: {move}")
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests, server.headers, server.replies = [], [], iter(())
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


class Clock:
    """Runs as the real one does, and jumps over every pause."""

    def __init__(self):
        self.pauses = []

    def sleep(self, seconds):
        self.pauses.append(seconds)

    def monotonic(self):
        return time.monotonic() + sum(self.pauses)


@pytest.fixture
def clock(monkeypatch):
    jungle_agents.text.server.server_at.cache_clear()  # A port may be given out again.
    monkeypatch.setattr("jungle_agents.text.server.time", clock := Clock())
    return clock


@pytest.fixture
def server(monkeypatch, tmp_path, clock):
    with serving() as server:
        monkeypatch.chdir(tmp_path)
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("OPENAI_BASE_URL", server.address)
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
        monkeypatch.setenv("OPENAI_MODEL", "stand-in")
        yield server


@pytest.fixture
def other():
    with serving() as server:
        yield server


def act(options=""):
    return STATE.game.action_names[jungle_agents.load(f"chat{options}", STATE.game).act(STATE)]


def failure(options=""):
    """All that is shown of the error which stops the run."""
    with pytest.raises(JungleError) as caught:
        act(options)
    assert type(caught.value) is JungleError
    return "".join(traceback.format_exception(caught.value))


def test_the_request_has_the_settings_and_a_busy_server_is_asked_again(server):
    server.replies = iter([(429, {}), (503, {}), completion(None)])
    assert act(",max_tokens=7,seed=0") == "color:purple"
    assert [len(request.pop("messages")) for request in server.requests] == [1, 1, 1, 3]
    expected = {"path": "/v1/chat/completions", "key": f"Bearer {KEY}", "model": "stand-in"}
    assert server.requests[0] == expected | {"max_tokens": 7, "seed": 0}


@pytest.mark.parametrize(
    "trouble", [(429, {}), (429, {}, ("Retry-After", "1")), (502, b"<html>"), (200, {}), "hang up"]
)
def test_trouble_that_passes_within_three_minutes_is_outlasted(server, clock, trouble, caplog):
    act()
    server.replies = repeat(lambda: trouble if sum(clock.pauses) < 180 else None)
    assert act() == "color:purple"
    assert caplog.messages[0].startswith(server.address)
    assert len(caplog.messages) <= 4


@pytest.mark.parametrize(
    ("reply", "options", "tries", "message"),
    [
        ((429, {}), "", 11, "status 429.*tried 11 times.*lower --concurrency"),
        ((500, b"\xff"), ",max_retries=2", 3, "status 500.*raise max_retries"),
        ((429, {}, ("Retry-After", "7200")), "", 1, "come back in 120 minutes"),
        ((429, {"error": {"code": "insufficient_quota"}}), "", 1, "check the account's credit"),
        ((401, {"error": "Wrong key"}), ",max_retries=5", 1, "Wrong key.*check the key"),
        ((500, completion("Move: color:blue")[1]), ",max_retries=0", 1, "status 500"),
        ((404, {"error": "No such model"}), "", 1, "No such model.*check the model's name"),
        ((400, {"error": "Unsupported parameter: 'max_tokens'"}), "", 1, "check the agent's opt"),
        ((200, b"<html>Welcome"), "", 4, "no chat completion: <html>Welcome.*the address"),
    ],
)
def test_a_run_that_ends_says_what_to_change(server, reply, options, tries, message):
    server.replies = repeat(reply)
    assert re.search(message, failure(options))
    assert len(server.requests) == tries


def test_failures_of_all_kinds_share_one_count(server):
    server.replies = iter([(503, {}), (200, {}), "hang up"] * 2)
    failure(",max_retries=3")
    assert len(server.requests) == 4


def test_the_pause_that_a_server_asks_for_is_kept(server, clock):
    server.replies = iter([(429, {}, ("Retry-After", "300"))])
    act()
    assert 300 <= clock.pauses[0] <= 375


def test_a_rate_limit_is_no_failure_while_other_games_are_served(server, clock):
    server.replies = iter([(429, {}), None] * 20)
    clock.sleep = lambda _: act()
    assert act(",max_retries=1") == "color:purple"
    assert len(server.requests) == 41


def test_a_silent_server_times_out(server):
    server.replies = repeat("silence")
    assert "gave no reply for 0.05 s (tried 4 times); raise timeout" in failure(",timeout=0.05")


def test_time_in_a_moving_queue_is_no_timeout(server, clock):
    queued, free, served = threading.Barrier(4, timeout=PATIENCE), threading.Semaphore(), []
    clock.monotonic = lambda: 0.006 * len(served)

    def serve_in_turn():
        queued.wait()
        free.acquire(timeout=PATIENCE)
        served.append(None)
        time.sleep(0.03)  # The others look at the clock meanwhile.

    def play(_):
        try:
            return act(",timeout=0.01,max_retries=0")
        finally:
            free.release()

    act()
    server.replies = repeat(serve_in_turn)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(play, range(4))) == ["color:purple"] * 4


def test_a_wrong_address_soon_fails_with_its_cause(server, clock):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "refused" in failure(f",base_url=http://127.0.0.1:{closed.getsockname()[1]}")
    assert sum(clock.pauses) < 5
    assert "SSL" in failure(f",base_url={server.address.replace('http', 'https')},max_retries=0")
    assert "must begin with http://" in failure(f",base_url={server.address[7:]}")


@pytest.mark.parametrize("key", [KEY, "e", "1", "sk-1234", "sk-no-key-required", 'p@ss"W0rd\\x,1'])
def test_an_error_is_readable_and_hides_the_key_whatever_it_is(server, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    server.replies = iter([(401, {"error": f"Bad key {key}. One is required."})])
    assert "status 401: {'error': 'Bad key [key]. One is required.'}; check the key" in failure()


def test_each_server_gets_only_the_key_that_was_named_for_it(server, other, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "other-0123456789")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}")
    agents = {"a": "chat", "b": f"chat,base_url={other.address},api_key_env=OTHER_KEY"}
    jungle_eval.tournament(agents, 2, layout="mini", concurrency=2)
    act(f",base_url={server.address}/")
    assert {request["key"] for request in server.requests} == {f"Bearer {KEY}"}
    assert {request["key"] for request in other.requests} == {"Bearer other-0123456789"}
    act(f",base_url={other.address}")
    server.replies = iter([(307, {}, ("Location", f"{other.address}/chat/completions"))])
    act()
    assert [request["key"] for request in other.requests[-2:]] == ["Bearer unused", None]
    assert KEY not in "".join(other.headers)


def test_an_agent_that_holds_a_key_cannot_be_sent_to_a_worker(server):
    with pytest.raises(TypeError, match="pickle"):
        cloudpickle.dumps(jungle_agents.load("chat", STATE.game))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (",api_key={key}", "unknown option 'api_key'"),
        (",base_url={address},api_key_env={key}", "give the variable's name"),
        (",base_url={address}?key={key}", "must be given in the environment variable"),
        (",api_key_env=OPENAI_API_KEY", "needs base_url"),
        (",base_url={address},api_key_env=PASTED", "holds a line break"),
    ],
)
def test_a_key_in_the_wrong_place_is_refused_and_not_shown(server, monkeypatch, options, message):
    monkeypatch.setenv("PASTED", f"{KEY}\n{KEY}")
    shown = failure(options.format(key=KEY, address=server.address))
    assert message in shown and KEY not in shown and not server.requests


def test_a_password_in_the_address_is_not_shown(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.address.replace("//", "//me:s3cret@") + "?v=1")
    server.replies = iter([(404, {})])
    assert f": {server.address} answered with status 404" in failure()
    assert server.requests[0]["path"] == "/v1/chat/completions?v=1"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_extra_fields_are_sent_as_they_are_written(server, encoding):
    fields = {"topK": 5, "chat_template_kwargs": {"enable_thinking": False, "Stop": "é"}}
    Path("extra.json").write_text(json.dumps(fields, ensure_ascii=False), encoding)
    act(",extra_body=extra.json")
    assert server.requests[0].items() >= fields.items()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "expected a JSON object"),
        ('{"top_k": 5,}', "is not valid JSON"),
        ('{"top_k": NaN}', "not finite"),
        ('{"stream": true}', "leave out 'stream'"),
        ('{"messages": []}', "leave out 'messages'"),
        ('{"temperature": 1}', "leave out 'temperature'"),
    ],
)
def test_bad_extra_fields_are_refused_before_any_call(server, text, message):
    Path("extra.json").write_text(text)
    assert re.search(f"extra.json: .*{message}", failure(",temperature=0,extra_body=extra.json"))
    assert not server.requests


@pytest.mark.parametrize("label", ["", "llm="])
def test_a_run_resumes_with_other_options_only_if_they_change_no_answer(server, label):
    def play(options, out="out"):
        agents = [f"{label}chat,extra_body=extra.json{options}", "random"]
        return jungle_eval.tournament(agents, 2, layout="mini", out=out, records=True, resume=True)

    Path("extra.json").write_text('{"top_k": 5}')
    expected, calls = play(",timeout=50", "whole"), len(server.requests)
    server.replies = iter([None] * (calls - 1) + [(401, {})])
    with pytest.raises(AgentError):
        play(",timeout=50")
    with pytest.raises(JungleError, match="has changed"):
        play(",timeout=50,seed=1")
    Path("extra.json").write_text('{"top_k": 6}')
    with pytest.raises(JungleError, match=r"'extra_body' .* has changed"):
        play(",timeout=50")
    Path("extra.json").write_text('{"top_k": 5}')
    server.requests.clear()
    assert play(",max_retries=20,transcripts=talk.jsonl,timeout=900") == expected
    assert 0 < len(Path("talk.jsonl").read_text().splitlines()) == len(server.requests) < calls
    assert Path("out/records.jsonl").read_text() == Path("whole/records.jsonl").read_text()


def test_a_report_resumed_with_another_timeout_names_the_same_agent_and_opponent(server):
    def judge(agent):
        settings = {"layout": "mini", "judge": "mcts", "out": "out", "overwrite": True}
        return jungle_eval.mistakes(agent, "random", 2, resume=True, **settings)

    first, resumed = judge("chat,timeout=50"), judge("chat,timeout=900")
    assert (resumed.agent, resumed.others) == (first.agent, ("random",))


@pytest.mark.parametrize("name", ["3.10", "007", "True", "org/model:1e3"])
def test_a_model_is_asked_for_by_the_name_that_was_typed(server, name):
    jungle_agents.load(f"chat,model={name}", STATE.game).act(STATE)
    assert server.requests[0]["model"] == name


def test_there_is_no_default_address(server, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(JungleError, match="set the environment variable OPENAI_BASE_URL"):
        act()


def test_a_tournament_stops_resumes_and_keeps_transcripts_but_never_the_key(server, tmp_path):
    agents = {"llm": "chat,transcripts=talk.jsonl", "greedy": "greedy"}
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


CUT_OFF = "Could not finish the message because max_tokens or model output limit was reached."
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
        ((400, {"error": {"message": CUT_OFF}}), "was cut off", {"finish_reason": "length"}),
        ((400, {"error": {"code": "tool_use_failed"}}), "calls a tool", {"content": ""}),
        ((400, {"error": {"code": "output_parse_failed"}}), "is in a form", {"content": ""}),
        ((500, {"error": "error parsing tool call: raw='{'"}), "calls a tool", {"content": ""}),
        (completion(None, "function_call_filter: MALFORMED_FUNCTION_CALL"), "calls a tool", {}),
        (completion("Hm \ud83d"), "names no move", {"content": "Hm \ud83d"}),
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
    ended = completion("Move: color:pink", ending)
    server.replies = iter([ended, completion("Move: color:blue"), ended])
    assert act(",retries=0") == "color:blue"
    assert server.requests[0] == server.requests[1]
    assert ending in failure(",max_retries=0")


def test_the_models_own_fault_can_be_a_forfeit_though_it_comes_as_an_error(server):
    server.replies = repeat((400, {"error": {"message": CUT_OFF}}))
    with pytest.raises(IllegalActionError, match="3 tries: the last answer was cut off"):
        act()


def test_thinking_is_counted_once_and_a_call_without_tokens_hides_no_others(server):
    usages = [
        {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 311},
        {"prompt_tokens": 10, "completion_tokens": 301, "total_tokens": 311},
        {"prompt_tokens": 10, "total_tokens": 310},
        None,
    ]
    server.replies = iter([(200, completion("")[1] | {"usage": usage}) for usage in usages])
    results = jungle_eval.tournament(["chat,retries=4", "random"], 2, layout="mini")
    rest = len(server.requests) - 4
    tokens = {"prompt_tokens": 30 + 100 * rest, "completion_tokens": 902 + 7 * rest}
    assert results.agents[0].facts.items() >= (tokens | {"calls_without_tokens": 1}).items()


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
