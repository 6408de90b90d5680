"""The real gateway and the real `matters` adapter, in this process and on loopback sockets."""

import asyncio
import gc
import inspect
import pathlib
import sqlite3
import uuid
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass

import grpc

from chambers_adapters import app as adapters_app
from chambers_core.auth.people import Person
from chambers_core.rpc.channels import connect
from chambers_gateway import app as gateway_app
from chambers_vfs.client import Vfs
from chambers_vfs.grants import GrantedRun, Grants
from chambers_vfs.kit import AdapterSettings
from chambers_vfs.ops import Op, Scope
from tests.support.trust import ALICE, LAWRENCE, Trust

NEW_MATTER = {"title": "Smith v Jones", "market": "uk", "jurisdiction": "england-wales"}


@dataclass(frozen=True)
class Gateway:
    address: str
    channel: grpc.aio.Channel
    trust: Trust
    data: pathlib.Path

    def vfs(self, who: Person = ALICE) -> Vfs:
        return Vfs(self.channel, self.trust.token(who))

    async def open_matter(self, who: Person = ALICE, **fields: object) -> str:
        return (await self.vfs(who).create(f"matters://{who.firm}", NEW_MATTER | fields)).id

    @property
    def grants(self) -> Grants:
        return Grants(self.channel, self.trust.keys.private("runtime"))

    async def run(
        self,
        scope: Scope,
        scope_ref: str,
        access: Mapping[str, Iterable[Op]],
        *,
        who: Person = ALICE,
        run_id: str = "",
        thread_id: str = "",
        attachments: Iterable = (),
    ) -> GrantedRun:
        """Open a grant for a run of the Lawrence agent."""
        return await self.grants.open(
            who,
            self.trust.token(who),
            run_id=run_id or str(uuid.uuid4()),
            agent=LAWRENCE,
            scope=scope,
            scope_ref=scope_ref,
            access=access,
            thread_id=thread_id,
            attachments=attachments,
        )

    def sql(self, statement: str, service: str = "gateway") -> list[dict]:
        """Run a statement directly on a service's database."""
        with closing(sqlite3.connect(self.data / f"{service}.sqlite", isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) for row in connection.execute(statement)]


@asynccontextmanager
async def bare_gateway(
    trust: Trust, data: pathlib.Path, adapters: dict[str, list[str]], **settings
) -> AsyncIterator[Gateway]:
    """Start only a gateway, without waiting for its adapters to describe themselves."""
    async with (
        gateway_app.start(trust.gateway_settings(data, adapters, **settings)) as address,
        connect(address) as channel,
    ):
        yield Gateway(address, channel, trust, data)


@asynccontextmanager
async def running_gateway(
    trust: Trust, data: pathlib.Path, adapters: dict[str, list[str]] | None = None, **settings
) -> AsyncIterator[Gateway]:
    """A gateway that is ready to serve `matters`, and the namespaces at each further address."""
    shared = dict(trust.adapter_settings(data)) | {"database": settings.get("database")}
    async with (
        adapters_app.start(AdapterSettings(**shared)) as matters,
        bare_gateway(trust, data, {matters: ["matters"], **(adapters or {})}, **settings) as gateway,
    ):
        await until_described(gateway.vfs())
        yield gateway


async def until_described(vfs: Vfs, *namespaces: str) -> None:
    """Wait until every adapter has described itself, and the catalogue has these namespaces."""

    async def described() -> bool:
        catalogue = await vfs.catalogue()
        return not catalogue.pending and set(namespaces) <= catalogue.namespaces.keys()

    await eventually(described, 60)


@contextmanager
def gc_disabled() -> Iterator[None]:
    """For checking that something is freed by reference counting alone."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


async def eventually(condition: Callable[[], object], seconds: float = 20):
    """Wait until the condition, which may be async, returns a true value, and return that."""
    async with asyncio.timeout(seconds):
        while True:
            result = condition()
            if result := (await result if inspect.isawaitable(result) else result):
                return result
            await asyncio.sleep(0.01)
