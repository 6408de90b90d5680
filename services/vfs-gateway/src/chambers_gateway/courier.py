"""Carrying the files that a body names from one adapter to another, since adapters never call out."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from chambers.adapter.v1.adapter_pb2 import DeliverRequest, DeliverResponse, SourcePiece
from chambers.vfs.v1.verbs_pb2 import DownloadRequest
from chambers_core.errors import Invalid, Unavailable
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.proxy import Passage
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.results import check_delivered_size
from chambers_vfs.tickets import Ticket


class Courier:
    def __init__(self, catalogue: LiveCatalogue) -> None:
        self._catalogue = catalogue

    def held_elsewhere(self, ticket: Ticket) -> list[Path]:
        """The ticket's sources that its own adapter does not hold, each once."""
        owner = self._catalogue.owner
        own = owner(ticket.path.namespace)
        return [source for source in dict.fromkeys(ticket.sources) if owner(source.namespace) is not own]

    async def deliver(self, passage: Passage, write: DeliverRequest) -> DeliverResponse:
        """Send the files and then the write, holding one piece at a time."""
        async with aclosing(self._parts(passage, write)) as parts:
            return await passage.deliver(parts)

    async def _parts(self, passage: Passage, write: DeliverRequest) -> AsyncGenerator[DeliverRequest, None]:
        carried = 0
        for source in self.held_elsewhere(passage.ticket):
            holder, request = self._passage_to(source, passage), DownloadRequest(path=str(source))
            piece = None
            async with aclosing(holder.stream(holder.adapter.Download, request)) as pieces:
                async for piece in pieces:
                    carried += len(piece.data)
                    check_delivered_size(carried)
                    yield DeliverRequest(piece=SourcePiece(path=request.path, content=piece))
            if piece is None:
                raise Unavailable(f"The adapter for {source.namespace} sent no file; tell the operator.")
        yield write

    def _passage_to(self, source: Path, write: Passage) -> Passage:
        namespace = self._catalogue.namespace(source.namespace)
        if namespace is None or Op.DOWNLOAD not in namespace.ops:
            raise Invalid(f"{source.namespace} holds no files to copy; read it and put the text in the body.")
        # The caller was allowed to read this. An agent may not download, but the bytes never reach it.
        ticket = Ticket(caller=write.ticket.caller, op=Op.DOWNLOAD, path=source)
        return write.aside(ticket, self._catalogue.owner(source.namespace))
