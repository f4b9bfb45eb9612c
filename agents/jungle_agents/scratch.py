"""The memory that kernels work in. Agents do not own it, so they are cheap to make."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from jungle_env.kernels.schema import Array

_CACHE_LINE = 64
_of_thread = threading.local()


def scratch(name: str, struct_type: np.dtype[Any]) -> Array:
    """One record that belongs to the calling thread, since kernels run without the GIL."""
    records = vars(_of_thread)
    if name not in records:
        # A vector that straddles cache lines takes longer to load.
        memory = np.zeros(struct_type.itemsize + _CACHE_LINE, np.uint8)
        aligned = memory[-memory.ctypes.data % _CACHE_LINE :][: struct_type.itemsize]
        records[name] = aligned.view(struct_type)
    return records[name]


@contextmanager
def borrowed(name: str, struct_type: np.dtype[Any]) -> Iterator[Array]:
    """`scratch` that is kept across a call of the user's code, which may ask for it in turn."""
    record = scratch(name, struct_type)
    del vars(_of_thread)[name]
    try:
        yield record
    finally:
        vars(_of_thread)[name] = record
