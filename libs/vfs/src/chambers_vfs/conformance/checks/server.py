"""Checks that the server is healthy, and that `Describe` is accurate and usable in a model's tools."""

from collections.abc import Iterator, Mapping
from typing import Any

from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match

from chambers.adapter.v1.adapter_pb2 import DescribeRequest
from chambers_core.auth.tokens import RuntimeCredential
from chambers_core.errors import Invalid, Unavailable
from chambers_vfs.conformance.checks import RPC_OPS, namespace_check
from chambers_vfs.conformance.client import (
    TIMEOUT_SECONDS,
    AdapterConnection,
    CallFailed,
    CheckFailed,
    Visitor,
    capture_status,
    expect_error,
    require,
)
from chambers_vfs.conformance.samples import VERSION, example_body, request_for, sample_op
from chambers_vfs.namespaces import Namespace
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import NAMESPACE_NAME
from chambers_vfs.tickets import DescribeCredential

DESCRIBE_REMEDY = (
    "Serve AdapterService, trusting the public key that matches the suite's gateway key. Name each "
    "namespace once, in lower-case letters, digits and hyphens, with its scope and each of its ops once."
)
CREDENTIAL_REMEDY = (
    f"Answer Describe with UNAUTHENTICATED unless it carries the gateway's token of type "
    f"{DescribeCredential.TYPE}, for the audience {DescribeCredential.AUDIENCE}."
)
HEALTH_REMEDY = "Serve grpc.health.v1.Health, and answer SERVING for the empty service name."


async def fetch_namespaces(connection: AdapterConnection) -> list[Namespace]:
    token = connection.signer.cached_token(DescribeCredential())
    try:
        described = (await connection.send("Describe", DescribeRequest(), token)).namespaces
    except CallFailed as error:
        if error.code in (StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED):
            raise Unavailable("Cannot reach the adapter; check its address and that it is running.") from None
        raise
    require(described, "Describe names no namespace.")
    require(len({each.name for each in described}) == len(described), "Describe names a namespace twice.")
    namespaces = []
    for each in described:
        require(NAMESPACE_NAME.fullmatch(each.name), f"{each.name!r} cannot name a namespace.")
        try:
            namespaces.append(Namespace.from_proto(each))
        except Invalid as error:
            raise CheckFailed(
                f"The scope, an op or a schema of {each.name} is invalid. {error.message}"
            ) from None
        require(len(ops := namespaces[-1].ops) == len(each.operations), f"{each.name} declares an op twice.")
        require(
            Op.SEARCH not in ops or {Op.READ, Op.LIST} <= ops.keys(),
            f"{each.name} has search, which needs read and list.",
        )
    return namespaces


async def check_credential(connection: AdapterConnection) -> None:
    bad_tokens = {
        "no token": "",
        "an expired token": connection.signer.sign(DescribeCredential(), lifetime=-30).token,
        "another kind of token": connection.signer.cached_token(RuntimeCredential()),
    }
    for what, token in bad_tokens.items():
        call = connection.send("Describe", DescribeRequest(), token)
        await expect_error(f"Describe with {what}", call, StatusCode.UNAUTHENTICATED)


async def check_health(connection: AdapterConnection) -> None:
    with capture_status("The health check"):
        check = health_pb2_grpc.HealthStub(connection.channel).Check  # type: ignore[attr-defined]
        response = await check(health_pb2.HealthCheckRequest(), timeout=TIMEOUT_SECONDS)
    require(
        response.status == health_pb2.HealthCheckResponse.SERVING, "The server says that it is not serving."
    )


@namespace_check(
    "Set an owner and a description. For create and edit (or load, if there is no create), give a JSON "
    "Schema with a valid body in `examples`; in Python, set `examples` on the adapter's class."
)
async def description(visitor: Visitor) -> None:
    namespace = visitor.namespace
    require(namespace.owner.strip(), "It names no owner.")
    require(namespace.description.strip(), "It has no description, so a model cannot tell what it holds.")
    require(namespace.ops, "It declares no ops.")
    require(
        namespace.scope is Scope.MATTER or not namespace.has_inbox,
        "Only a namespace with matter scope can have an inbox.",
    )
    for op, operation in namespace.ops.items():
        schema = operation.schema or {}
        _check_schema(op, schema)
        for field in operation.path_fields:
            outermost = field.partition(".")[0]
            require(
                outermost in schema.get("properties", {}), f"The {op} schema lacks its path field {field!r}."
            )
        if op in (Op.CREATE, Op.EDIT) or (op is Op.LOAD and sample_op(namespace) is op):
            require(body := example_body(namespace, op), f"The {op} schema has no example.")
            errors = Draft202012Validator(schema).iter_errors(body)
            if error := best_match(each for each in errors if each.instance != VERSION):
                raise CheckFailed(f"The {op} example does not fit its schema: {error.message}.")


@namespace_check(
    "Declare each op that is served, and answer the others with PERMISSION_DENIED or UNIMPLEMENTED."
)
async def undeclared_ops(visitor: Visitor) -> None:
    for op in RPC_OPS:
        if not visitor.supports(op):
            call = visitor.send(op, request_for(visitor, op, visitor.root))
            await expect_error(op.title(), call, StatusCode.PERMISSION_DENIED, StatusCode.UNIMPLEMENTED)


def _check_schema(op: Op, schema: Mapping[str, Any]) -> None:
    # A model's API refuses a whole request for one bad schema, which would stop every agent that has it.
    try:
        Draft202012Validator.check_schema(dict(schema))
    except SchemaError as error:
        raise CheckFailed(f"The {op} schema is not JSON Schema 2020-12: {error.message}.") from None
    require(schema.get("type", "object") == "object", f"The {op} schema does not describe an object.")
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
