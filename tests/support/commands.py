"""Calling a command that must refuse, and seeing that it has changed no file."""

from pathlib import Path

import pytest


def refused(main, capsys, *arguments, status=2):
    """Call a command's `main`, check its exit status, and return what it printed."""
    capsys.readouterr()
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    assert stop.value.code == status
    return capsys.readouterr()


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
