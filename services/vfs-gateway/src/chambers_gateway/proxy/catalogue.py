"""The catalogue of namespaces: which adapter each is routed to, and how that adapter describes it."""

import asyncio
import logging
import tomllib
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from chambers.adapter.v1 import adapter_pb2, adapter_pb2_grpc
from chambers.vfs.v1 import namespace_pb2, vfs_pb2
from chambers_core import addresses
from chambers_core.auth.tokens import Signer
from chambers_core.concurrency.limits import FairSemaphore
from chambers_core.errors import ChambersError, Invalid, Unavailable
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_core.rpc.statuses import translate_errors
from chambers_gateway.settings import GatewaySettings
from chambers_vfs.namespaces import Namespace
from chambers_vfs.paths import check_namespace_name
from chambers_vfs.tickets import DescribeCredential

log = logging.getLogger(__name__)

CALL_TIMEOUT_SECONDS = 300
REFRESH_SECONDS = 10.0
POLL_SECONDS = 0.5
_RETRY_SECONDS = 0.5
_DESCRIBE_TIMEOUT_SECONDS = 10


Routes = Mapping[str, str]
"""Each namespace's address."""


class RouteFile:
    """A TOML file of lines such as `timesheets = "127.0.0.1:7500"`, which add to the fixed routes."""

    def __init__(self, fixed: Routes, file: Path | None) -> None:
        self._fixed = fixed
        self._file = file

    def read(self) -> Routes:
        if self._file is None:
            return self._fixed
        try:
            added = tomllib.loads(self._file.read_text("utf-8-sig"))
            for name, address in added.items():
                self._check(name, address)
        except OSError as error:
            raise Invalid(f"Cannot read {self._file} ({error.strerror}); put it back.") from None
        except ValueError as error:
            raise Invalid(f"{self._file} is not TOML in UTF-8 ({error}); fix it.") from None
        except Invalid as error:
            raise Invalid(f"In {self._file}, {error.message}") from None
        return {**self._fixed, **added}

    async def watch(self, applied: Routes, apply: Callable[[Routes], None]) -> None:
        """Apply each new valid version. An invalid one is logged and ignored."""
        previous: Routes | str = applied
        while self._file:
            await asyncio.sleep(POLL_SECONDS)
            try:
                current: Routes | str = await asyncio.to_thread(self.read)
            except Invalid as error:
                current = error.message
                if current != previous:
                    log.error("%s Until then the last good version stays in use.", current)
            # It must be read twice in a row, since an editor empties a file before it writes it.
            if not isinstance(current, str) and current == previous and current != applied:
                apply(applied := current)
            previous = current

    def _check(self, name: str, address: object) -> None:
        check_namespace_name(name)
        if name in self._fixed:
            raise Invalid(f"{name} is another adapter's namespace; choose another name.")
        if not isinstance(address, str):
            raise Invalid(f'{name} has no address; write the line as {name} = "host:port".')
        addresses.split(address)


class AdapterEndpoint:
    """The connection to one adapter, and its latest description of the namespaces that are routed to it."""

    def __init__(self, address: str, settings: GatewaySettings) -> None:
        self.address = address
        # A write has committed by the time its reply arrives, so a large reply is taken, and then cut.
        self.channel = connect(address, settings, max_reply_bytes=64 * 2**20)
        self.stub = adapter_pb2_grpc.AdapterServiceStub(self.channel)
        # Bounds the calls in flight, so that an adapter that hangs cannot use up the gateway.
        self.semaphore = FairSemaphore(settings.calls_per_adapter)
        self.namespaces: Mapping[str, Namespace] = {}
        self.messages: Mapping[str, namespace_pb2.Namespace] = {}
        """Each of `namespaces` encoded, since every turn fetches them."""
        self._assigned = frozenset[str]()
        self._reassigned = asyncio.Event()

    def assign(self, names: frozenset[str]) -> None:
        if names != self._assigned:
            self._assigned = names
            self.namespaces = {name: each for name, each in self.namespaces.items() if name in names}
            self._reassigned.set()

    async def poll(self, signer: Signer) -> None:
        """Keep `namespaces` up to date. While the adapter is down, its last description is used."""
        last_warning = ""
        while True:
            self._reassigned.clear()
            try:
                warning = await self._describe(signer)
                delay = REFRESH_SECONDS if self.namespaces.keys() == self._assigned else _RETRY_SECONDS
            except ChambersError as error:
                warning, delay = error.message, _RETRY_SECONDS
            if warning and warning != last_warning:
                log.warning("Adapter at %s: %s", self.address, warning)
            last_warning = warning
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):
                    await self._reassigned.wait()

    async def _describe(self, signer: Signer) -> str:
        """Update `namespaces`. Returns a warning if the adapter disagrees with the routes."""
        with translate_errors("the adapter"):
            response = await self.stub.Describe(
                adapter_pb2.DescribeRequest(),
                metadata=bearer_metadata(signer.cached_token(DescribeCredential())),
                timeout=_DESCRIBE_TIMEOUT_SECONDS,
                wait_for_ready=True,
            )
        served, assigned = {each.name: each for each in response.namespaces}, self._assigned
        self.namespaces = {name: Namespace.from_proto(served[name]) for name in assigned & served.keys()}
        self.messages = {name: each.to_proto() for name, each in self.namespaces.items()}
        if served.keys() == assigned:
            return ""
        return f"It serves {sorted(served)} but the gateway gives it {sorted(assigned)}; align the two."


