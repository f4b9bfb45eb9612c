"""Many games of a language model are kept going at once, and give the same results."""

import asyncio
import os
import re
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path

import pytest

from jungle_agents import TextAgent
from jungle_env import AgentError, Game, JungleError
from jungle_eval import compare, load_mistakes, load_results, mistakes, tournament
from stored_results import holds_all_of

GAME = Game(2, "mini")
PATIENCE = 60  # Only a test that fails waits this long.


def answer(messages):
    prompt = messages[0]["content"]
    moves = re.findall(r"^- (\S+) =", prompt, re.MULTILINE)
    return f"Move: {moves[len(prompt) % len(moves)]}"


def meeting(games):
    """An `ask` whose first calls return only once so many are under way."""
    barrier, calls = threading.Barrier(games, timeout=PATIENCE), count()

    def ask(messages):
        if next(calls) < games:
            barrier.wait()
        return answer(messages)

    return ask


def play(ask, opponent="random", **options):
    return tournament({"llm": TextAgent(ask, GAME), "b": opponent}, 4, layout="mini", **options)


def judged(agent, **options):
    return mistakes(agent, "random", 4, layout="mini", judge="mcts", **options)


def compared(agent, **options):
    return compare(agent, "random", layout="mini", max_games=6, **options)


def test_all_games_are_under_way_at_once_and_nothing_depends_on_it(tmp_path):
    one, many = tmp_path / "one", tmp_path / "many"
    assert play(meeting(4), concurrency=4, out=many, records=True).games == 4
    play(answer, out=one, records=True)
    for name in "results.json", "records.jsonl":
        assert (one / name).read_bytes() == (many / name).read_bytes()


@pytest.mark.parametrize("measure", [judged, compared])
def test_comparisons_and_reports_of_mistakes_overlap_too(measure):
    calls = []
    expected = measure(TextAgent(lambda sent: calls.append(sent) or answer(sent), GAME))
    assert expected.facts == {"reading": "lenient", "calls": len(calls)}
    assert measure(TextAgent(meeting(4), GAME), concurrency=4) == expected


def test_the_calls_of_an_async_ask_overlap_on_one_loop():
    barrier, calls, loops = asyncio.Barrier(4), count(), set()

    async def ask(messages):
        loops.add(asyncio.get_running_loop())
        if next(calls) < 4:
            await asyncio.wait_for(barrier.wait(), PATIENCE)
        return answer(messages)

    assert play(ask, concurrency=4) == play(answer)
    assert len(loops) == 1


class Counting:
    def reset(self, seed):
        self.moves = seed

    def act(self, state):
        self.moves += 1
        return state.legal_actions()[self.moves % len(state.legal_actions())]


def test_an_object_with_a_memory_follows_each_game_apart():
    assert play(meeting(4), Counting(), concurrency=4) == play(answer, Counting())


def test_a_stuck_game_holds_up_neither_saving_nor_a_stop_and_makes_no_more_calls(tmp_path):
    release, callers, order = threading.Event(), [], count()

    def ask(messages):
        if next(order) == 0:
            callers.append(threading.current_thread())
            release.wait(PATIENCE)
        elif release.is_set():
            callers.append(None)
        return answer(messages)

    def progress(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        play(ask, concurrency=2, out=tmp_path, progress=progress)
    assert callers[0].is_alive()
    release.set()
    callers[0].join()
    assert len(callers) == 1
    seen = []
    resumed = play(answer, out=tmp_path, resume=True, progress=lambda done, _: seen.append(done))
    assert (seen, resumed) == ([3, 4], play(answer))


def test_ctrl_c_ends_the_command_while_every_call_hangs(tmp_path):
    (tmp_path / "bot.py").write_text(
        "import os, signal, threading, jungle_agents\n"
        "both = threading.Barrier(2, lambda: os.kill(os.getpid(), signal.SIGINT))\n"
        "def ask(messages): both.wait(); threading.Event().wait()\n"
        "def make(game, seed): return jungle_agents.TextAgent(ask, game)\n"
    )
    start = "import signal; signal.signal(2, signal.default_int_handler); "
    start += "from jungle_cli.commands.tournament import main; main()"
    arguments = ["bot.py:make", "random", "--layout", "mini", "--concurrency", "2"]
    ended = subprocess.run(
        [sys.executable, "-c", start, *arguments], cwd=tmp_path, capture_output=True, timeout=300
    )
    assert ended.returncode == 130
    assert b"Traceback" not in ended.stderr


@pytest.mark.parametrize("options", [{"concurrency": 0}, {"concurrency": 2, "workers": 2}])
def test_a_bad_concurrency_is_refused(options):
    with pytest.raises(JungleError, match="concurrency"):
        play(answer, **options)


@pytest.mark.parametrize(("hard", "raised_to", "threads"), [(1000, 72, 4), (68, 68, 2)])
def test_the_limit_on_open_files_is_raised_and_then_kept(monkeypatch, hard, raised_to, threads):
    limits, callers, meet = [], set(), meeting(threads)
    monkeypatch.setattr("resource.getrlimit", lambda _: (20, hard))
    monkeypatch.setattr("resource.setrlimit", lambda _, new: limits.append(new))
    play(lambda sent: callers.add(threading.current_thread()) or meet(sent), concurrency=1000)
    assert (limits, len(callers)) == ([(raised_to, hard)], threads)


def test_more_threads_than_the_machine_starts_are_refused_before_any_call(monkeypatch):
    calls, starts, start = [], count(), threading.Thread.start

    def start_two(thread):
        if next(starts) >= 2:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_two)
    with pytest.raises(JungleError, match="only 2 of 4 threads: lower --concurrency"):
        play(calls.append, concurrency=4)
    assert not calls


def test_a_run_that_an_illegal_answer_stopped_goes_on_with_forfeits(tmp_path):
    seen = []
    options = {"out": tmp_path, "progress": lambda done, _: seen.append(done)}

    def ask(messages):
        return answer(messages) if seen[-1] < 2 else "No idea."

    with pytest.raises(AgentError, match="played illegally"):
        play(ask, **options)
    assert play(ask, resume=True, on_illegal="forfeit", **options).forfeits == 2
    assert seen == [0, 1, 2, 2, 3, 4]
    with pytest.raises(JungleError, match="changed from 'forfeit' to 'raise'"):
        play(ask, resume=True, **options)


def test_another_reading_is_not_resumed(tmp_path):
    play(answer, out=tmp_path)
    agents = {"llm": TextAgent(answer, GAME, strict=True), "b": "random"}
    with pytest.raises(JungleError, match="reading of agent 'llm' has changed from 'lenient'"):
        tournament(agents, 4, layout="mini", out=tmp_path, resume=True)


def test_an_option_that_looks_like_records_is_still_an_option(tmp_path):
    (tmp_path / "bot.py").write_text(
        "import jungle_agents\n"
        "def make(game, seed, transcripts):\n"
        "    return jungle_agents.TextAgent(lambda _: '', game, 0, transcripts)\n"
    )
    agent = f"{tmp_path}/bot.py:make,transcripts={tmp_path}{os.sep}logs{os.sep}talk.jsonl"
    report = judged(agent, on_illegal="forfeit", out=tmp_path / "out")
    assert (report.forfeits, report.facts["calls"]) == (4, 4)
    assert load_mistakes(tmp_path / "out") == report


def test_the_stored_facts_are_opened_and_written_back():
    sample = Path(__file__).parents[1] / "data/results-facts-v3.json"
    results = load_results(sample)
    assert results.agents[0].facts["reading"] == "strict"
    assert holds_all_of(results, sample)
