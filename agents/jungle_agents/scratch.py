"""Per-thread working memory for kernels. Agents do not own it, so they are cheap to make."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from jungle_env.kernels.schema import Array

_CACHE_LINE = 64
_of_thread = threading.local()


def aligned_bytes(size: int) -> Array:
    """Allocate zeros that start on a cache line, since a load that straddles two is slower."""
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size]


def scratch(name: str, struct_type: np.dtype[Any]) -> Array:
    """Return the calling thread's own record of this name, since kernels run without the GIL."""
    records = vars(_of_thread)
    if name not in records:
        records[name] = aligned_bytes(struct_type.itemsize).view(struct_type)
    return records[name]


@contextmanager
def borrowed(name: str, struct_type: np.dtype[Any]) -> Iterator[Array]:
    """Reserve a `scratch` record across a call of the user's code, which may ask for it too."""
    record = scratch(name, struct_type)
    del vars(_of_thread)[name]
    try:
        yield record
    finally:
        vars(_of_thread)[name] = record
