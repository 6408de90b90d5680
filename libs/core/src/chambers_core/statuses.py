"""Errors as gRPC statuses: on the way out, and back again on the way in."""

import logging
import secrets
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped]

from chambers_core import errors
from chambers_core.errors import ChambersError
from chambers_core.trail import request_id

log = logging.getLogger(__name__)

DOMAIN = "chambers"

_STATUSES: dict[type[ChambersError], tuple[grpc.StatusCode, str]] = {
    errors.Invalid: (grpc.StatusCode.INVALID_ARGUMENT, "INVALID"),
    errors.NotFound: (grpc.StatusCode.NOT_FOUND, "NOT_FOUND"),
    errors.DeniedForNow: (grpc.StatusCode.PERMISSION_DENIED, "DENIED_FOR_NOW"),
    errors.Denied: (grpc.StatusCode.PERMISSION_DENIED, "DENIED"),
    errors.Unauthenticated: (grpc.StatusCode.UNAUTHENTICATED, "UNAUTHENTICATED"),
    errors.Conflict: (grpc.StatusCode.ABORTED, "CONFLICT"),
    errors.TooLarge: (grpc.StatusCode.RESOURCE_EXHAUSTED, "TOO_LARGE"),
    errors.Unavailable: (grpc.StatusCode.UNAVAILABLE, "UNAVAILABLE"),
    errors.Internal: (grpc.StatusCode.INTERNAL, "INTERNAL"),
}
_ERRORS = {code: kind for kind, (code, _) in _STATUSES.items()}

# The message travels twice in the trailers, once percent-encoded, and trailers past 8 KB are refused.
_LONGEST_MESSAGE_BYTES = 1500


def as_expected(error: Exception) -> ChambersError:
    """The error itself if it is one of ours; otherwise an `Internal` that gives nothing away."""
    if isinstance(error, ChambersError):
        return error
    fault = secrets.token_hex(6)
    # An exception's text may quote a client's document, so the log gets only its type and where it arose.
    log.error(
        "Fault %s: %s\n%s", fault, type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return errors.Internal(
        f"The service met a fault of its own; ask its operator to look up {fault} in the log."
    )


@contextmanager
def calling(peer: str) -> Iterator[None]:
    """Raise a failed call to `peer`, such as "the gateway", as the error that the peer raised."""
    try:
        yield
    except grpc.aio.AioRpcError as failure:
        raise _error_from(failure, peer) from None


def _error_from(failure: grpc.aio.AioRpcError, peer: str) -> ChambersError:
    code = failure.code()
    raised_by_peer = dict(iter(failure.trailing_metadata() or ())).get("grpc-status-details-bin")
    if raised_by_peer and errors.DeniedForNow in _kinds_in(raised_by_peer):
        return errors.DeniedForNow(failure.details() or code.name)
    if code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED) and not raised_by_peer:
        return errors.Unavailable(f"Cannot reach {peer}; check that it is running, then try again.")
    if code is grpc.StatusCode.DEADLINE_EXCEEDED:
        return errors.Unavailable(f"No answer came from {peer} in time; try again.")
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED and not raised_by_peer:
        return errors.TooLarge(f"The call or its answer is too large for {peer}; keep each under 4 MiB.")
    if code in _ERRORS:
        return _ERRORS[code](failure.details() or code.name)
    return errors.Internal(f"The call to {peer} failed with {code.name}; ask its operator to check the log.")


def _kinds_in(details: str | bytes) -> list[type[ChambersError]]:
    """Two kinds share a code, and only the reason tells them apart."""
    with suppress(DecodeError):
        infos = status_pb2.Status.FromString(details).details
        reasons = {error_details_pb2.ErrorInfo.FromString(each.value).reason for each in infos}
        return [kind for kind, (_, reason) in _STATUSES.items() if reason in reasons]
    return []


def status_of(error: Exception) -> Any:
    """A `google.rpc.Status`, whose `ErrorInfo` has the id under which the request is logged."""
    expected = as_expected(error)
    kind = next((kind for kind in _STATUSES if isinstance(expected, kind)), errors.Internal)
    code, reason = _STATUSES[kind]
    message = expected.message.encode(errors="replace")[:_LONGEST_MESSAGE_BYTES].decode(errors="ignore")
    status = status_pb2.Status(code=code.value[0], message=message)
    info = error_details_pb2.ErrorInfo(reason=reason, domain=DOMAIN, metadata={"request": request_id()})
    status.details.add().Pack(info)
    return status
