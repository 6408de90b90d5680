"""Passing an allowed call on to its adapter, with a ticket in place of the caller's token."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager
from typing import TypeVar

import grpc

from chambers.adapter.v1.adapter_pb2 import DeliverRequest, DeliverResponse
from chambers_core.channels import Context, bearing
from chambers_core.errors import Unauthenticated, Unavailable
from chambers_core.statuses import calling
from chambers_core.tokens import Signer
from chambers_gateway.catalogue import Endpoint
from chambers_vfs.tickets import Ticket

Request = TypeVar("Request")
Response = TypeVar("Response")

_LONGEST_CALL_SECONDS = 300


class Passage:
    """One allowed call's way to its adapter. If the caller gives up, so does the call to the adapter."""

    def __init__(self, ticket: Ticket, endpoint: Endpoint, signer: Signer, context: Context) -> None:
        self.ticket = ticket
        self.adapter = endpoint.stub
        self._metadata = bearing(signer.token_for(ticket))
        seconds_left: float | None = context.time_remaining()
        self._timeout = (
            _LONGEST_CALL_SECONDS if seconds_left is None else min(seconds_left, _LONGEST_CALL_SECONDS)
        )

    async def call(
        self, rpc: "grpc.aio.UnaryUnaryMultiCallable[Request, Response]", request: Request
    ) -> Response:
        with self._calling():
            return await rpc(request, metadata=self._metadata, timeout=self._timeout)

    async def stream(
        self, rpc: "grpc.aio.UnaryStreamMultiCallable[Request, Response]", request: Request
    ) -> AsyncGenerator[Response, None]:
        responses = rpc(request, metadata=self._metadata, timeout=self._timeout)
        try:
            with self._calling():
                async for response in responses:
                    yield response
        finally:
            responses.cancel()

    async def deliver(self, parts: AsyncIterator[DeliverRequest]) -> DeliverResponse:
        # Written part by part, because gRPC swallows what an iterator of requests raises.
        call = self.adapter.Deliver(metadata=self._metadata, timeout=self._timeout)
        try:
            with self._calling():
                async for part in parts:
                    try:
                        await call.write(part)
                    except (asyncio.InvalidStateError, grpc.aio.AioRpcError):
                        # A write that races the adapter's own status replaces it with INTERNAL.
                        if await call.code() is not grpc.StatusCode.INTERNAL:
                            break
                        raise Unavailable(
                            f"The adapter for {self.ticket.path.namespace} stopped taking the files that "
                            "the body names; try again."
                        ) from None
                await call.done_writing()
                return await call
        finally:
            call.cancel()

    @contextmanager
    def _calling(self) -> Iterator[None]:
        namespace = self.ticket.path.namespace
        try:
            with calling(f"the adapter for {namespace}"):
                yield
        except Unauthenticated:
            # The caller's own token was good, so telling them to sign in again would mislead.
            raise Unavailable(
                f"The adapter for {namespace} refuses the gateway's tickets; "
                "ask the operator to check its key and its clock."
            ) from None
