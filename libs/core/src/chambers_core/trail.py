"""The id by which one request can be followed through every service that it reaches."""

import random
import re
from collections.abc import Iterable
from contextvars import ContextVar

HEADER = "x-request-id"

Metadata = tuple[tuple[str, str], ...]

passed_on: ContextVar[Metadata] = ContextVar("passed_on", default=())
"""Goes with every call that is made while serving another. The request's id comes first."""

# It goes into logs, so it has no room for words.
_ID = re.compile("[0-9a-fA-F-]{16,64}")
_RANDOM = random.Random()


def pick_up(metadata: Iterable[tuple[str, str | bytes]]) -> None:
    """Carry on under the caller's id, or else a new one."""
    for key, value in metadata:
        if key == HEADER and isinstance(value, str) and _ID.fullmatch(value):
            break
    else:
        value = f"{_RANDOM.getrandbits(128):032x}"
    passed_on.set(((HEADER, value),))


def request_id() -> str:
    """Empty outside a call."""
    return carried[0][1] if (carried := passed_on.get()) else ""
