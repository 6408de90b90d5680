"""Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 50_000


@contextmanager
def collector_paused() -> Iterator[None]:
    """For building a large tree. It makes no garbage, yet would be searched again and again as it grew."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def exempt_newcomers() -> None:
    """After building a large tree that will be kept, since every search of it would hold the GIL for long.

    It is still freed when nothing refers to it. But all else is exempted with it, and any cycles among that
    stay until `collect_everything`.
    """
    if gc.get_count()[0] > _MANY_OBJECTS:
        gc.freeze()


async def collect_everything() -> None:
    """A chore for a service that exempts."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
