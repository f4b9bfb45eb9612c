"""However a tournament is stopped, resuming it gives the same files."""

import errno
import gzip
import json
import shlex
import shutil
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from jungle_agents.bots import GreedyBot, RandomBot
from jungle_cli.commands.tournament import main
from jungle_env import JungleError, read_records
from jungle_eval import load_results, tournament
from tournament_bots import Careless
from unfinished_runs import RUNS

TESTS = Path(__file__).parents[1]
BOTS = TESTS / "support/tournament_bots.py"
SETTINGS = {"agents": [f"bot={BOTS}:Careless", "random"], "games": 130, "max_rounds": 6}


def files(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def outputs(folder):
    return {name: data for name, data in files(folder).items() if "progress" not in name}


def stop_midway(**options):
    def interrupt(played, total):
        if played:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        tournament(**options, progress=interrupt)
    assert "--resume" in stop.value.__notes__[0]


@pytest.fixture
def later_release(monkeypatch):
    """Resuming then replays a saved chunk, and compares the statistics."""
    monkeypatch.setattr("jungle_eval.runner.storage.identity.version", lambda _: "99.0")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    tournament(**SETTINGS, records=True, out=folder)
    return files(folder)


def test_records_replay_to_the_results(tmp_path):
    results = tournament(["greedy", "random"], 66, players=3, records=True, out=tmp_path)
    records, shares = list(read_records(tmp_path / "records.jsonl")), Counter()
    for record in records:
        stars = json.loads(record.to_json())["stars"]
        for agent, count in zip(record.agents, stars, strict=True):
            shares[agent] += (count == max(stars)) / stars.count(max(stars))
    assert len(records) == results.games
    assert shares["greedy"] / len(records) == pytest.approx(results.agent("greedy").score)


def test_after_ctrl_c_other_workers_play_only_the_rest(finished, tmp_path):
    stop_midway(**SETTINGS, records=True, out=tmp_path)
    seen = []
    options = {"resume": True, "workers": 2, "progress": lambda played, _: seen.append(played)}
    tournament(**SETTINGS, records=True, out=tmp_path, **options)
    assert (seen[0], len(seen), seen[-1]) == (64, 3, 130)
    assert files(tmp_path) == finished


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
@pytest.mark.parametrize("fault", ["kill", "full disk"])
def test_a_killed_process_or_a_full_disk_loses_nothing(fault, finished, tmp_path):
    room = len(finished["records.jsonl"]) * 2 // 3
    cause = {
        "kill": "os.kill(os.getpid(), 9)",
        "full disk": f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))",
    }[fault]
    script = (
        f"import os, resource, jungle_eval; jungle_eval.tournament(**{SETTINGS!r}, records=True, "
        f"out={str(tmp_path)!r}, progress=lambda played, _: played and {cause})"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == -signal.SIGKILL if fault == "kill" else "--resume" in done.stderr
    assert (tmp_path / "progress/0.chunk").exists()
    tournament(**SETTINGS, records=True, out=tmp_path, resume=True)
    assert files(tmp_path) == finished


@pytest.mark.parametrize("name", ["records.jsonl", "records.jsonl.gz"])
def test_records_are_joined_at_a_stop_and_at_the_end_and_are_kept_once(name, finished, tmp_path):
    options = SETTINGS | {"records": True, "gzip": name.endswith(".gz"), "out": tmp_path}
    stop_midway(**options)
    assert len(list(read_records(tmp_path / name))) == 64
    tournament(**options, resume=True)
    whole = files(tmp_path)
    unpack = gzip.decompress if options["gzip"] else bytes
    assert unpack(whole[name]) == finished["records.jsonl"]
    assert whole["progress/0.chunk"].count(b"\n") == 1
    (tmp_path / name).unlink()
    tournament(**options, resume=True)
    assert files(tmp_path) == whole


@pytest.mark.parametrize("left", [b"", b"\0" * 99, b'{"games":64,"trunc'])
def test_a_chunk_that_a_power_cut_has_damaged_is_played_again(left, tmp_path):
    stop_midway(**SETTINGS, out=tmp_path)
    (tmp_path / "progress/0.chunk").write_bytes(left)
    assert tournament(**SETTINGS, out=tmp_path, resume=True) == tournament(**SETTINGS)


def test_a_finished_tournament_keeps_edited_files_and_adds_missing_ones(tmp_path):
    options = SETTINGS | {"records": True, "out": tmp_path}
    tournament(**options)
    for name in "results.md", "records.jsonl":
        (tmp_path / name).write_text("mine")
    before = files(tmp_path)
    (tmp_path / "results.tex").unlink()
    tournament(**options, resume=True)
    assert files(tmp_path) == before
    shutil.copy(TESTS / "data/results-v1.json", tmp_path / "results.json")
    with pytest.raises(JungleError, match="differs from the results of the saved games"):
        tournament(**options, resume=True)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "--seed has changed from 0 to 1"),
        ({"games": 132}, "--games has changed from 130 to 132"),
        ({"players": 3}, "--players has changed"),
        ({"records": True}, "--records has changed"),
        ({"layout": TESTS / "data/layout-v1.toml"}, "--layout has changed"),
        ({"agents": ["bot=greedy", "random"]}, "agent 'bot' has changed"),
        ({"agents": ["greedy", "random"]}, "the list of agents has changed"),
        ({"resume": False}, "add --resume"),
    ],
)
def test_another_command_is_refused_and_nothing_is_lost(change, cause, tmp_path):
    stop_midway(**SETTINGS, out=tmp_path)
    before = files(tmp_path)
    with pytest.raises(JungleError, match=cause):
        tournament(**{**SETTINGS, "resume": True, **change}, out=tmp_path)
    assert files(tmp_path) == before


