"""Counting a model's calls and tokens by thread, since one agent may play many games at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

# A seat, and what one call adds to its counts.
Call = tuple[int, list[int]]

_calls: ContextVar[list[Call]] = ContextVar("calls")


@contextmanager
def metered() -> Iterator[list[Call]]:
    """Yield a list that collects the calls that this thread makes in the block."""
    calls: list[Call] = []
    token = _calls.set(calls)
    try:
        yield calls
    finally:
        _calls.reset(token)


def count_call(seat: int, tokens: tuple[int, int] | None) -> None:
    """Record one call, with its prompt and completion tokens if the server reported them."""
    _calls.get([]).append((seat, [1, int(tokens is not None), *(tokens or (0, 0))]))


def usage_facts(counts: Sequence[int]) -> dict[str, int]:
    """Name the summed counts, and say how many calls the tokens leave out."""
    calls, with_tokens, prompt, completion = counts
    facts = {"calls": calls}
    if with_tokens:
        facts |= {"prompt_tokens": prompt, "completion_tokens": completion}
    if 0 < with_tokens < calls:
        facts["calls_without_tokens"] = calls - with_tokens
    return facts
