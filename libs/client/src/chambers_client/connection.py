"""Finds the three services, and calls them with the caller's token."""

import asyncio
import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, cast

import grpc

from chambers.agent.v1.agent_pb2 import GetAddressesRequest
from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers_core.addresses import is_loopback
from chambers_core.errors import Invalid, Unavailable
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_core.rpc.paging import P, iterate_pages
from chambers_core.rpc.retries import TRANSIENT_ERRORS, backoff_delays, with_retries
from chambers_core.rpc.statuses import translate_errors
from chambers_core.telemetry.propagation import Metadata
from chambers_vfs.client import TIMEOUT_SECONDS, Vfs

Request = TypeVar("Request")
Response = TypeVar("Response")

Token = str | Callable[[], str | Awaitable[str]]
"""A token, or a function that returns a current one. The function is called before each request."""

Address = str | Callable[[], str]
"""`host:port`, or a function that returns it when the service is first needed."""

RUNTIME = "the runtime"
DOC_EDIT = "doc-edit"
RECONNECTS = 7
"""How often a broken stream is opened again. That takes about 30 seconds."""


class Endpoint:
    """A service whose channel is opened at its first call, since its address may not be known before."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._opened: grpc.aio.Channel | None = None
        self._is_closed = False

    @property
    def channel(self) -> grpc.aio.Channel:
        """Stubs can be made from this at once. Await `open` before calling one."""
        return cast(grpc.aio.Channel, self)

    @property
    def address(self) -> str:
        return self._address if isinstance(self._address, str) else self._address()

    async def open(self, find_address: Callable[[], Awaitable[str]] | None = None) -> None:
        if find_address and not self._address:
            self._address = await find_address()
        if self._is_closed:
            raise Invalid("The client is closed; make a new one.")
        self._opened = self._opened or connect(self.address)

    async def close(self) -> None:
        self._is_closed = True
        if self._opened:
            await self._opened.close()

    def unary_unary(self, *args: Any, **kwargs: Any) -> Any:
        return self._bind_late(lambda channel: channel.unary_unary(*args, **kwargs))

    def unary_stream(self, *args: Any, **kwargs: Any) -> Any:
        return self._bind_late(lambda channel: channel.unary_stream(*args, **kwargs))

    def _bind_late(self, method_on: Callable[[Any], Any]) -> Callable[..., Any]:
        method_on = cache(method_on)
        return lambda *args, **kwargs: method_on(self._opened)(*args, **kwargs)


@dataclass(frozen=True, repr=False)
class Connection:
    """The services as one caller reaches them. Several callers may share the endpoints."""

    runtime: Endpoint
    gateway: Endpoint
    doc_edit: Endpoint
    token: Token
    retries: int

    def vfs(self, retries: int) -> Vfs:
        async def open_and_get_token() -> str:
            await self.gateway.open(lambda: self._ask_address("gateway"))
            return await self._current_token()

        return Vfs(self.gateway.channel, open_and_get_token, retries=retries)

    async def runtime_metadata(self) -> Metadata:
        await self.runtime.open()
        return bearer_metadata(await self._current_token())

    async def open_doc_edit(self) -> None:
        await self.doc_edit.open(lambda: self._ask_address("doc_edit"))

    async def call_runtime(
        self,
        rpc: "grpc.aio.UnaryUnaryMultiCallable[Request, Response]",
        request: Request,
        *,
        retries: int | None = None,
        seconds: float | None = TIMEOUT_SECONDS,
    ) -> Response:
        async def send() -> Response:
            with translate_errors(RUNTIME):
                return await rpc(request, metadata=await self.runtime_metadata(), timeout=seconds)

        return await with_retries(send, self.retries if retries is None else retries)

    async def collect_from_runtime(
        self, rpc: "grpc.aio.UnaryStreamMultiCallable[Request, Response]", request: Request
    ) -> list[Response]:
        async def send() -> list[Response]:
            with translate_errors(RUNTIME):
                stream = rpc(request, metadata=await self.runtime_metadata(), timeout=TIMEOUT_SECONDS)
                return [message async for message in stream]

        return await with_retries(send, self.retries)

    def page_runtime(
        self,
        rpc: "grpc.aio.UnaryUnaryMultiCallable[Request, P]",
        make_request: Callable[..., Request],
        **fields: object,
    ) -> AsyncIterator[P]:
        return iterate_pages(lambda token: self.call_runtime(rpc, make_request(**fields, page_token=token)))

    async def follow_runtime(
        self, start: "Callable[[Metadata], grpc.aio.UnaryStreamCall[Any, Response]]", *, retries: int = 0
    ) -> AsyncGenerator[Response, None]:
        """Yield a stream's messages until the caller stops. `start` is called again to reconnect."""
        delays = backoff_delays(max(retries, self.retries))
        while True:
            call = start(await self.runtime_metadata())
            try:
                with translate_errors(RUNTIME):
                    async for message in call:
                        delays = backoff_delays(RECONNECTS)
                        yield message
                raise Unavailable("The runtime ended the stream early; try again.")
            except TRANSIENT_ERRORS:
                if (delay := next(delays, None)) is None:
                    raise
                await asyncio.sleep(delay)
            finally:
                call.cancel()

    async def _current_token(self) -> str:
        token = self.token() if callable(self.token) else self.token
        return await token if inspect.isawaitable(token) else token

    async def _ask_address(self, name: str) -> str:
        """`name` is the response's field, the runtime's setting and the client's argument."""
        rpc = AgentServiceStub(self.runtime.channel).GetAddresses
        address: str = getattr(await self.call_runtime(rpc, GetAddressesRequest(), retries=0), name)
        # The runtime's loopback is not ours, and whatever listens on ours must not be sent the token.
        if not address or (is_loopback(address) and not is_loopback(self.runtime.address)):
            raise Invalid(
                f"The runtime has no address for {name} that this machine can use; "
                f"set CHAMBERS_{name.upper()} on the runtime, or give `{name}=` to the client."
            )
        return address
