"""How a command ends on Ctrl-C, a full disk or exhausted memory.

Each long call here would take hours, so a test that ends at all shows that it was cut short.
"""

import subprocess
import sys

import pytest

PRELUDE = """
import os, signal, sys, threading
from jungle_cli.errors import plain_errors

signal.signal(signal.SIGINT, signal.default_int_handler)

def press_ctrl_c_soon():
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
"""
LONG_SEARCH = """
import gymnasium, jungle_env, jungle_eval

ID, SLOW = "Junglefeest-v0", "mcts,budget=100000"
gymnasium.make_vec(ID, 2, opponents="mcts").reset()  # Compile before Ctrl-C is pressed.

def choices():
    return jungle_eval.score("mcts,budget=128", games=2).score

before = choices()
press_ctrl_c_soon()
try:
    LONG
except KeyboardInterrupt:
    print("stopped, and plays as before:", choices() == before)
"""


def run(program, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    command = [sys.executable, "-c", PRELUDE + program]
    return subprocess.run(command, text=True, timeout=300, **options)


def ending(body, **options):
    finished = run(f"with plain_errors():\n    {body}", **options)
    return finished.returncode, finished.stderr


@pytest.mark.parametrize(
    "search",
    [
        "jungle_eval.score(SLOW, games=4000)",
        "gymnasium.make_vec(ID, 4000, opponents=SLOW, threads=2).reset()",
    ],
)
def test_ctrl_c_stops_a_long_search_and_leaves_the_agent_sound(search):
    assert run(LONG_SEARCH.replace("LONG", search)).stdout == "stopped, and plays as before: True\n"


def test_ctrl_c_ends_a_command_with_one_line():
    assert ending("signal.raise_signal(signal.SIGINT)") == (130, "interrupted\n")


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ("bytearray(2**60)", "out of memory\n"),
        ("import numpy; numpy.empty(2**56)", "out of memory: Unable to allocate"),
        ("os.write(os.open('/dev/full', os.O_WRONLY), b'x')", "[Errno 28] No space left"),
    ],
)
def test_an_exhausted_resource_gives_one_line(body, start):
    status, message = ending(body)
    assert (status, message.count("\n")) == (2, 1)
    assert message.startswith(f"error: {start}")


def test_output_to_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        status, message = ending("print('a result')", stdout=full)
    assert status not in (0, 1)
    assert "No space left" in message


def test_a_bug_keeps_its_traceback():
    status, message = ending("1 / 0")
    assert status != 0 and "Traceback" in message
