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


def age_newcomers() -> None:
    """After building a large tree that will be kept, to save a long pause at each younger generation."""
    if gc.get_count()[0] > _MANY_OBJECTS:
        gc.freeze()
        gc.unfreeze()
