"""Waiting until services that have just been started can take calls."""

import asyncio
from collections.abc import Sequence

from chambers_cli.local.children import Child
from chambers_cli.local.ports import Addresses
from chambers_cli.local.services import NAMESPACES, Service
from chambers_core.errors import Unavailable
from chambers_core.probe import is_ready
from chambers_core.rpc.channels import connect
from chambers_vfs.client import Vfs

_PATIENCE_SECONDS = 120
_POLL_SECONDS = 0.02


async def until_ready(children: Sequence[Child], addresses: Addresses, token: str) -> None:
    """Return once all are healthy, and the gateway has heard from the adapters among them."""
    ready = asyncio.create_task(_ready([child.service for child in children], addresses, token))
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while not ready.done():
                await asyncio.wait([ready], timeout=_POLL_SECONDS)
                for child in children:
                    child.check_running()
    except TimeoutError:
        raise Unavailable("The services did not become ready; see their logs in the data folder.") from None
    finally:
        ready.cancel()
    ready.result()


async def _ready(services: Sequence[Service], addresses: Addresses, token: str) -> None:
    for service in services:
        while not await is_ready(addresses[service]):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)
    if Service.GATEWAY in services:
        expected = {name for service in services for name in NAMESPACES.get(service, ())}
        async with connect(addresses[Service.GATEWAY]) as channel:
            while expected.intersection((await Vfs(channel, token).catalogue()).pending):  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)
