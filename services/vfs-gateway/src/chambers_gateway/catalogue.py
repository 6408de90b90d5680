"""The catalogue, put together from what each adapter says of itself."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager
from typing import Any

from chambers_core.auth.tokens import Signer
from chambers_core.errors import Unavailable
from chambers_core.rpc.channels import connect
from chambers_gateway.endpoint import Endpoint
from chambers_gateway.proxy import LONGEST_CALL_SECONDS
from chambers_gateway.routes import RouteFile, Routes
from chambers_gateway.settings import GatewaySettings
from chambers_vfs.namespaces import Namespace


class LiveCatalogue:
    def __init__(self, settings: GatewaySettings, signer: Signer) -> None:
        self._settings = settings
        self._signer = signer
        self._owners: Mapping[str, Endpoint] = {}
        self._followers: dict[Endpoint, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._open: set[Endpoint] = set()

    def owner(self, name: str) -> Endpoint:
        if name not in self._owners:
            raise Unavailable(f"No adapter serves {name} now; ask the operator to add one.")
        return self._owners[name]

    def namespace(self, name: str) -> Namespace | None:
        """None if no adapter is given that name."""
        if (owner := self._owners.get(name)) is None:
            return None
        if name not in owner.described:
            raise Unavailable(f"The adapter for {name} has not answered yet; check that it is running.")
        return owner.described[name]

    def namespaces(self) -> list[Namespace]:
        owners = sorted(self._owners.items())
        return [owner.described[name] for name, owner in owners if name in owner.described]

    def pending(self) -> list[str]:
        return sorted(name for name, owner in self._owners.items() if name not in owner.described)

    @asynccontextmanager
    async def following(self) -> AsyncIterator[None]:
        """Keep up with the adapters, and with the file that names them, until the block ends."""
        fixed = {name: address for address, names in self._settings.adapters.items() for name in names}
        file = RouteFile(fixed, self._settings.adapters_file)
        try:
            self._route(routes := file.read())
            self._start(self._reroute(file.changes(routes)))
            yield
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            for endpoint in self._open:
                await endpoint.channel.close()

    async def _reroute(self, changes: AsyncIterator[Routes]) -> None:
        async for routes in changes:
            self._route(routes)

    def _route(self, routes: Routes) -> None:
        known = {endpoint.address: endpoint for endpoint in self._followers}
        wanted = {address: known.get(address) or self._connect(address) for address in set(routes.values())}
        for address, endpoint in wanted.items():
            endpoint.give(frozenset(name for name in routes if routes[name] == address))
        self._owners = {name: wanted[address] for name, address in routes.items()}
        for address in known.keys() - wanted.keys():
            self._followers.pop(known[address]).cancel()
            self._start(self._retire(known[address]))

    def _connect(self, address: str) -> Endpoint:
        endpoint = Endpoint(address, connect(address, self._settings), self._settings.calls_per_adapter)
        self._open.add(endpoint)
        self._followers[endpoint] = self._start(endpoint.follow(self._signer))
        return endpoint

    async def _retire(self, endpoint: Endpoint) -> None:
        # Calls that were on their way to it may finish.
        await asyncio.sleep(LONGEST_CALL_SECONDS)
        self._open.remove(endpoint)
        await endpoint.channel.close()

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
