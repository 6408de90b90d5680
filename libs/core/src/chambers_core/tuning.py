"""Interpreter settings for the processes that Chambers starts.

They affect the whole process, so only an entry point applies them. Importing a library changes nothing.
"""

import gc
import sys

# A document is a large tree that contains no garbage. With Python's defaults, full collections scan it again
# and again as it grows, holding the GIL: opening 20,000 paragraphs takes twice as long, and other calls wait
# ten times as long. The third number makes full collections rare. The first two keep the others short.
_GC_THRESHOLDS = (10_000, 1, 1_000)
FULL_COLLECTION_SECONDS = 600
_SWITCH_INTERVAL_SECONDS = 0.00005


def tune_garbage_collector() -> None:
    """Make full collections rare. A long-lived process must then free old cycles with a function below."""
    gc.set_threshold(*_GC_THRESHOLDS)


async def collect_garbage() -> None:
    """A service runs this as a periodic task, every `FULL_COLLECTION_SECONDS`."""
    gc.collect()


def collect_old_garbage() -> None:
    """After a worker's job, run a full collection if any objects have reached the oldest generation."""
    if gc.get_count()[2]:
        gc.collect()


def shorten_switch_interval() -> None:
    """Keep the event loop responsive in a process whose threads do long CPU-bound work.

    One call needs the GIL many times, and by default waits 5 ms each time that a busy thread holds it.
    """
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
