"""No real windows, none of the user's judges, and `--no-skips` for fully equipped machines."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from jungle_env import load_layout
from jungle_env.compiler.kernel_cache import CACHE_ROOTS

# The checkers try render_mode="human", which must open no real window.
os.environ["SDL_VIDEODRIVER"] = "dummy"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is left out")


def pytest_configure(config):
    """Give the run, with its workers and commands, an empty folder of judges and solved tables.

    Only the table of `mini` is shared with the real cache: it is slow to make, and changes nothing.
    """
    if hasattr(config, "workerinput"):
        return
    root = Path(tempfile.mkdtemp(prefix="junglefeest-judges-"))
    os.environ["JUNGLEFEEST_JUDGES"] = str(root)
    name = f"solved/{load_layout('mini').fingerprint}-v1.safetensors"
    own, shared = root / name, CACHE_ROOTS[0] / name
    own.parent.mkdir()
    if shared.is_file():
        own.symlink_to(shared)

    def clean_up():
        if own.is_file() and not shared.exists() and os.access(CACHE_ROOTS[0], os.W_OK):
            shared.parent.mkdir(exist_ok=True)
            shutil.move(own, shared)
        shutil.rmtree(root)

    config.add_cleanup(clean_up)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nerror: --no-skips was given, but tests were left out", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
