"""No real windows, and `--no-skips` for machines that should have all that the tests need."""

import os

import pytest

# The checkers try render_mode="human", which must open no real window.
os.environ["SDL_VIDEODRIVER"] = "dummy"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is left out")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nerror: --no-skips was given, but tests were left out", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
