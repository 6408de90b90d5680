"""A stored document by way of doc-edit's `Export`, which has choices that the gateway's `Download` lacks."""

from pathlib import Path
from typing import BinaryIO

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers.docedit.v1.docedit_pb2_grpc import DocEditServiceStub
from chambers_cli.connection import address_of
from chambers_core.errors import Invalid
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_core.rpc.statuses import translate_errors
from chambers_ops.services import Service
from chambers_vfs.client import Vfs, sendable
from chambers_vfs.ops import Op


async def export_to(
    vfs: Vfs, path: str, out: BinaryIO, data: Path, *, author: str, with_internal: bool, clean: bool
) -> pb.ExportResponse:
    """Write the file, and return the first message, which describes it."""
    if not path.startswith("documents://"):
        raise Invalid("--author, --with-internal and --clean are only for documents://; leave them out.")
    if clean and (author or with_internal):
        raise Invalid("A clean copy has no comments or changes; leave out --author and --with-internal.")
    request = pb.ExportRequest(
        path=sendable(path), author=sendable(author), with_internal=with_internal, clean=clean
    )
    ticket = await vfs.ticket(path, Op.DOWNLOAD)
    async with connect(address_of(Service.DOC_EDIT, data)) as channel:
        with translate_errors("doc-edit"):
            stream = DocEditServiceStub(channel).Export(request, metadata=bearer_metadata(ticket.token))
            pieces: list[pb.ExportResponse] = [piece async for piece in stream]
    out.writelines(piece.data for piece in pieces)
    return pieces[0]