class LiveCatalogue:
    def __init__(self, settings: GatewaySettings, signer: Signer) -> None:
        self._settings = settings
        self._signer = signer
        self._endpoints: Mapping[str, AdapterEndpoint] = {}
        self._pollers: dict[AdapterEndpoint, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._connected: set[AdapterEndpoint] = set()

    def endpoint(self, name: str) -> AdapterEndpoint:
        if name not in self._endpoints:
            raise Unavailable(f"No adapter serves {name} now; ask the operator to add one.")
        return self._endpoints[name]

    def namespace(self, name: str) -> Namespace | None:
        """Returns None if the name is not routed to any adapter."""
        if (endpoint := self._endpoints.get(name)) is None:
            return None
        if name not in endpoint.namespaces:
            raise Unavailable(f"The adapter for {name} has not answered yet; check that it is running.")
        return endpoint.namespaces[name]

    def namespaces(self) -> list[Namespace]:
        endpoints = sorted(self._endpoints.items())
        return [endpoint.namespaces[name] for name, endpoint in endpoints if name in endpoint.namespaces]

    def pending(self) -> list[str]:
        """Return the namespaces whose adapters have not described them yet."""
        return sorted(name for name, endpoint in self._endpoints.items() if name not in endpoint.namespaces)

    def to_proto(self) -> vfs_pb2.GetCatalogueResponse:
        messages = [self._endpoints[each.name].messages[each.name] for each in self.namespaces()]
        return vfs_pb2.GetCatalogueResponse(namespaces=messages, pending=self.pending())

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Poll the adapters and the routes file until the block ends."""
        fixed = {name: address for address, names in self._settings.adapters.items() for name in names}
        file = RouteFile(fixed, self._settings.adapters_file)
        try:
            self._apply_routes(routes := file.read())
            self._start_task(file.watch(routes, self._apply_routes))
            yield
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            for endpoint in self._connected:
                await endpoint.channel.close()

    def _apply_routes(self, routes: Routes) -> None:
        old = {endpoint.address: endpoint for endpoint in self._pollers}
        new = {address: old.get(address) or self._connect(address) for address in set(routes.values())}
        for address, endpoint in new.items():
            endpoint.assign(frozenset(name for name in routes if routes[name] == address))
        self._endpoints = {name: new[address] for name, address in routes.items()}
        for address in old.keys() - new.keys():
            self._pollers.pop(old[address]).cancel()
            self._start_task(self._disconnect(old[address]))

    def _connect(self, address: str) -> AdapterEndpoint:
        endpoint = AdapterEndpoint(address, self._settings)
        self._connected.add(endpoint)
        self._pollers[endpoint] = self._start_task(endpoint.poll(self._signer))
        return endpoint

    async def _disconnect(self, endpoint: AdapterEndpoint) -> None:
        # Let the calls in flight finish.
        await asyncio.sleep(CALL_TIMEOUT_SECONDS)
        self._connected.remove(endpoint)
        await endpoint.channel.close()

    def _start_task(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
