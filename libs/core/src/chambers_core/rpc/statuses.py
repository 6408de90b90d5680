"""Converts errors to gRPC statuses in a server, and back to errors in a client."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped]

from chambers_core import errors
from chambers_core.errors import ChambersError
from chambers_core.telemetry.propagation import request_id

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

# The message appears twice in the trailers, once percent-encoded, and trailers past 8 KB are refused.
_MAX_MESSAGE_BYTES = 1500


@contextmanager
def translate_errors(peer: str) -> Iterator[None]:
    """Re-raise a failed gRPC call as the error that `peer`, such as "the gateway", raised."""
    try:
        yield
    except grpc.aio.AioRpcError as failure:
        raise _to_error(failure, peer) from None


def _to_error(failure: grpc.aio.AioRpcError, peer: str) -> ChambersError:
    code = failure.code()
    raised_by_peer = dict(iter(failure.trailing_metadata() or ())).get("grpc-status-details-bin")
    if raised_by_peer and _STATUSES[errors.DeniedForNow][1] in _reasons(raised_by_peer):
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


def _reasons(details: str | bytes) -> set[str]:
    """Two error classes share a code, and only the reason distinguishes them."""
    with suppress(DecodeError):
        infos = status_pb2.Status.FromString(details).details
        return {error_details_pb2.ErrorInfo.FromString(each.value).reason for each in infos}
    return set()


def to_status(error: Exception) -> Any:
    """Build a `google.rpc.Status` whose `ErrorInfo` has the id under which the request is logged."""
    expected = errors.as_chambers_error(error)
    kind = next((kind for kind in _STATUSES if isinstance(expected, kind)), errors.Internal)
    code, reason = _STATUSES[kind]
    message = expected.message.encode(errors="replace")[:_MAX_MESSAGE_BYTES].decode(errors="ignore")
    status = status_pb2.Status(code=code.value[0], message=message)
    info = error_details_pb2.ErrorInfo(reason=reason, domain=DOMAIN, metadata={"request": request_id()})
    status.details.add().Pack(info)
    return status
