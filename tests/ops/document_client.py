"""A doc-edit client for one person and document. Like the review page, it gets tickets from the gateway."""

from contextlib import aclosing
from dataclasses import dataclass

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers.docedit.v1.docedit_pb2_grpc import DocEditServiceStub
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.statuses import translate_errors
from chambers_vfs.client import Vfs
from chambers_vfs.ops import Op
from tests.support.typists import Typist

EMPTY_UPDATE = b"\0\0"


@dataclass(frozen=True)
class DocumentClient:
    vfs: Vfs
    stub: DocEditServiceStub
    path: str

    async def call(self, rpc, op, **fields):
        """Returns a streamed response as a list."""
        call = await self._start(rpc, op, **fields)
        with translate_errors("doc-edit"):
            return [each async for each in call] if hasattr(call, "__aiter__") else await call

    async def texts(self):
        return [block.text for page in await self.call("GetBlockMap", Op.READ) for block in page.blocks]

    async def suggestions(self):
        return [each for page in await self.call("ListSuggestions", Op.REVIEW) for each in page.suggestions]

    async def decide(self, card, decision, request_id):
        one = pb.DecideRequest.One(id=card.id, hash=card.hash)
        return await self.call("Decide", Op.REVIEW, request_id=request_id, decision=decision, one=one)

    async def push(self, update, **fields):
        await self.call("Push", Op.SYNC, update=update, **fields)

    async def follow(self, typist):
        """Applies each update to the typist's copy, and yields its response."""
        call, update = await self._start("Watch", Op.SYNC, state_vector=typist.doc.get_state()), b""
        try:
            with translate_errors("doc-edit"):
                async for response in call:
                    update += response.update
                    if not response.continues:
                        typist.doc.apply_update(update or EMPTY_UPDATE)
                        update = b""
                        yield response
        finally:
            call.cancel()

    async def catch_up(self, typist):
        async with aclosing(self.follow(typist)) as stream:
            return await anext(stream)

    async def open_typist(self):
        await self.catch_up(typist := Typist(EMPTY_UPDATE))
        return Typist(typist.doc.get_update())

    async def _start(self, rpc, op, **fields):
        ticket = await self.vfs.ticket(self.path, op)
        request = getattr(pb, f"{rpc}Request")(path=self.path, **fields)
        return getattr(self.stub, rpc)(request, metadata=bearer_metadata(ticket.token), timeout=120)
