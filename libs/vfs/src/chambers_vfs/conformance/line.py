"""The suite's line to one adapter, on which it plays the gateway."""

import pathlib
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc

from chambers.adapter.v1 import adapter_pb2
from chambers.adapter.v1.adapter_pb2_grpc import AdapterServiceStub
from chambers_core.auth.keys import read_private_key
from chambers_core.auth.tokens import Signer
from chambers_core.rpc.channels import bearer_metadata
from chambers_vfs.conformance.failures import Refusal
from chambers_vfs.tickets import DescribeCredential

TIMEOUT_SECONDS = 30


class Line:
    def __init__(self, channel: grpc.aio.Channel, gateway_key: pathlib.Path) -> None:
        self.channel = channel
        self.key = read_private_key(gateway_key)
        self.signer = Signer(gateway_key)
        self._stub = AdapterServiceStub(channel)

    def describe(self) -> Awaitable[adapter_pb2.DescribeResponse]:
        return self.send(
            "Describe", adapter_pb2.DescribeRequest(), self.signer.cached_token(DescribeCredential())
        )

    async def send(self, rpc: str, request: object, token: str) -> Any:
        """The response, or the list of them if they come as a stream. An empty token is not sent."""
        with refusals_of(rpc):
            metadata = bearer_metadata(token) if token else ()
            call = getattr(self._stub, rpc)(request, metadata=metadata, timeout=TIMEOUT_SECONDS)
            return [piece async for piece in call] if rpc in ("Download", "Export") else await call


@contextmanager
def refusals_of(rpc: str) -> Iterator[None]:
    """Keeps the status as it came, since the status is what the suite judges."""
    try:
        yield
    except grpc.aio.AioRpcError as error:
        raise Refusal(rpc, error.code(), error.details() or "") from None
