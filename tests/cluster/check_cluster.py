"""`make test-cluster`: a head and two workers, each with its own folder, home and kernel cache.

They share a disk, so a test takes the driver's files away once they are packed.
"""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from jungle_eval import tournament
from jungle_eval.runner.workers import dispatch

TESTS = Path(__file__).parents[1]
GAMES = 600
BOT = """
import os, time
from pathlib import Path
from helper import Careless

class Bot(Careless):
    def __init__(self, game, seed, books, log):
        super().__init__(game, seed + int(Path(books, "salt").read_text()))
        self.log, self.node = Path(log), os.environ.get("NODE")

    def act_batch(self, observations, masks):
        if self.node:
            assert "DRIVER_KEY" not in os.environ
            (self.log / self.node).write_text(str(os.getpid()))
            while (self.log / f"hold-{self.node}").exists() or len(list(self.log.glob("w*"))) < 2:
                time.sleep(0.1)
        return super().act_batch(observations, masks)
"""


def free_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def kill(node):
    with suppress(ProcessLookupError):
        os.killpg(node.pid, signal.SIGKILL)
    node.stdin.close()
    node.wait()


@pytest.fixture(scope="module")
def cluster():
    with ExitStack() as cleanup:
        # Ray's sockets need a shorter path than pytest's.
        top = Path(cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        shared = {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_TMPDIR": str(top),
        }
        patch = cleanup.enter_context(pytest.MonkeyPatch.context())
        for name, value in (shared | {"DRIVER_KEY": "secret"}).items():
            patch.setenv(name, value)

        def start(name, **settings):
            folders = {key: top / name / key for key in ("PWD", "HOME", "NUMBA_CACHE_DIR")}
            for folder in folders.values():
                folder.mkdir(parents=True)
            command = [sys.executable, Path(__file__).with_name("node.py"), json.dumps(settings)]
            log = top / name / "log"
            node = subprocess.Popen(
                command,
                cwd=folders["PWD"],
                env=shared | folders | {"NODE": name, "PATH": os.environ["PATH"]},
                stdin=subprocess.PIPE,
                stdout=cleanup.enter_context(log.open("w")),
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            cleanup.callback(kill, node)
            wait_until(lambda: node.poll() is not None or "node started" in log.read_text())
            assert node.poll() is None, log.read_text()
            return node

        port, client = free_port(), free_port()
        address = f"127.0.0.1:{port}"
        nodes = {
            "head": start("head", num_cpus=0, gcs_server_port=port, ray_client_server_port=client)
        }
        for name in "w1", "w2":
            nodes[name] = start(name, num_cpus=1, gcs_address=address)
        yield SimpleNamespace(
            top=top, nodes=nodes, address=address, client=f"ray://127.0.0.1:{client}"
        )


@pytest.fixture
def play(tmp_path, monkeypatch):
    """Checks a run on the cluster against one process. `meanwhile` runs while it is under way."""
    project, log = tmp_path / "project", tmp_path / "log"
    (project / "books").mkdir(parents=True)
    (project / "books/salt").write_text("7")
    (project / "bot.py").write_text(BOT)
    shutil.copy(TESTS / "support/tournament_bots.py", project / "helper.py")
    shutil.copy(TESTS.parent / "jungle_env/layouts/standard.toml", project / "sheet.toml")
    monkeypatch.chdir(project)
    agents = [f"bot=bot.py:Bot,books=books,log={log}", "random"]
    settings = {"layout": "sheet.toml", "records": True}

    def pack_and_leave(job, pack=dispatch.pack, **options):
        sent = pack(job, **options)
        shutil.rmtree(project / "books")
        (project / "bot.py").unlink()
        (project / "sheet.toml").unlink()
        (project / "helper.py").write_text("an old version")
        return sent

    monkeypatch.setattr(dispatch, "pack", pack_and_leave)

    def play(address, victim=None, end=None):
        def progress(played, total):
            log.mkdir(exist_ok=True)
            if victim and not played:
                (log / f"hold-{victim}").touch()
                killing.append(threads.submit(end_in_mid_chunk))

        def end_in_mid_chunk():
            try:
                wait_until(lambda: (log / victim).exists() and (log / victim).read_text())
                end(int((log / victim).read_text()))
            finally:
                (log / f"hold-{victim}").unlink()

        alone, killing = tournament(agents, GAMES, **settings, out=tmp_path / "alone"), []
        with ThreadPoolExecutor(1) as threads:
            shared = tournament(
                agents, GAMES, **settings, out=tmp_path / "shared", ray=address, progress=progress
            )
        assert [one.result() for one in killing] == [None] * bool(victim)
        assert shared == alone
        records = [(tmp_path / name / "records.jsonl").read_bytes() for name in ("alone", "shared")]
        assert records[0] == records[1]
        assert sorted(file.name for file in log.iterdir()) == ["w1", "w2"]

    return play


def test_the_nodes_listen_on_the_loopback_alone(cluster):
    import_module("ray")  # It brings its own psutil.
    psutil = import_module("psutil")
    hosts = set()
    for node in cluster.nodes.values():
        for process in psutil.Process(node.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                hosts |= {
                    one.laddr.ip for one in process.net_connections() if one.status == "LISTEN"
                }
    assert hosts
    assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


@pytest.mark.parametrize("way", ["address", "client"])
def test_two_workers_give_the_results_of_one_process(cluster, play, way):
    play(getattr(cluster, way))
    for name in "w1", "w2":
        assert any((cluster.top / name / "NUMBA_CACHE_DIR").iterdir())


@pytest.mark.parametrize("way", ["address", "client"])
@pytest.mark.parametrize("token", ["", "wrong"])
def test_the_command_says_that_the_cluster_wants_its_token(cluster, way, token, tmp_path):
    command = [sys.executable, TESTS.parent / "eval/tournament.py", "random", "random"]
    done = subprocess.run(
        [*command, "--games", "2", "--ray", getattr(cluster, way)],
        env=os.environ | {"RAY_AUTH_TOKEN": token, "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 2
    assert "token" in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_a_worker_that_is_killed_in_mid_run_changes_nothing(cluster, play):
    play(cluster.address, "w1", lambda worker: os.kill(worker, signal.SIGKILL))


def test_a_node_that_is_lost_in_mid_run_changes_nothing(cluster, play):
    """This comes last, because the node stays dead."""

    def end(worker):
        os.kill(worker, signal.SIGKILL)
        kill(cluster.nodes["w2"])

    play(cluster.address, "w2", end)
