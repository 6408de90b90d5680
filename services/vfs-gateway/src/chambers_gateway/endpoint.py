"""One adapter, as the gateway knows it."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress

import grpc

from chambers.adapter.v1 import adapter_pb2, adapter_pb2_grpc
from chambers_core.auth.tokens import Signer
from chambers_core.concurrency.limits import FairSemaphore
from chambers_core.errors import ChambersError
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.statuses import translate_errors
from chambers_vfs.namespaces import Namespace
from chambers_vfs.tickets import DescribeCredential

log = logging.getLogger(__name__)

REFRESH_SECONDS = 10.0
_RETRY_SECONDS = 0.5
_DESCRIBE_TIMEOUT_SECONDS = 10


class Endpoint:
    """An adapter's address, and the last thing that it said about the namespaces it was given."""

    def __init__(self, address: str, channel: grpc.aio.Channel, most_calls: int) -> None:
        self.address = address
        self.channel = channel
        self.stub = adapter_pb2_grpc.AdapterServiceStub(channel)
        self.slots = FairSemaphore(most_calls)
        self.described: Mapping[str, Namespace] = {}
        self._given = frozenset[str]()
        self._regiven = asyncio.Event()

    def give(self, names: frozenset[str]) -> None:
        if names != self._given:
            self._given = names
            self.described = {name: each for name, each in self.described.items() if name in names}
            self._regiven.set()

    async def follow(self, signer: Signer) -> None:
        """Keep `described` fresh. While the adapter is down, its last answer stands."""
        last_trouble = ""
        while True:
            self._regiven.clear()
            try:
                trouble = await self._describe(signer)
                pause = REFRESH_SECONDS if self.described.keys() == self._given else _RETRY_SECONDS
            except ChambersError as error:
                trouble, pause = error.message, _RETRY_SECONDS
            if trouble and trouble != last_trouble:
                log.warning("Adapter at %s: %s", self.address, trouble)
            last_trouble = trouble
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._regiven.wait()

    async def _describe(self, signer: Signer) -> str:
        """Take in the adapter's answer, and say what is amiss with it, if anything."""
        with translate_errors("the adapter"):
            response = await self.stub.Describe(
                adapter_pb2.DescribeRequest(),
                metadata=bearer_metadata(signer.cached_token(DescribeCredential())),
                timeout=_DESCRIBE_TIMEOUT_SECONDS,
                wait_for_ready=True,
            )
        claimed = {each.name: each for each in response.namespaces}
        self.described = {name: Namespace.from_proto(claimed[name]) for name in self._given & claimed.keys()}
        if claimed.keys() == self._given:
            return ""
        return f"It serves {sorted(claimed)} but the gateway gives it {sorted(self._given)}; align the two."
