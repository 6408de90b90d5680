"""The catalogue, put together from what each adapter says of itself."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

import grpc

from chambers.adapter.v1 import adapter_pb2, adapter_pb2_grpc
from chambers_core.channels import bearing
from chambers_core.errors import ChambersError, Unavailable
from chambers_core.statuses import calling
from chambers_core.tokens import Signer
from chambers_vfs.namespaces import Namespace
from chambers_vfs.tickets import DescribeCredential

log = logging.getLogger(__name__)

REFRESH_SECONDS = 10.0
_RETRY_SECONDS = 0.5
_DESCRIBE_TIMEOUT_SECONDS = 10


class Endpoint:
    """One adapter's address, and the last thing that it said about the namespaces it was given."""

    def __init__(self, address: str, channel: grpc.aio.Channel, given: Sequence[str]) -> None:
        self.address = address
        self.channel = channel
        self.stub = adapter_pb2_grpc.AdapterServiceStub(channel)
        self.given = frozenset(given)
        self.described: Mapping[str, Namespace] = {}

    async def follow(self, signer: Signer) -> None:
        """Keep `described` fresh. While the adapter is down, its last answer stands."""
        last_trouble = ""
        while True:
            try:
                trouble, pause = await self._describe(signer), REFRESH_SECONDS
            except ChambersError as error:
                trouble, pause = error.message, _RETRY_SECONDS
            if trouble and trouble != last_trouble:
                log.warning("Adapter at %s: %s", self.address, trouble)
            last_trouble = trouble
            await asyncio.sleep(pause)

    async def _describe(self, signer: Signer) -> str:
        """Take in the adapter's answer, and say what is amiss with it, if anything."""
        with calling("the adapter"):
            response = await self.stub.Describe(
                adapter_pb2.DescribeRequest(),
                metadata=bearing(signer.token_for(DescribeCredential())),
                timeout=_DESCRIBE_TIMEOUT_SECONDS,
                wait_for_ready=True,
            )
        claimed = {each.name: each for each in response.namespaces}
        self.described = {name: Namespace.from_proto(claimed[name]) for name in self.given & claimed.keys()}
        if claimed.keys() == self.given:
            return ""
        return (
            f"It serves {sorted(claimed)} but CHAMBERS_ADAPTERS gives it {sorted(self.given)}; align the two."
        )


class LiveCatalogue:
    def __init__(self, endpoints: Sequence[Endpoint]) -> None:
        self._endpoints = endpoints
        self.owners = {name: endpoint for endpoint in endpoints for name in endpoint.given}

    def namespace(self, name: str) -> Namespace | None:
        """None if no adapter is given that name."""
        if (owner := self.owners.get(name)) is None:
            return None
        if name not in owner.described:
            raise Unavailable(f"The adapter for {name} has not answered yet; check that it is running.")
        return owner.described[name]

    def namespaces(self) -> list[Namespace]:
        described = (each for endpoint in self._endpoints for each in endpoint.described.values())
        return sorted(described, key=lambda namespace: namespace.name)

    def pending(self) -> list[str]:
        return sorted(name for name, owner in self.owners.items() if name not in owner.described)

    @asynccontextmanager
    async def following(self, signer: Signer) -> AsyncIterator[None]:
        followers = [asyncio.create_task(endpoint.follow(signer)) for endpoint in self._endpoints]
        try:
            yield
        finally:
            for follower in followers:
                follower.cancel()
            await asyncio.gather(*followers, return_exceptions=True)
