"""Running `jungle play` and a browser for a test."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

COMMAND = [sys.executable, "-c", "from jungle_cli.commands.play import main; main()"]
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def serving(*arguments):
    """Yield the address that the command prints."""
    with running(*arguments) as (_, address):
        yield address


@contextmanager
def running(*arguments, before=""):
    """Yield the process and its address. It runs the code `before` first."""
    pytest.importorskip("uvicorn", reason="needs the play extra")
    command = [*COMMAND[:-1], before + COMMAND[-1], *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server, server.stdout.readline().split()[-1]
        finally:
            server.kill()


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    if CHROMIUM is None:
        pytest.skip("the browser tests need chromium on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE_FLAGS)
        yield browser
        browser.close()
