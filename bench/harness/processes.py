"""Measures the time and memory that child processes use."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PEERS = ROOT / "bench" / "peers"
OUR_BIN = Path(sys.executable).parent
PEER_BIN = ROOT / ".peers" / "venv" / "bin"


class ProcessResult(NamedTuple):
    stdout: bytes
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def run(*command: object, **options: Any) -> ProcessResult:
    # A child inherits its parent's peak memory, so a small launcher process starts the command.
    launcher = [sys.executable, "-IS", "-c", _LAUNCHER, *map(str, command)]
    stdout = subprocess.run(launcher, stdout=subprocess.PIPE, check=True, **options).stdout
    stdout, _, usage = stdout.rpartition(b"\0")
    cpu, wall, kilobytes = map(float, usage.split())
    return ProcessResult(stdout, cpu, wall, kilobytes / 1024)


_LAUNCHER = """
import os, sys, time
command = sys.argv[1:]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
print("\\0", usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss)
sys.exit(bool(status))
"""


def peak_megabytes(pattern: str) -> int:
    """Returns the highest peak memory of any child whose command line contains `pattern`. Linux only."""
    return _megabytes("VmHWM", pattern)


def resident_megabytes(pattern: str) -> int:
    return _megabytes("VmRSS", pattern)


def cpu_seconds(pattern: str) -> float:
    """Returns the total CPU time so far of the children whose command line contains `pattern`. Linux only."""
    # The id of a process's CPU clock, as `clock_getcpuclockid` makes it. It counts threads that have ended.
    return sum(time.clock_gettime(~int(each.name) << 3 | 2) for each in _find_processes(pattern))


def _megabytes(field: str, pattern: str) -> int:
    statuses = ((each / "status").read_text() for each in _find_processes(pattern))
    return max(int(re.findall(rf"{field}:\s*(\d+)", status)[0]) for status in statuses) // 1024


def _find_processes(pattern: str) -> list[Path]:
    return [each for each in _descendants(Path("/proc/self")) if pattern in (each / "cmdline").read_text()]


def _descendants(process: Path) -> Iterator[Path]:
    for thread in process.glob("task/*/children"):
        for pid in thread.read_text().split():
            yield (child := Path("/proc", pid))
            yield from _descendants(child)
