"""Memory for outputs that is used again once the caller has let go of it."""

import math
import weakref
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

# A loop holds the last step while it asks for the next.
_KEPT = 2


class BufferPool:
    """A pool of arrays of one shape. For a large batch, new pages cost more than playing does."""

    def __init__(self, shape: tuple[int, ...], dtype: type) -> None:
        self._shape, self._dtype = shape, dtype
        self._loans: list[tuple[Array, weakref.ref[Array]]] = []

    def take(self) -> Array:
        """Return an array that shares no memory with any that is still in use."""
        returned = [index for index, (_, loan) in enumerate(self._loans) if loan() is None]
        if returned:
            memory, _ = self._loans.pop(returned[0])
        else:
            memory = np.empty(math.prod(self._shape), self._dtype)
        # The memoryview makes `lent`, and not `memory`, the base that every view keeps alive.
        lent: Array = np.frombuffer(memory.data, self._dtype)
        self._loans = [*self._loans, (memory, weakref.ref(lent))][-_KEPT:]
        return lent.reshape(self._shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return BufferPool, (self._shape, self._dtype)
