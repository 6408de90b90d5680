"""A write happens once, however often it is sent, and never on top of one that its author has not seen."""

import asyncio
import json
from collections.abc import Awaitable
from typing import TypeVar

from grpc import StatusCode

from chambers_vfs.bodies import json_of
from chambers_vfs.conformance.checks import mended_by
from chambers_vfs.conformance.failures import NotChecked, Refusal, refused, require
from chambers_vfs.conformance.samples import VERSION, edit_of, example, sample
from chambers_vfs.conformance.visitor import Visitor, write_request
from chambers_vfs.ops import Op

T = TypeVar("T")

_ID = "the-same-id"
_AT_ONCE = 4


@mended_by("Refuse a write whose `request_id` is empty, with INVALID_ARGUMENT.", Op.CREATE)
async def request_id_required(visitor: Visitor) -> None:
    request = write_request(Op.CREATE, visitor.root, json_of(example(visitor.namespace, Op.CREATE)))
    request.request_id = ""
    await refused("Create with no request_id", visitor.send(Op.CREATE, request), StatusCode.INVALID_ARGUMENT)


@mended_by(
    "Store each write's result under its `request_id`, in the write's own transaction, and give that to a "
    "repeat; in Python, wrap the work in `once(connection, call.request, …)`.",
    Op.CREATE,
    Op.EDIT,
)
async def request_id_repeats(visitor: Visitor) -> None:
    if visitor.supports(Op.CREATE):
        body = example(visitor.namespace, Op.CREATE)
        racing = await asyncio.gather(*(_unless_aborted(visitor.create(body, _ID)) for _ in range(_AT_ONCE)))
        again = await visitor.create(body, _ID)
        require(all(each in (again, None) for each in racing), "A repeated Create gave another result.")
        if visitor.supports(Op.LIST):
            require(len(await visitor.paths()) == 1, "A repeated Create did not leave exactly one entry.")
    if visitor.supports(Op.EDIT):
        path = await sample(visitor)
        edit = await edit_of(visitor, path)
        first = await visitor.edit(path, edit, _ID)
        edited = visitor.supports(Op.READ) and await visitor.read(path)
        require(await visitor.edit(path, edit, _ID) == first, "A repeated Edit gave another result.")
        require(not edited or await visitor.read(path) == edited, "A repeated Edit was applied again.")


@mended_by(
    "Store a digest of the body's text with each `request_id`, and answer ABORTED if a repeat's differs.",
    Op.CREATE,
)
async def request_id_reused(visitor: Visitor) -> None:
    body = example(visitor.namespace, Op.CREATE)
    await visitor.create(body, _ID)
    # Other text for the same value is the only change that is sure to fit any schema.
    request = write_request(Op.CREATE, visitor.root, json.dumps(body, indent=1), _ID)
    what = "Create with a used request_id and another body"
    await refused(what, visitor.send(Op.CREATE, request), StatusCode.ABORTED)


@mended_by("Key each `request_id` by the ticket's firm and person, the op and the path.", Op.CREATE)
async def request_id_scoped(visitor: Visitor) -> None:
    body = example(visitor.namespace, Op.CREATE)
    first = await visitor.create(body, _ID)
    colleague, stranger = visitor.colleague(), visitor.at_another_firm()
    theirs = await colleague.create(example(visitor.namespace, Op.CREATE), _ID)
    require(theirs.path != first.path, "A colleague who used the same request_id got the first one's result.")
    # Firms may number their things alike, so only a read can tell whose this is.
    elsewhere = await stranger.create(body, _ID)
    if visitor.supports(Op.READ):
        await stranger.read(elsewhere.path)


@mended_by(
    "Compare the edit's version with the stored one in the write's transaction. If they differ, change "
    'nothing, and answer ABORTED or a result that says "stale". Move the version with every edit.',
    Op.EDIT,
)
async def versions(visitor: Visitor) -> None:
    if VERSION not in example(visitor.namespace, Op.EDIT).values() or not visitor.supports(Op.READ):
        raise NotChecked(f'it takes a read, and a field whose value is "{VERSION}" in the edit\'s example.')
    path = await sample(visitor)
    before, edit = await visitor.read(path), await edit_of(visitor, path)

    async def applies() -> bool:
        result = await _unless_aborted(visitor.edit(path, edit))
        return result is not None and '"stale"' not in json_of(result)

    applied = sum(await asyncio.gather(*(applies() for _ in range(_AT_ONCE))))
    require(applied == 1, f"Of {_AT_ONCE} edits from one version, {applied} were applied, and one should be.")
    after = await visitor.read(path)
    require(after.version != before.version, "The version is the same after the example edit.")
    require(
        not await applies() and await visitor.read(path) == after, "An edit of an old version was applied."
    )


async def _unless_aborted(call: Awaitable[T]) -> T | None:
    try:
        return await call
    except Refusal as refusal:
        if refusal.code is not StatusCode.ABORTED:
            raise
        return None
