"""Helpers that fill in a flag's default value and quote a command line."""

import shlex
from collections.abc import Callable, Sequence


def with_default(
    arguments: Sequence[str], flag: str, default: str, is_value: Callable[[str], object]
) -> list[str]:
    """Give a flag its default value if the next argument is not a value for it."""
    return [
        f"{flag}={default}" if one == flag and not is_value(following) else one
        for one, following in zip(arguments, [*arguments[1:], ""], strict=False)
    ]


def quoted(program: str, arguments: Sequence[str]) -> str:
    """Return the command line that a report quotes, which leaves out `--resume`."""
    return f"{program} {shlex.join(one for one in arguments if one != '--resume')}".strip()
