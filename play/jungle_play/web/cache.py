"""A bounded store for what the server keeps between requests."""

import secrets
import threading
from collections import OrderedDict
from typing import Generic, TypeVar

from jungle_env import JungleError

Item = TypeVar("Item")


class NotCachedError(JungleError):
    """The key is unknown, or its item made way for newer ones."""


class LruCache(Generic[Item]):
    """A thread-safe cache under random keys, which drops the least recently used item."""

    def __init__(self, kind: str, capacity: int) -> None:
        self._kind, self._capacity = kind, capacity
        self._items: OrderedDict[str, Item] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, item: Item) -> str:
        key = secrets.token_hex(8)
        with self._lock:
            self._items[key] = item
            if len(self._items) > self._capacity:
                self._items.popitem(last=False)
        return key

    def get(self, key: str) -> Item:
        with self._lock:
            if key in self._items:
                self._items.move_to_end(key)
                return self._items[key]
        raise NotCachedError(
            f"this {self._kind} is no longer here: jungle play keeps the last {self._capacity} "
            "that were used, and only while it runs"
        )

    def newest_first(self) -> list[tuple[str, Item]]:
        with self._lock:
            return list(reversed(self._items.items()))
