"""Something to check with, made from the examples in an adapter's own schemas."""

import json
import secrets
from typing import Any

from chambers.vfs.v1 import verbs_pb2
from chambers_vfs.bodies import json_of
from chambers_vfs.conformance.failures import Failed, NotChecked, require
from chambers_vfs.conformance.visitor import Visitor, file_request, write_request
from chambers_vfs.namespaces import Namespace
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path

VERSION = "<version>"
"""In a top-level field of an edit's example, stands for the version that a read gives."""
UNIQUE = "<unique>"
"""In any text of an example, stands for a word that differs each time."""

MAKERS = (Op.CREATE, Op.LOAD, Op.UPLOAD)
"""The ops that can bring a sample about, best first."""


def example(namespace: Namespace, op: Op, version: str = VERSION) -> dict[str, Any]:
    """Empty if the op has none, which the `description` check reports."""
    match namespace.ops[op].schema if op in namespace.ops else None:
        case {"examples": [dict() as first, *_]}:
            body = json.loads(json.dumps(first).replace(UNIQUE, f"u{secrets.token_hex(6)}"))
            return {name: version if value == VERSION else value for name, value in body.items()}
        case _:
            return {}


def maker_of(namespace: Namespace) -> Op:
    for op in MAKERS:
        if op in namespace.ops:
            return op
    raise NotChecked("it has no create, load or upload, so there is nothing to look at.")


def request_for(visitor: Visitor, op: Op, path: Path) -> Any:
    """A well-formed request, with a fresh `request_id` if it writes."""
    body = json_of(example(visitor.namespace, op))
    match op:
        case Op.CREATE | Op.EDIT:
            return write_request(op, path, body)
        case Op.LOAD:
            return file_request(path, "sample.json", f"[{body}]".encode())
        case Op.UPLOAD:
            word = secrets.token_hex(6)
            return file_request(path, f"Sample {word}.txt", f"A sample upload, {word}.".encode())
        case _:
            return getattr(verbs_pb2, f"{op.title()}Request")(path=str(path))


async def add_sample(visitor: Visitor) -> Path:
    """The path of what was made. A load gives the root."""
    op = maker_of(visitor.namespace)
    return Path.parse((await visitor.send(op, request_for(visitor, op, visitor.root))).created.path)


async def sample(visitor: Visitor) -> Path:
    """The first thing under the visitor's root."""
    path = await add_sample(visitor)
    if maker_of(visitor.namespace) is Op.LOAD:
        if not visitor.supports(Op.LIST):
            raise NotChecked("it has no list, so what was loaded cannot be found.")
        if not (listed := await visitor.paths()):
            raise Failed("The listing is empty after a load.")
        path = listed[0]
    require(visitor.root.covers(path) and path.rest, f"The new path, {path}, is not under {visitor.root}.")
    return path


async def edit_of(visitor: Visitor, path: Path) -> dict[str, Any]:
    """The example edit, at the current version."""
    version = (await visitor.read(path)).version if visitor.supports(Op.READ) else VERSION
    return example(visitor.namespace, Op.EDIT, version)
