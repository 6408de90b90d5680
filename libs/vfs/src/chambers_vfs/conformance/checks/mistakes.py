"""A wrong call gets the code that tells a model what to do next."""

from grpc import StatusCode

from chambers.vfs.v1.verbs_pb2 import ReadRequest
from chambers_vfs.bodies import json_of
from chambers_vfs.conformance.checks import called_ops, mended_by
from chambers_vfs.conformance.failures import refused
from chambers_vfs.conformance.samples import edit_of, example, request_for, sample
from chambers_vfs.conformance.visitor import Visitor, write_request
from chambers_vfs.ops import Op

_INVALID = StatusCode.INVALID_ARGUMENT
_OPS_ON_ONE = (Op.READ, Op.STAT, Op.EDIT, Op.DOWNLOAD)


@mended_by("Answer NOT_FOUND where nothing is, whatever the name looks like.", *_OPS_ON_ONE)
async def missing_things(visitor: Visitor) -> None:
    # Only a real version is sure to be well formed.
    edit = await edit_of(visitor, await sample(visitor)) if visitor.supports(Op.EDIT) else {}
    for op in filter(visitor.supports, _OPS_ON_ONE):
        for name in ("999999999", "9" * 30, "Smith..final v2 (ü)'.pdf"):
            path = visitor.root / name
            call = (
                visitor.edit(path, edit)
                if op is Op.EDIT
                else visitor.send(op, request_for(visitor, op, path))
            )
            await refused(f"{op.title()} of {name!r}, which is not there,", call, StatusCode.NOT_FOUND)


@mended_by(
    "Refuse a path with a segment that is empty, `.` or `..`, or that holds an encoded slash or a control "
    "character, with INVALID_ARGUMENT."
)
async def bad_paths(visitor: Visitor) -> None:
    for op in called_ops(visitor):
        for tail in ("/..", "/./a", "//a", "/a%2Fb", "/a\x00"):
            request = request_for(visitor, op, visitor.root)
            request.path += tail
            call = visitor.send(op, request, under=visitor.root)
            await refused(f"{op.title()} of a path that ends in {tail!r}", call, _INVALID)


@mended_by("Refuse a page token that the adapter did not give, with INVALID_ARGUMENT.", Op.LIST)
async def bad_page_tokens(visitor: Visitor) -> None:
    for token in ("not-a-token", "-1", "9" * 30, "'\x00ü"):
        await refused(f"List with the page token {token!r}", visitor.page("", token), _INVALID)


@mended_by(
    "Refuse what is not a JSON object that fits the schema, with INVALID_ARGUMENT. Refuse unknown fields "
    'too, or a misspelt one is lost without a word; in Python, set `extra="forbid"` on the model.',
    Op.CREATE,
    Op.EDIT,
    Op.READ,
)
async def bad_bodies(visitor: Visitor) -> None:
    path = await sample(visitor)
    for op in filter(visitor.supports, (Op.READ, Op.CREATE, Op.EDIT)):
        sound = await edit_of(visitor, path) if op is Op.EDIT else example(visitor.namespace, op)
        wrong = {
            "broken JSON": "{",
            "a JSON array": "[]",
            "an unknown field": json_of(sound | {"no_such_field": 1}),
        }
        for field in (visitor.namespace.ops[op].schema or {}).get("required", ()):
            wrong[f"no {field}"] = json_of({name: value for name, value in sound.items() if name != field})
        for what, text in wrong.items():
            request = (
                ReadRequest(path=str(path), options_json=text)
                if op is Op.READ
                else write_request(op, path if op is Op.EDIT else visitor.root, text)
            )
            await refused(f"{op.title()} with {what}", visitor.send(op, request), _INVALID)
