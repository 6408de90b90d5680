"""Bounds one job in a worker process, since a small file can take for ever to read, or all the memory."""

import logging
import resource
import signal
import sys
import warnings
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
T = TypeVar("T")

LONGEST_JOB_SECONDS = 120
MOST_MEMORY_BYTES = 2 * 2**30


def bounded(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """The alarm has no handler, so it ends the process even inside a C library."""
    # The libraries' complaints quote the file.
    logging.disable()
    warnings.simplefilter("ignore")
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY_BYTES, MOST_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.alarm(LONGEST_JOB_SECONDS)
    try:
        return work(*arguments)
    finally:
        signal.alarm(0)
