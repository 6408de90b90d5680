"""A matter is exported and erased whole, and alone."""

from dataclasses import replace

from grpc import StatusCode

from chambers.adapter.v1 import adapter_pb2
from chambers_vfs.conformance.checks import mended_by
from chambers_vfs.conformance.failures import refused, require
from chambers_vfs.conformance.samples import add_sample, maker_of, request_for, sample
from chambers_vfs.conformance.visitor import Visitor
from chambers_vfs.namespaces import Namespace
from chambers_vfs.ops import Op, Scope
from chambers_vfs.results import PIECE_BYTES


def _takes_part(namespace: Namespace) -> bool:
    return namespace.exports_and_erases and namespace.scope is Scope.MATTER


@mended_by("Check the ticket's op and path for Export and Erase, as for any call.", where=_takes_part)
async def export_erase_tickets(visitor: Visitor) -> None:
    for op, other in ((Op.EXPORT, Op.READ), (Op.ERASE, Op.EXPORT)):
        rpc, request, root = op.title(), _request(visitor, op), visitor.root
        await refused(
            f"{rpc} with no ticket", visitor.line.send(rpc, request, ""), StatusCode.UNAUTHENTICATED
        )
        for ticket in (visitor.ticket(other, root), visitor.ticket(op, _next_door(visitor).root)):
            call = visitor.line.send(rpc, request, visitor.line.signer.cached_token(ticket))
            await refused(
                f"{rpc} with a ticket to {ticket.op} {ticket.path}", call, StatusCode.PERMISSION_DENIED
            )


@mended_by("Send all that is held under the ticket's firm and matter, and nothing else.", where=_takes_part)
async def exporting(visitor: Visitor) -> None:
    empty = await _exported_size(visitor)
    for stranger in _strangers(visitor):
        await add_sample(stranger)
    require(await _exported_size(visitor) == empty, "The export holds another firm's or matter's data.")
    await add_sample(visitor)
    require(await _exported_size(visitor) > empty, "The export lacks what was made in the matter.")


@mended_by(
    "Delete the rows of the ticket's firm and matter, and no others. Delete the stored results of its "
    "writes, and refuse later ones: in Python, `chambers_core.requests.forget` does both.",
    where=_takes_part,
)
async def erasing(visitor: Visitor) -> None:
    empty, op = await _exported_size(visitor), maker_of(visitor.namespace)
    path = await sample(visitor)
    await visitor.send(op, write := request_for(visitor, op, visitor.root))
    kept = []
    for stranger in _strangers(visitor):
        await add_sample(stranger)
        kept.append(await _exported_size(stranger))
    for _ in range(2):
        await visitor.send(Op.ERASE, _request(visitor, Op.ERASE), under=visitor.root)

    require(await _exported_size(visitor) == empty, "The export still holds what was erased.")
    require(
        not (visitor.supports(Op.LIST) and await visitor.paths()), "The listing still shows what was erased."
    )
    for look in filter(visitor.supports, (Op.READ, Op.STAT, Op.DOWNLOAD)):
        call = visitor.send(look, request_for(visitor, look, path))
        await refused(f"{look.title()} after erasure", call, StatusCode.NOT_FOUND)
    await refused("A repeat of a write after erasure", visitor.send(op, write), StatusCode.NOT_FOUND)
    left = [await _exported_size(stranger) for stranger in _strangers(visitor)]
    require(left == kept, "Another firm's or matter's data was erased too.")


def _next_door(visitor: Visitor) -> Visitor:
    return replace(visitor, place=f"{visitor.place}0")


def _strangers(visitor: Visitor) -> list[Visitor]:
    return [_next_door(visitor), replace(visitor, firm=f"{visitor.firm}0")]


def _request(visitor: Visitor, op: Op) -> adapter_pb2.ExportRequest | adapter_pb2.EraseRequest:
    kind = adapter_pb2.ExportRequest if op is Op.EXPORT else adapter_pb2.EraseRequest
    return kind(holding=adapter_pb2.Holding(path=str(visitor.root)))


async def _exported_size(visitor: Visitor) -> int:
    pieces = await visitor.send(Op.EXPORT, _request(visitor, Op.EXPORT), under=visitor.root)
    require(not pieces or pieces[0].name, "The export's first piece names no file.")
    require(all(len(each.data) <= PIECE_BYTES for each in pieces), "A piece of the export is over 2 MiB.")
    return sum(len(each.data) for each in pieces)