def test_a_bot_edited_midway_stops_the_run_which_resumes_once_the_edit_is_undone(tmp_path):
    bot = Path(shutil.copy(BOTS, tmp_path / "bot.py"))
    options = SETTINGS | {"agents": [f"bot={bot}:Careless", "random"], "out": tmp_path / "out"}
    edited = BOTS.read_text().replace("1 + noise", "9 - noise")
    with pytest.raises(JungleError, match=r"bot\.py has changed"):
        tournament(**options, progress=lambda played, _: played and bot.write_text(edited))
    with pytest.raises(JungleError, match="the file of agent 'bot' has changed"):
        tournament(**options, resume=True)
    shutil.copy(BOTS, bot)
    assert tournament(**options, resume=True).pairs == tournament(**SETTINGS).pairs


def test_an_agent_from_python_is_recognised_by_its_play(tmp_path):
    stop_midway(agents={"a": Careless, "b": "random"}, games=130, out=tmp_path)
    with pytest.raises(JungleError, match="'a' no longer plays as it did"):
        tournament({"a": GreedyBot, "b": "random"}, 130, out=tmp_path, resume=True)
    assert tournament({"a": Careless, "b": "random"}, 130, out=tmp_path, resume=True).games == 130


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX locks")
def test_a_folder_serves_one_run_at_a_time(tmp_path):
    def intrude(played, total):
        with pytest.raises(JungleError, match="another tournament is running"):
            tournament(**SETTINGS, out=tmp_path, resume=True)

    assert tournament(**SETTINGS, out=tmp_path, progress=intrude).games == 130


@pytest.mark.parametrize(
    "name", ["records.jsonl", "results.html", "progress/settings.json", "progress/0.chunk"]
)
def test_a_new_tournament_replaces_no_file(name, tmp_path):
    (tmp_path / "progress").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(JungleError, match=name.replace("0.chunk", "settings.json")):
        tournament(**SETTINGS, records=True, out=tmp_path, resume=True)
    assert files(tmp_path) == {name: b"mine"}


def test_gzip_needs_records(tmp_path):
    with pytest.raises(JungleError, match="give --records too"):
        tournament(["greedy", "random"], out=tmp_path, gzip=True)


def test_a_lock_that_a_full_disk_prevents_is_named(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("filelock.FileLock.acquire", full)
    with pytest.raises(OSError, match=r"No space left.*\.lock"):
        tournament(**SETTINGS, out=tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("progress/settings.json", '{"format":4}', "needs a newer"),
        ("progress.jsonl", "[\n{}\n", "damaged"),
    ],
)
def test_unreadable_progress_is_refused(name, text, cause, tmp_path):
    (tmp_path / "progress").mkdir()
    (tmp_path / name).write_text(text)
    with pytest.raises(JungleError, match=cause):
        tournament(**SETTINGS, out=tmp_path, resume=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_stored_sample_is_resumed(encoding, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample = (TESTS / "data/progress-v1.jsonl").read_text()
    header = json.loads(sample.splitlines()[0])
    arguments = shlex.split(header["command"])[1:]
    main(arguments)
    expected = load_results(Path("out").rename("expected"))
    Path("out").mkdir()
    Path("out/progress.jsonl").write_text(sample, encoding, newline="\r\n")
    main([*arguments, "--resume"])
    assert load_results("out") == replace(expected, command=header["command"])


@pytest.mark.parametrize(
    ("sample", "saved", "games_to_ask"),
    [
        ("progress-v2-unfinished/torn", 64, 0),
        ("progress-v2-unfinished/gzip", 66, 0),
        ("progress-v2-unfinished/model", 9, 1),
        ("progress-v2-unfinished/mistakes", 3, 1),
        ("progress-v3/gzip", 66, 0),
        ("progress-v3/model", 9, 1),
    ],
)
def test_an_unfinished_run_of_any_release_goes_on_to_the_same_files(
    sample, saved, games_to_ask, later_release, tmp_path, monkeypatch
):
    monkeypatch.setenv("CALLS", str(tmp_path))
    out, seen = shutil.copytree(TESTS / "data" / sample, tmp_path / "out"), []
    run, calls = RUNS[Path(sample).name], tmp_path / "seeds"
    calls.touch()
    resumed = run(out=out, resume=True, progress=lambda done, _: seen.append(done))
    assert (seen[0], len(set(calls.read_text().split()))) == (saved, games_to_ask)
    assert resumed == run(out=tmp_path / "whole")
    found, whole = (
        {
            name: gzip.decompress(data) if name.endswith(".gz") else data
            for name, data in one.items()
        }
        for one in (outputs(out), outputs(tmp_path / "whole"))
    )
    assert found == whole


def test_the_saved_gaps_of_release_1_equal_those_of_a_replay(later_release, tmp_path):
    out = shutil.copytree(TESTS / "data/progress-v2-unfinished/protocol", tmp_path / "out")

    def stop(done, total):
        assert done == 3768
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        RUNS["protocol"](out=out, resume=True, progress=stop)


def test_a_later_release_resumes_unless_it_plays_differently(tmp_path, monkeypatch):
    settings = {"agents": ["greedy", "random"], "games": 130}
    stop_midway(**settings, out=tmp_path)
    monkeypatch.setattr("jungle_eval.runner.storage.identity.version", lambda _: "99.0")
    with monkeypatch.context() as changed:
        changed.setattr(GreedyBot, "act_on_states", RandomBot.act_on_states)
        with pytest.raises(JungleError, match=r"now 99.0\) no longer plays as it did"):
            tournament(**settings, out=tmp_path, resume=True)
    assert tournament(**settings, out=tmp_path, resume=True).pairs == tournament(**settings).pairs
