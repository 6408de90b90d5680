"""Work that is measured in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from bench.harness.timing import Timings

ROOT = Path(__file__).resolve().parents[2]
PEERS = ROOT / "bench" / "peers"
OUR_BIN = Path(sys.executable).parent
PEER_BIN = ROOT / ".peers" / "venv" / "bin"


class Finished(NamedTuple):
    printed: bytes
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float
    stopped: bool

    @property
    def laps(self) -> Timings:
        """Those that it printed, less the first, which warms it up."""
        timings = Timings()
        for cpu, wall in json.loads(self.printed)[1:]:
            timings.add(cpu, wall)
        return timings


def run(*command: object, most_seconds: int = 3600, **options: Any) -> Finished:
    # A child inherits its parent's peak memory, so a small process stands between.
    between = [sys.executable, "-IS", "-c", _MEASURE, *map(str, (most_seconds, *command))]
    printed = subprocess.run(between, stdout=subprocess.PIPE, check=True, **options).stdout
    printed, _, usage = printed.rpartition(b"\0")
    cpu, wall, kilobytes, stopped = map(float, usage.split())
    return Finished(printed, cpu, wall, kilobytes / 1024, bool(stopped))


_MEASURE = """
import os, resource, signal, sys, time
most, *command = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_CPU, (int(most), int(most) + 1))
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
stopped = os.waitstatus_to_exitcode(status) == -signal.SIGXCPU
print("\\0", usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss, int(stopped))
sys.exit(bool(status) and not stopped)
"""
