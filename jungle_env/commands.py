"""How every command line ends when something goes wrong."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from jungle_env.errors import JungleError

BAD_INPUT = 2
INTERRUPTED = 130


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn bad input, a failing disk and Ctrl-C into one message and an exit status."""
    try:
        yield
    except (JungleError, OSError) as error:
        print(f"error: {error}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
        raise SystemExit(BAD_INPUT) from None
    except KeyboardInterrupt as interrupt:
        print("interrupted", *getattr(interrupt, "__notes__", ()), sep="\n", file=sys.stderr)
        raise SystemExit(INTERRUPTED) from None
