"""Keys and certificates, which an operator replaces while a service runs."""

import logging
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from chambers_core.errors import Invalid

log = logging.getLogger(__name__)

T = TypeVar("T")

REREAD_SECONDS = 1.0


class Reread(Generic[T]):
    """What `read` gave within the last second. While a file is half replaced, the last good value stands."""

    def __init__(self, read: Callable[[], T]) -> None:
        self._read = read
        self._value = read()
        self._read_at = time.monotonic()
        self._trouble = ""

    def current(self) -> T:
        if (now := time.monotonic()) - self._read_at >= REREAD_SECONDS:
            self._read_at = now
            try:
                self._value, self._trouble = self._read(), ""
            except Invalid as error:
                if error.message != self._trouble:
                    log.error("%s Until then, the one read before stays in use.", error.message)
                self._trouble = error.message
        return self._value
