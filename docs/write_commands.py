"""Write the page of commands from their --help: python docs/write_commands.py"""

import io
import os
import re
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

from jungle_cli.main import SUBCOMMANDS

PAGE = Path(__file__).parent / "reference" / "commands.md"
HEAD = """<!-- Written by docs/write_commands.py. Edit the commands' docstrings, and run it. -->
# Commands

These are the texts of `--help`, with each default in brackets.
"""
# An entry of a box starts at its edge, and goes on in the indented lines below.
_ENTRY = re.compile(r"^│ (\S.*?)(?:  +|│\n│ +)(.*│\n(?:│  .*\n)*)", re.MULTILINE)


def page() -> str:
    parts, explained = [HEAD], dict[str, str]()
    for name in SUBCOMMANDS:
        parts += _sections([name], explained)
    return "\n".join(parts)


def _help(name: str, *words: str) -> str:
    # So wide that no line is broken within a word.
    settings = patch.dict(os.environ, COLUMNS="2000")
    output = io.TextIOWrapper(io.BytesIO(), "utf-8")  # Another encoding gets boxes of ASCII.
    with settings, redirect_stdout(output), suppress(SystemExit):
        resolve_name(SUBCOMMANDS[name][0])([*words, "--help"])
    output.seek(0)
    return re.sub(r"\x1b\[[\d;]*m", "", output.read())


def _sections(words: list[str], explained: dict[str, str]) -> Iterator[str]:
    text, command = _help(*words), " ".join(["jungle", *words])
    if subcommands := re.findall(r"^│ +• (\S+)", text, re.MULTILINE):
        for name in subcommands:
            yield from _sections([*words, name], explained)
        return
    description = text.partition("╭")[0].partition("\n\n")[2]
    yield f"## {command}\n\n{_plain(description)}\n"
    lines, repeated = [], dict[str, list[str]]()
    for usage, explanation in _ENTRY.findall(text):
        if (flags := re.findall(r"--[\w-]+", usage)) == ["--help"]:
            continue
        name = f"`{' / '.join(flags) or usage.strip('[]')}`"
        line = f"- {name}: {_plain(explanation)}\n"
        if (first := explained.setdefault(line, command)) == command:
            lines.append(line)
        else:
            repeated.setdefault(first, []).append(name)
    lines += [f"- {', '.join(names)}: as in `{first}`.\n" for first, names in repeated.items()]
    if lines:
        yield "".join(lines)


def _plain(text: str) -> str:
    words = " ".join(text.replace("│", " ").split())
    words = re.sub(r" \(default: (None|False|)\)", "", words)
    words = re.sub(r"(?<![`\w])--[a-z][a-z-]*", r"`\g<0>`", words)
    return re.sub(r"\(default: (.*)\)$", r"(`\1`)", words)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
