"""The gateway and the adapters as processes, on either database, and how much memory they have used."""

import re
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from chambers_core.rpc.channels import connect
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices, local_services
from chambers_vfs.client import Vfs
from tests.support.postgres import new_database, postgres_programs, running_postgres


def databases() -> Iterator[tuple[str, str | None]]:
    """Each one's name, and its server if it has one."""
    yield "SQLite", None
    if programs := postgres_programs():
        with running_postgres(programs) as server:
            yield "PostgreSQL", server


@contextmanager
def firm(server: str | None) -> Iterator[LocalServices]:
    """On an empty database."""
    environment = {"CHAMBERS_DATABASE": new_database(server) if server else ""}
    with (
        tempfile.TemporaryDirectory() as folder,
        local_services(Path(folder), [Service.GATEWAY, Service.ADAPTERS], environment=environment) as local,
    ):
        yield local


@asynccontextmanager
async def lawyer_at(local: LocalServices) -> AsyncIterator[Vfs]:
    async with connect(local.addresses[Service.GATEWAY]) as channel:
        yield Vfs(channel, local.keys.person_token("alice", "acme").token)


async def open_matter(vfs: Vfs) -> str:
    matter = {"title": "Smith v Jones", "market": "uk", "jurisdiction": "england-wales"}
    return (await vfs.create("matters://acme", matter)).id


def peak_megabytes(command_holds: str) -> int:
    """The most that any such process of ours has had resident. Linux only."""
    return _megabytes("VmHWM", command_holds)


def resident_megabytes(command_holds: str) -> int:
    return _megabytes("VmRSS", command_holds)


def cpu_seconds(command_holds: str) -> float:
    """What such processes of ours have used so far, in all their threads. Linux only."""
    # The id of a process's CPU clock, as `clock_getcpuclockid` makes it. It counts threads that have ended.
    return sum(time.clock_gettime(~int(each.name) << 3 | 2) for each in _ours(command_holds))


def _megabytes(field: str, command_holds: str) -> int:
    statuses = ((each / "status").read_text() for each in _ours(command_holds))
    return max(int(re.findall(rf"{field}:\s*(\d+)", status)[0]) for status in statuses) // 1024


def _ours(command_holds: str) -> list[Path]:
    return [
        each for each in _descendants(Path("/proc/self")) if command_holds in (each / "cmdline").read_text()
    ]


def _descendants(process: Path) -> Iterator[Path]:
    for thread in process.glob("task/*/children"):
        for pid in thread.read_text().split():
            yield (child := Path("/proc", pid))
            yield from _descendants(child)
