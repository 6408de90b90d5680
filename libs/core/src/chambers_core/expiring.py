"""A bounded cache whose entries lapse."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class ExpiringCache(Generic[K, V]):
    """Holds small values until their time is up, and drops the oldest when full. For one event loop."""

    def __init__(self, *, capacity: int = 4096, clock: Callable[[], float] = time.time) -> None:
        self._capacity = capacity
        self._clock = clock
        self._entries: OrderedDict[K, tuple[V, float]] = OrderedDict()

    def get(self, key: K) -> V | None:
        entry = self._entries.get(key)
        return entry[0] if entry and self._clock() < entry[1] else None

    def drop(self, key: K) -> None:
        self._entries.pop(key, None)

    def put(self, key: K, value: V, *, until: float) -> None:
        self._entries[key] = (value, until)
        self._entries.move_to_end(key)
        if len(self._entries) > self._capacity:
            self._entries.popitem(last=False)
