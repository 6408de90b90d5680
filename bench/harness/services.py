"""Runs the gateway and the adapters as processes, on either database."""

import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from chambers_core.rpc.channels import connect
from chambers_ops.services import Service
from chambers_ops.supervisor import LocalServices, local_services
from chambers_vfs.client import Vfs
from tests.support.postgres import new_database, postgres_programs, running_postgres


def databases() -> Iterator[tuple[str, str | None]]:
    """Yields each available database's name, and its server if it has one."""
    yield "SQLite", None
    if programs := postgres_programs():
        with running_postgres(programs) as server:
            yield "PostgreSQL", server


@contextmanager
def running_services(server: str | None) -> Iterator[LocalServices]:
    """Starts the services on an empty database."""
    environment = {"CHAMBERS_DATABASE": new_database(server) if server else ""}
    with (
        tempfile.TemporaryDirectory() as folder,
        local_services(Path(folder), [Service.GATEWAY, Service.ADAPTERS], environment=environment) as local,
    ):
        yield local


@asynccontextmanager
async def connect_vfs(local: LocalServices) -> AsyncIterator[Vfs]:
    async with connect(local.addresses[Service.GATEWAY]) as channel:
        yield Vfs(channel, local.keys.person_token("alice", "acme").token)


async def open_matter(vfs: Vfs) -> str:
    matter = {"title": "Smith v Jones", "market": "uk", "jurisdiction": "england-wales"}
    return (await vfs.create("matters://acme", matter)).id
