"""How every command line ends when something goes wrong."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from jungle_env.errors import JungleError

BAD_INPUT = 2
INTERRUPTED = 130


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that a terminal obeys none."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def print_error(message: str, cause: BaseException) -> None:
    """The message and the cause's notes may quote a file's name or an agent's own words."""
    lines = "\n".join([message, *getattr(cause, "__notes__", ())]).split("\n")
    print(*map(printable, lines), sep="\n", file=sys.stderr)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn bad input, a failing disk and Ctrl-C into one message and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name may have letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except (JungleError, OSError) as error:
        print_error(f"error: {error}", error)
        raise SystemExit(BAD_INPUT) from None
    except KeyboardInterrupt as interrupt:
        print_error("interrupted", interrupt)
        raise SystemExit(INTERRUPTED) from None
