"""An adapter in a team's own test: served on loopback, under a key that is made for the occasion."""

import pathlib
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass

from pydantic import SecretStr

from chambers_core.auth.keys import generate_key_pair
from chambers_core.errors import NotFound
from chambers_core.rpc.channels import connect
from chambers_vfs.conformance.line import Line
from chambers_vfs.conformance.report import Report
from chambers_vfs.conformance.server import namespaces_on
from chambers_vfs.conformance.suite import check
from chambers_vfs.conformance.visitor import Visitor
from chambers_vfs.kit import AdapterSettings


@dataclass(frozen=True)
class Trial:
    address: str
    gateway_key: pathlib.Path
    line: Line

    async def check(self) -> Report:
        return await check(self.address, self.gateway_key)

    async def visitor(self, namespace: str) -> Visitor:
        """Someone from a new firm, who can `create`, `read` and `edit` here, and list the `entries`."""
        for each in await namespaces_on(self.line):
            if each.name == namespace:
                return Visitor.fresh(self.line, each)
        raise NotFound(f"The adapter does not serve {namespace}; check the name.")


@asynccontextmanager
async def on_trial(
    start: Callable[[AdapterSettings], AbstractAsyncContextManager[str]],
    folder: pathlib.Path,
    database: str | None = None,
) -> AsyncIterator[Trial]:
    """Start the adapter with its data in `folder`, and stop it on leaving.

    `database` is a PostgreSQL URL. CHAMBERS_DATABASE is never used, since it may name a real one.
    """
    private, public = folder / "gateway.key", folder / "gateway.pub"
    for file, pem in zip((private, public), generate_key_pair(), strict=True):
        file.touch(mode=0o600)
        file.write_bytes(pem)
    settings = AdapterSettings(
        listen="127.0.0.1:0",
        data=folder,
        database=SecretStr(database) if database else None,
        gateway_public_key=public,
    )
    async with start(settings) as address, connect(address) as channel:
        yield Trial(address, private, Line(channel, private))
