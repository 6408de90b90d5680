"""Reaching an adapter's port gives nothing: every call needs a ticket that fits it."""

import json
import time
from collections.abc import Callable
from dataclasses import replace

import jwt
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from grpc import StatusCode

from chambers.adapter.v1.adapter_pb2 import DeliverRequest
from chambers_core.auth.people import PersonToken
from chambers_core.auth.tokens import Grant
from chambers_vfs.bodies import json_of
from chambers_vfs.conformance.checks import CALLED_OPS, called_ops, mended_by
from chambers_vfs.conformance.failures import refused
from chambers_vfs.conformance.samples import edit_of, example, request_for, sample
from chambers_vfs.conformance.visitor import Visitor, write_request
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.tickets import DescribeCredential, Ticket, audience_of

_UNKNOWN, _DENIED = StatusCode.UNAUTHENTICATED, StatusCode.PERMISSION_DENIED


@mended_by("Answer a call with UNAUTHENTICATED unless its `authorization` holds `Bearer ` and a ticket.")
async def no_ticket(visitor: Visitor) -> None:
    await _all_refuse(visitor, "no ticket", lambda _: "", _UNKNOWN)
    await _all_refuse(visitor, "a token that is no JWT", lambda _: "nonsense", _UNKNOWN)


@mended_by("Verify the ticket's signature against the gateway's public key, with EdDSA and nothing else.")
async def forged_ticket(visitor: Visitor) -> None:
    other = Ed25519PrivateKey.generate()
    await _all_refuse(visitor, "a ticket under another key", lambda each: _signed(each, other), _UNKNOWN)
    await _all_refuse(visitor, "an unsigned ticket", lambda each: _signed(each, None), _UNKNOWN)


@mended_by("Refuse a ticket whose `exp` has passed, with UNAUTHENTICATED.")
async def expired_ticket(visitor: Visitor) -> None:
    key = visitor.line.key
    await _all_refuse(visitor, "an expired ticket", lambda each: _signed(each, key, lifetime=-30), _UNKNOWN)


@mended_by(f"Refuse a token whose `typ` header is not {Ticket.TYPE}, with UNAUTHENTICATED.")
async def other_token(visitor: Visitor) -> None:
    for kind in (Grant.TYPE, DescribeCredential.TYPE, PersonToken.TYPE):

        def token(ticket: Ticket, kind: str = kind) -> str:
            return _signed(ticket, visitor.line.key, kind=kind)

        await _all_refuse(visitor, f"a token of type {kind}", token, _UNKNOWN)


@mended_by(f"Refuse a ticket whose `aud` is not {audience_of('<namespace>')}, with UNAUTHENTICATED.")
async def other_adapter(visitor: Visitor) -> None:
    def token(ticket: Ticket) -> str:
        return _signed(ticket, visitor.line.key, audience=f"{ticket.audience}-other")

    await _all_refuse(visitor, "a ticket for another adapter", token, _UNKNOWN)


@mended_by("Refuse a ticket whose `op` is not the call's, with PERMISSION_DENIED.")
async def other_op(visitor: Visitor) -> None:
    for op in CALLED_OPS:

        def token(ticket: Ticket, op: Op = op) -> str:
            return _signed(
                visitor.ticket(Op.REVIEW if op is ticket.op else op, ticket.path), visitor.line.key
            )

        await _all_refuse(visitor, "a ticket for another op", token, _DENIED)


@mended_by(
    "Refuse a call whose path is neither the ticket's nor under it, with PERMISSION_DENIED. Compare whole "
    "segments, since m1 is a prefix of m10."
)
async def other_path(visitor: Visitor) -> None:
    root = visitor.root
    for path in (replace(root, scope_ref=root.scope_ref[:-1]), root / "thin", root / "thing" / "part"):

        def token(ticket: Ticket, path: Path = path) -> str:
            return _signed(visitor.ticket(ticket.op, path), visitor.line.key)

        await _all_refuse(visitor, f"a ticket for {path}", token, _DENIED)


@mended_by(
    "Refuse a body with a path that is not among the ticket's `sources`.",
    where=lambda namespace: any(each.path_fields for each in namespace.ops.values()),
)
async def paths_in_bodies(visitor: Visitor) -> None:
    for op, operation in visitor.namespace.ops.items():
        for field in operation.path_fields:
            source = await sample(visitor)
            body = await edit_of(visitor, source) if op is Op.EDIT else example(visitor.namespace, op)
            is_list = '"array"' in json.dumps((operation.schema or {})["properties"][field])
            body[field] = [str(source)] if is_list else str(source)
            request = write_request(op, source if op is Op.EDIT else visitor.root, json_of(body))
            # A body may be wrong for having both this field and the example's others.
            what = f"{op.title()} with a {field} that the ticket does not name"
            await refused(what, visitor.send(op, request), _DENIED, StatusCode.INVALID_ARGUMENT)


async def _all_refuse(visitor: Visitor, what: str, token: Callable[[Ticket], str], code: StatusCode) -> None:
    for op in called_ops(visitor):
        at_root = op in (Op.LIST, Op.CREATE, Op.UPLOAD, Op.LOAD)
        path = visitor.root if at_root else visitor.root / "thing"
        request, unfit = request_for(visitor, op, path), token(visitor.ticket(op, path))
        await refused(f"{op.title()} with {what}", visitor.line.send(op.title(), request, unfit), code)
        if visitor.namespace.ops[op].path_fields:
            parts = [DeliverRequest(create=request) if op is Op.CREATE else DeliverRequest(edit=request)]
            await refused(f"Deliver with {what}", visitor.line.send("Deliver", parts, unfit), code)


def _signed(
    ticket: Ticket,
    key: Ed25519PrivateKey | None,
    *,
    kind: str = Ticket.TYPE,
    audience: str = "",
    lifetime: int = Ticket.LIFETIME_SECONDS,
) -> str:
    """A ticket that can be wrong in one way alone, so that no other test of it hides a missing one."""
    limits = {"aud": audience or ticket.audience, "exp": int(time.time()) + lifetime}
    payload = ticket.model_dump(mode="json") | limits
    return jwt.encode(payload, key or "", "EdDSA" if key else "none", headers={"typ": kind})
