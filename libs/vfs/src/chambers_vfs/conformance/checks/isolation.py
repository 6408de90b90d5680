"""What one firm, matter or person holds, no other can see or change."""

from dataclasses import replace

from grpc import StatusCode

from chambers_vfs.conformance.checks import mended_by
from chambers_vfs.conformance.failures import refused, require
from chambers_vfs.conformance.samples import edit_of, request_for, sample
from chambers_vfs.conformance.visitor import Visitor
from chambers_vfs.ops import Op, Scope


@mended_by("Put the ticket's firm in every row, and in every lookup, listing, search and cache key.")
async def firms_apart(visitor: Visitor) -> None:
    await _require_apart(visitor, visitor.at_another_firm(), "another firm")


@mended_by(
    "Put the path's scopeRef in every row, lookup, listing and search, and compare it whole.",
    # A firm has only one of those.
    where=lambda namespace: namespace.scope not in (Scope.FIRM, Scope.ORG),
)
async def scopes_apart(visitor: Visitor) -> None:
    longer = replace(visitor, place=f"{visitor.place}0")
    if visitor.namespace.scope is Scope.USER:
        longer = replace(visitor, person=f"{visitor.person}0")
    await _require_apart(longer, visitor, "another scopeRef")


@mended_by(
    "Key what lies under `inbox` by the ticket's firm and person.",
    where=lambda namespace: namespace.has_inbox,
)
async def inboxes_apart(visitor: Visitor) -> None:
    owner = replace(visitor, place="inbox")
    await _require_apart(owner, owner.colleague(), "a colleague's inbox")
    await _require_apart(owner, owner.at_another_firm(), "another firm's inbox")


async def _require_apart(owner: Visitor, stranger: Visitor, where: str) -> None:
    path = await sample(owner)
    guess = replace(stranger.root, rest=path.rest)
    for op in filter(owner.supports, (Op.READ, Op.STAT, Op.DOWNLOAD)):
        call = stranger.send(op, request_for(stranger, op, guess))
        await refused(f"{op.title()} from {where}", call, StatusCode.NOT_FOUND)
    if owner.supports(Op.EDIT):
        call = stranger.edit(guess, await edit_of(owner, path))
        await refused(f"Edit from {where}", call, StatusCode.NOT_FOUND)
    if owner.supports(Op.LIST):
        for query in ("", *(entry.title for entry in await owner.entries())):
            found = {each.rest for each in await stranger.paths(query)}
            require(path.rest not in found, f"List from {where} shows what was made in this one.")
