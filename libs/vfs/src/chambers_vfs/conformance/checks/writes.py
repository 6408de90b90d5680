"""Checks that a write is validated, is applied once if repeated, and is refused if its version is stale."""

import asyncio
import json
from collections.abc import Awaitable
from typing import TypeVar

from grpc import StatusCode

from chambers.vfs.v1.verbs_pb2 import ReadRequest
from chambers_vfs.bodies import dump_json_object
from chambers_vfs.conformance.checks import namespace_check
from chambers_vfs.conformance.client import (
    CallFailed,
    CheckSkipped,
    Visitor,
    expect_error,
    require,
    write_request,
)
from chambers_vfs.conformance.samples import VERSION, example_body, example_edit, make_sample
from chambers_vfs.ops import Op

T = TypeVar("T")

_REQUEST_ID = "the-same-id"
_CONCURRENT_CALLS = 4


@namespace_check(
    "Refuse a body that is not a JSON object that fits the schema, with INVALID_ARGUMENT. Refuse unknown "
    'fields too, or a misspelt one is silently ignored; in Python, set `extra="forbid"` on the model.',
    Op.CREATE,
    Op.EDIT,
    Op.READ,
)
async def bad_bodies(visitor: Visitor) -> None:
    path = await make_sample(visitor)
    for op in filter(visitor.supports, (Op.READ, Op.CREATE, Op.EDIT)):
        valid = await example_edit(visitor, path) if op is Op.EDIT else example_body(visitor.namespace, op)
        wrong = {
            "broken JSON": "{",
            "a JSON array": "[]",
            "an unknown field": dump_json_object(valid | {"no_such_field": 1}),
        }
        for field in (visitor.namespace.ops[op].schema or {}).get("required", ()):
            wrong[f"no {field}"] = dump_json_object(
                {name: value for name, value in valid.items() if name != field}
            )
        for what, text in wrong.items():
            request = (
                ReadRequest(path=str(path), options_json=text)
                if op is Op.READ
                else write_request(op, path if op is Op.EDIT else visitor.root, text)
            )
            await expect_error(
                f"{op.title()} with {what}", visitor.send(op, request), StatusCode.INVALID_ARGUMENT
            )


@namespace_check("Refuse a write whose `request_id` is empty, with INVALID_ARGUMENT.", Op.CREATE)
async def request_id_required(visitor: Visitor) -> None:
    request = write_request(
        Op.CREATE, visitor.root, dump_json_object(example_body(visitor.namespace, Op.CREATE))
    )
    request.request_id = ""
    await expect_error(
        "Create with no request_id", visitor.send(Op.CREATE, request), StatusCode.INVALID_ARGUMENT
    )


@namespace_check(
    "Store each write's result under its `request_id`, in the write's own transaction, and return it for a "
    "repeat; in Python, wrap the work in `once(connection, call.request, …)`.",
    Op.CREATE,
    Op.EDIT,
)
async def request_id_repeats(visitor: Visitor) -> None:
    if visitor.supports(Op.CREATE):
        body = example_body(visitor.namespace, Op.CREATE)
        racing = await asyncio.gather(
            *(_unless_aborted(visitor.create(body, _REQUEST_ID)) for _ in range(_CONCURRENT_CALLS))
        )
        again = await visitor.create(body, _REQUEST_ID)
        require(all(each in (again, None) for each in racing), "A repeated Create gave another result.")
        if visitor.supports(Op.LIST):
            require(len(await visitor.paths()) == 1, "A repeated Create did not leave exactly one entry.")
    if visitor.supports(Op.EDIT):
        path = await make_sample(visitor)
        edit = await example_edit(visitor, path)
        first = await visitor.edit(path, edit, _REQUEST_ID)
        edited = visitor.supports(Op.READ) and await visitor.read(path)
        require(await visitor.edit(path, edit, _REQUEST_ID) == first, "A repeated Edit gave another result.")
        require(not edited or await visitor.read(path) == edited, "A repeated Edit was applied again.")


@namespace_check(
    "Store a digest of the body's text with each `request_id`, and answer ABORTED if a repeat's differs.",
    Op.CREATE,
)
async def request_id_reused(visitor: Visitor) -> None:
    body = example_body(visitor.namespace, Op.CREATE)
    await visitor.create(body, _REQUEST_ID)
    # Reformatting the JSON is the only change that is sure to fit any schema.
    request = write_request(Op.CREATE, visitor.root, json.dumps(body, indent=1), _REQUEST_ID)
    what = "Create with a used request_id and another body"
    await expect_error(what, visitor.send(Op.CREATE, request), StatusCode.ABORTED)


@namespace_check("Key each `request_id` by the ticket's firm and person, the op and the path.", Op.CREATE)
async def request_id_scoped(visitor: Visitor) -> None:
    body = example_body(visitor.namespace, Op.CREATE)
    first = await visitor.create(body, _REQUEST_ID)
    colleague, outsider = visitor.colleague(), visitor.at_another_firm()
    theirs = await colleague.create(example_body(visitor.namespace, Op.CREATE), _REQUEST_ID)
    require(theirs.path != first.path, "A colleague who used the same request_id got the first one's result.")
    # Two firms may use the same ids, so only a read can tell which firm has this item.
    elsewhere = await outsider.create(body, _REQUEST_ID)
    if visitor.supports(Op.READ):
        await outsider.read(elsewhere.path)


@namespace_check(
    "Compare the edit's version with the stored one in the write's transaction. If they differ, change "
    'nothing, and answer ABORTED or a result that says "stale". Change the version with every edit.',
    Op.EDIT,
)
async def versions(visitor: Visitor) -> None:
    if VERSION not in example_body(visitor.namespace, Op.EDIT).values() or not visitor.supports(Op.READ):
        raise CheckSkipped(f'it needs a read, and a field whose value is "{VERSION}" in the edit\'s example.')
    path = await make_sample(visitor)
    before, edit = await visitor.read(path), await example_edit(visitor, path)

    async def applies() -> bool:
        result = await _unless_aborted(visitor.edit(path, edit))
        return result is not None and '"stale"' not in dump_json_object(result)

    applied = sum(await asyncio.gather(*(applies() for _ in range(_CONCURRENT_CALLS))))
    require(
        applied == 1, f"Of {_CONCURRENT_CALLS} edits from one version, {applied} were applied instead of one."
    )
    after = await visitor.read(path)
    require(after.version != before.version, "The version is the same after the example edit.")
    require(
        not await applies() and await visitor.read(path) == after, "An edit of an old version was applied."
    )


async def _unless_aborted(call: Awaitable[T]) -> T | None:
    try:
        return await call
    except CallFailed as error:
        if error.code is not StatusCode.ABORTED:
            raise
        return None
