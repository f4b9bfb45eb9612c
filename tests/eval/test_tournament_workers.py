"""One seed gives one result, whoever plays the chunks."""

import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import Future
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import pytest

from jungle_agents import load
from jungle_cli.commands.tournament import main
from jungle_env import AgentError, Game, JungleError
from jungle_eval import tournament
from jungle_eval.runner.entrants import enter
from jungle_eval.runner.jobs import ChunkResult, Job, WorkerPool
from jungle_eval.runner.plan import Plan, round_robin
from jungle_eval.runner.tally import Tally
from jungle_eval.runner.workers.dispatch import finished_chunks
from jungle_eval.runner.workers.packing import pack
from jungle_eval.runner.workers.ray_cluster import local_ray

TESTS = Path(__file__).parents[1]
BOTS = TESTS / "support/tournament_bots.py"
GAMES = 150
needs_ray = pytest.mark.skipif(find_spec("ray") is None, reason="needs the ray extra")


def field(bot=f"{BOTS}:Careless"):
    return [f"bot={bot}", "random", "greedy"]


@pytest.fixture(scope="module")
def alone():
    return tournament(field(), GAMES).pairs


@pytest.fixture
def mortal(tmp_path):
    (tmp_path / ".only.fuse").touch()  # A hidden file is not hashed, so it may vanish.
    yield f"{BOTS}:Mortal,fuses={tmp_path}"
    assert not (tmp_path / ".only.fuse").exists()


def assert_a_cheat_is_named(folder, **options):
    with pytest.raises(AgentError, match="'bot' played illegally") as caught:
        tournament(field(f"{BOTS}:Cheat"), 2, out=folder, **options)
    saved = (folder / "position.json").read_text()
    assert Game().state_from_json(saved).to_json() == caught.value.position


def test_two_workers_agree_with_one_even_if_one_is_killed(alone, mortal):
    assert tournament(field(mortal), GAMES, workers=2).pairs == alone


def test_a_fault_on_a_worker_keeps_its_name_and_position(tmp_path):
    assert_a_cheat_is_named(tmp_path, workers=2)


def test_a_chunk_that_kills_every_worker_stops_the_run(mortal, monkeypatch):
    monkeypatch.setattr("jungle_eval.runner.workers.local_pool.ATTEMPTS", 1)
    with pytest.raises(JungleError, match="died while playing chunk 0"):
        tournament(field(mortal), 2, workers=2)


def test_a_script_without_a_main_guard_can_send_its_own_class(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import jungle_eval\n"
        "class Last:\n"
        "    def act(self, state): return state.legal_actions()[-1]\n"
        "one, two = (jungle_eval.tournament([Last(), 'random'], 4, workers=n) for n in (1, 2))\n"
        "print(one.pairs == two.pairs)\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "True\n"


def run_on_two_workers(folder, statement):
    """The command, with a bot that runs the statement before each move.

    Workers share its standard error, so this returns only when they have ended too.
    """
    (folder / "bot.py").write_text(
        "import os, signal, sys, time\n"
        "class Bot:\n"
        "    def __init__(self, game, seed): pass\n"
        "    def act(self, state):\n"
        f"        {statement}\n"
        "        return state.legal_actions()[0]\n"
    )
    command = [sys.executable, TESTS.parent / "eval/tournament.py", f"{folder}/bot.py:Bot"]
    return subprocess.run(
        [*command, "random", "--games", "2", "--workers", "2"],
        input="for the caller",
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=300,
    )


def test_a_bot_on_a_worker_prints_to_standard_error_and_reads_nothing(tmp_path):
    done = run_on_two_workers(tmp_path, "os.write(1, b'read <%s>' % os.read(0, 99))")
    assert done.returncode == 0
    assert "read <>" in done.stderr
    assert "read <" not in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_busy_worker_ends_quietly_with_the_tournament(name, status, tmp_path):
    done = run_on_two_workers(tmp_path, f"os.killpg(os.getppid(), signal.{name}); time.sleep(400)")
    assert done.returncode == status
    assert "Traceback" not in done.stderr


def test_an_agent_that_cannot_travel_is_refused():
    agent = type("Locked", (), {"act": lambda self, state: 0, "lock": threading.Lock()})()
    with pytest.raises(JungleError, match="cannot be sent to a worker"):
        tournament([agent, "random"], 2, workers=2)


def packed(*agents):
    entrants = enter([*agents, "random"], Game())
    return pack(Job(Plan(Game(), entrants, *round_robin(2, 2), 4, 0, 5)), with_files=True)


def test_a_job_carries_no_environment_variable(monkeypatch):
    monkeypatch.setenv("SOME_KEY", "for the driver alone")
    assert b"for the driver alone" not in pickle.dumps(packed(f"{BOTS}:Careless"))


READER = """
from pathlib import Path
import jungle_agents

def make(game, seed, books):
    books = Path(__file__).parent / Path(books).expanduser()
    style = "".join(file.read_text() for file in books.glob("*.txt"))
    return jungle_agents.load(style or "random", game, seed)
"""


@pytest.mark.parametrize("typed", ["{}/books", "~/books", "books"])
@pytest.mark.parametrize(
    ("driver", "node"),
    [("greedy", None), (None, "greedy"), ("", "greedy"), ("greedy", "random"), ("greedy",) * 2],
)
def test_a_host_with_other_files_plays_with_the_drivers(typed, driver, node, tmp_path, monkeypatch):
    def host(style, bot):
        (home / "books").mkdir(parents=True)
        (home / "bot.py").write_text(bot)
        if style is not None:
            (home / "books/style.txt").write_text(style)

    home = tmp_path / "home"
    host(driver, READER)
    monkeypatch.setenv("HOME", str(home))
    job = packed(f"{home}/bot.py:make,books={typed.format(home)}")
    expected = job.play(0)
    home.rename(tmp_path / "driver")
    host(node, "an old bot")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert job.play(0) == expected
    assert isinstance(expected, ChunkResult)


def test_a_worker_with_another_version_of_an_objects_module_refuses(tmp_path):
    bot = Path(shutil.copy(BOTS, tmp_path / "bot.py"))
    job = packed(load(f"{bot}:Careless", Game()))
    bot.write_text(bot.read_text() + "# another version")
    assert f"has another version of {bot}" in str(job.play(0))


def test_only_a_few_chunks_are_under_way_however_many_there_are():
    started = []

    def start(chunk):
        started.append(chunk)
        future = Future()
        future.set_result(ChunkResult(chunk, Tally(), b""))
        return future

    finished = finished_chunks(WorkerPool(start, lambda: 4), iter(range(10**9)), in_order=True)
    assert [next(finished).chunk for _ in range(10)] == list(range(10))
    assert len(started) == 13


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"workers": 0}, "workers must be"),
        ({"workers": 10**6}, "workers must be"),
        ({"ray": 2}, "ray must be"),
        ({"resume": True}, "--resume needs a folder"),
        ({"records": True}, "--records needs a folder"),
    ],
)
def test_impossible_settings_are_refused(options, cause):
    with pytest.raises(JungleError, match=cause):
        tournament(["random", "random"], 2, **options)


