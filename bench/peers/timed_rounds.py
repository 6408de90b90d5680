"""Runs file-to-file tasks as they are requested, and prints the time of each. Every engine runs under it."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path


def serve(**tasks: Callable[..., bytes]) -> None:
    """Each line of input is a JSON list of a task's name, its input files and its output file."""
    for line in sys.stdin:
        task, *sources, out = json.loads(line)
        started = time.perf_counter()
        Path(out).write_bytes(tasks[task](*(Path(each).read_bytes() for each in sources)))
        print(time.perf_counter() - started, flush=True)
