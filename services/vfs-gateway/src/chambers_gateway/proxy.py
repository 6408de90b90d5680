"""Passing an allowed call on to its adapter, with a ticket in place of the caller's token."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypedDict, TypeVar

import grpc

from chambers.adapter.v1.adapter_pb2 import DeliverRequest, DeliverResponse
from chambers_core.auth.tokens import Signer
from chambers_core.errors import Conflict, Denied, Unauthenticated, Unavailable
from chambers_core.rpc.channels import Context, bearer_metadata
from chambers_core.rpc.statuses import translate_errors
from chambers_gateway.endpoint import Endpoint
from chambers_vfs.tickets import Ticket

Request = TypeVar("Request")
Response = TypeVar("Response")

LONGEST_CALL_SECONDS = 300


class _Options(TypedDict):
    metadata: tuple[tuple[str, str], ...]
    timeout: float


class Passage:
    """One allowed call's way to its adapter. If the caller gives up, so does the call to the adapter.

    `refused` is awaited if the adapter turns down a call that the gateway allowed.
    """

    def __init__(
        self,
        ticket: Ticket,
        endpoint: Endpoint,
        signer: Signer,
        context: Context,
        refused: Callable[[], Awaitable[None]],
        longest_seconds: float = LONGEST_CALL_SECONDS,
    ) -> None:
        self._longest = longest_seconds
        self.ticket = ticket
        self.endpoint = endpoint
        self.adapter = endpoint.stub
        self._signer = signer
        self._context = context
        self._refused = refused
        self._peer = f"the adapter for {ticket.path.namespace}"

    def aside(self, ticket: Ticket, endpoint: Endpoint) -> "Passage":
        """The way to another adapter, for the sake of the same call."""
        return Passage(ticket, endpoint, self._signer, self._context, _on_record_further_up)

    async def call(
        self, rpc: "grpc.aio.UnaryUnaryMultiCallable[Request, Response]", request: Request
    ) -> Response:
        async with self._calling() as options:
            return await rpc(request, **options)

    async def stream(
        self, rpc: "grpc.aio.UnaryStreamMultiCallable[Request, Response]", request: Request
    ) -> AsyncGenerator[Response, None]:
        async with self._calling() as options:
            responses = rpc(request, **options)
            try:
                async for response in responses:
                    yield response
            finally:
                responses.cancel()

    async def deliver(self, parts: AsyncIterator[DeliverRequest]) -> DeliverResponse:
        async with self._calling() as options:
            # Written part by part, because gRPC swallows what an iterator of requests raises.
            call = self.adapter.Deliver(**options)
            try:
                async for part in parts:
                    try:
                        await call.write(part)
                    except (asyncio.InvalidStateError, grpc.aio.AioRpcError):
                        # A write that races the adapter's own status replaces it with INTERNAL.
                        if await call.code() is not grpc.StatusCode.INTERNAL:
                            break
                        raise Unavailable(
                            f"The files that the body names did not all reach {self._peer}; try again."
                        ) from None
                await call.done_writing()
                return await call
            finally:
                call.cancel()

    @asynccontextmanager
    async def _calling(self) -> AsyncIterator[_Options]:
        async with self.endpoint.slots.slot(self.ticket.caller.person.firm, self._peer):
            seconds_left: float | None = self._context.time_remaining()
            timeout = self._longest if seconds_left is None else min(seconds_left, self._longest)
            try:
                with translate_errors(self._peer):
                    yield _Options(
                        metadata=bearer_metadata(self._signer.cached_token(self.ticket)), timeout=timeout
                    )
            except (Denied, Conflict):
                await self._refused()
                raise
            except Unauthenticated:
                await self._refused()
                # The caller's own token was good, so telling them to sign in again would mislead.
                raise Unavailable(
                    f"The gateway's tickets are refused by {self._peer}; "
                    "ask the operator to check its key and its clock."
                ) from None


async def _on_record_further_up() -> None:
    """A refusal on the side fails the call itself, whose own passage records it."""
