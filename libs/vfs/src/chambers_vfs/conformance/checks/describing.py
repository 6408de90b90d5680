"""`Describe` says what is so, in a form that a model's tools can carry."""

from collections.abc import Iterator, Mapping
from typing import Any

from grpc import StatusCode
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match

from chambers_vfs.conformance.checks import CALLED_OPS, mended_by
from chambers_vfs.conformance.failures import Failed, refused, require
from chambers_vfs.conformance.samples import VERSION, example, maker_of, request_for
from chambers_vfs.conformance.visitor import Visitor
from chambers_vfs.ops import Op, Scope


@mended_by(
    "Give an owner and a description. Give create and edit, and a load that stands in for create, a JSON "
    "Schema with a body that works under `examples`; in Python, set `examples` on the adapter's class."
)
async def description(visitor: Visitor) -> None:
    namespace = visitor.namespace
    require(namespace.owner.strip(), "It names no owner.")
    require(namespace.description.strip(), "It has no description, so a model cannot tell what it holds.")
    require(namespace.ops, "It declares no ops.")
    require(namespace.scope is Scope.MATTER or not namespace.has_inbox, "Only matter scope has an inbox.")
    for op, operation in namespace.ops.items():
        schema = operation.schema or {}
        _check_schema(op, schema)
        for field in operation.path_fields:
            require(field in schema.get("properties", {}), f"The {op} schema lacks its path field {field!r}.")
        if op in (Op.CREATE, Op.EDIT) or (op is Op.LOAD and maker_of(namespace) is op):
            require(body := example(namespace, op), f"The {op} schema has no example.")
            require(not body.keys() & operation.path_fields, f"The {op} example names a path.")
            errors = Draft202012Validator(schema).iter_errors(body)
            if error := best_match(each for each in errors if each.instance != VERSION):
                raise Failed(f"The {op} example does not fit its schema: {error.message}.")


@mended_by("Declare each op that is served, and answer the others with PERMISSION_DENIED or UNIMPLEMENTED.")
async def undeclared_ops(visitor: Visitor) -> None:
    for op in CALLED_OPS:
        if not visitor.supports(op):
            call = visitor.send(op, request_for(visitor, op, visitor.root))
            await refused(op.title(), call, StatusCode.PERMISSION_DENIED, StatusCode.UNIMPLEMENTED)


def _check_schema(op: Op, schema: Mapping[str, Any]) -> None:
    # A model's API refuses a whole request for one bad schema, which would stop every agent that has it.
    try:
        Draft202012Validator.check_schema(dict(schema))
    except SchemaError as error:
        raise Failed(f"The {op} schema is not JSON Schema 2020-12: {error.message}.") from None
    require(schema.get("type", "object") == "object", f"The {op} schema is not that of an object.")
    known = {"#", *(f"#/$defs/{name}" for name in schema.get("$defs", {}))}
    for reference in _references(schema):
        require(reference in known, f"The {op} schema refers to {reference!r}, which is not in its $defs.")


def _references(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(node.get("$ref"), str):
            yield node["$ref"]
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _references(child)
