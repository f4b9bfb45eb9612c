"""Printing a command's messages, and turning its errors into one with an exit status.

The game is imported late, so that --help does not wait for Numba.
"""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

BAD_INPUT = 2
INTERRUPTED = 130


def say(*lines: str) -> None:
    """Print lines that may hold a user's text, with control characters escaped."""
    from jungle_env.errors import printable

    print(*map(printable, lines), sep="\n", flush=True)


def print_error(message: str, cause: BaseException) -> None:
    """Print a message and the notes of its cause, with control characters escaped."""
    from jungle_env.errors import printable

    lines = "\n".join([message, *getattr(cause, "__notes__", ())]).split("\n")
    with suppress(OSError):
        print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    """End with a message and no traceback on bad input, a failing disk, no memory or Ctrl-C."""
    from jungle_env.errors import JungleError

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name may have letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except KeyboardInterrupt as interrupt:
        print_error("interrupted", interrupt)
        raise SystemExit(INTERRUPTED) from None
    except (JungleError, OSError, MemoryError) as error:
        cause = f"out of memory: {error}" if isinstance(error, MemoryError) else str(error)
        print_error(f"error: {cause.removesuffix(': ')}", error)
        raise SystemExit(BAD_INPUT) from None