def test_a_missing_ray_names_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(SystemExit):
        main(["--ray", "random", "greedy"])
    assert "install the 'ray' extra" in capsys.readouterr().err


@needs_ray
def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(JungleError, match="no Ray cluster answers"):
            tournament(["random", "random"], 2, ray=f"127.0.0.1:{unused.getsockname()[1]}")


@needs_ray
@pytest.mark.parametrize(
    "name",
    ["ray._private.ray_constants.ENABLE_RAY_CLUSTER", "ray._private.node.Node.start_api_server"],
)
def test_a_ray_that_cannot_be_kept_to_the_loopback_is_not_started(name, monkeypatch):
    start = Mock(side_effect=AssertionError("Ray was started"))
    monkeypatch.setattr("ray.init", start)
    monkeypatch.delattr(name)
    with pytest.raises(JungleError, match=f"has no {name}, so a local Ray cannot be kept"):
        tournament(["random", "random"], 2, ray=True)
    start.assert_not_called()


@needs_ray
def test_a_local_ray_agrees_with_one_worker_even_if_a_worker_is_killed(alone, mortal):
    assert tournament(field(mortal), GAMES, ray=True, workers=2).pairs == alone
    assert not sys.modules["ray"].is_initialized()


@needs_ray
class TestOnARunningRay:
    @pytest.fixture(scope="class")
    @classmethod
    def address(cls):
        with local_ray(1) as address:
            yield address

    def test_it_keeps_to_the_loopback_and_has_no_dashboard_process(self, address):
        assert address.startswith("127.0.0.1:")
        processes = sys.modules["ray"]._private.worker.global_worker.node.all_processes
        assert "raylet" in processes
        assert "dashboard" not in processes

    def test_a_fault_keeps_its_name_and_position(self, address, tmp_path):
        assert_a_cheat_is_named(tmp_path, ray=address)

    def test_weights_layout_and_bot_files_travel_with_the_tasks(
        self, address, tmp_path, monkeypatch
    ):
        home = tmp_path / "home"
        home.mkdir()
        weights = shutil.copy(TESTS / "data/weights-v1.safetensors", home)
        layout = shutil.copy(TESTS.parent / "jungle_env/layouts/standard.toml", home)
        shutil.copy(BOTS, home / "travelling_helper.py")
        (home / "bot.py").write_text("from travelling_helper import Careless")
        agents = [f"{home}/bot.py:Careless", weights]
        expected = tournament(agents, 8, layout=layout).pairs

        def pack_and_leave(job, **options):
            sent = pack(job, **options)
            shutil.rmtree(home)
            return sent

        monkeypatch.setattr("jungle_eval.runner.workers.dispatch.pack", pack_and_leave)
        assert tournament(agents, 8, layout=layout, ray=address).pairs == expected

    def test_a_family_gives_the_result_of_one_process(self, address):
        match = ["greedy", "random"], 130, 2, "standard@0:5000"
        assert tournament(*match, ray=address) == tournament(*match)

    def test_the_command_joins_it_by_address(self, address, alone, tmp_path):
        command = [sys.executable, TESTS.parent / "eval/tournament.py", *field()]
        options = ["--games", str(GAMES), "--ray", address, "--out", tmp_path]
        assert os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
        subprocess.run([*command, *options], check=True, capture_output=True)
        pairs = json.loads((tmp_path / "results.json").read_text())["pairs"]
        assert [pair["score"] for pair in pairs] == [pair.score for pair in alone]
