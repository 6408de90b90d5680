"""Repeats a task in this process, and prints the time of each round. Chambers and adeu both run under it."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path


def run_rounds(**tasks: Callable[[bytes, list[list[str]]], bytes]) -> None:
    """The arguments are a task, a Word file, a JSON file of old and new words, the output, and a count."""
    task, source, edits, out, count = sys.argv[1:]
    data, pairs, timings = Path(source).read_bytes(), json.loads(Path(edits).read_text()), []
    for _ in range(int(count)):
        cpu, wall = time.process_time(), time.perf_counter()
        result = tasks[task](data, pairs)
        timings.append((time.process_time() - cpu, time.perf_counter() - wall))
    Path(out).write_bytes(result)
    print(json.dumps(timings))
