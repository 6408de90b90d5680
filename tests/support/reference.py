"""All the reference adapters behind a real gateway."""

import pathlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from pydantic import SecretStr

from chambers_adapters import app
from chambers_docedit import app as doc_edit
from chambers_ops.services import NAMESPACES, Service
from chambers_vfs.client import Vfs
from chambers_vfs.ops import Op, Scope
from tests.support.gateway import Gateway, bare_gateway, until_described
from tests.support.trust import Trust


@dataclass(frozen=True)
class Firm:
    gateway: Gateway
    adapters: str

    async def agent(self, matter: str, **access: list[Op]) -> Vfs:
        return (await self.gateway.run(Scope.MATTER, matter, access)).vfs


@asynccontextmanager
async def running_reference(
    trust: Trust, data: pathlib.Path, database: str | None = None, others: dict[str, list[str]] | None = None
) -> AsyncIterator[Firm]:
    settings = trust.adapter_settings(data).model_copy(update={"database": database and SecretStr(database)})
    async with (
        app.start(settings) as adapters,
        doc_edit.start(doc_edit.DocEditSettings(**dict(settings))) as documents,
    ):
        owners = {adapters: list(NAMESPACES[Service.ADAPTERS]), documents: ["documents"], **(others or {})}
        async with bare_gateway(trust, data, owners, database=database) as gateway:
            await until_described(gateway.vfs())
            yield Firm(gateway, adapters)
