"""The server interceptor that gives every call a request id, a guard, a status, a log line and a span."""

import asyncio
import inspect
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import grpc
from grpc_status import rpc_status

from chambers_core.auth.leases import CallGuard, LeaseFinder
from chambers_core.errors import Unauthenticated
from chambers_core.rpc.channels import Context, bearer_token
from chambers_core.rpc.statuses import to_status
from chambers_core.telemetry.propagation import set_request_id

if TYPE_CHECKING:
    from chambers_core.telemetry.otlp import CallTelemetry

log = logging.getLogger(__name__)

_Handler: TypeAlias = "grpc.RpcMethodHandler[Any, Any]"


class Interceptor(grpc.aio.ServerInterceptor):
    """Converts exceptions to statuses. Without it, gRPC would send an exception's text to the caller."""

    def __init__(self, telemetry: "CallTelemetry | None", find_lease: LeaseFinder | None = None) -> None:
        self._telemetry = telemetry
        self._find_lease = find_lease

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable["_Handler | None"]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> "_Handler | None":
        # gRPC then runs the handler in this same task.
        set_request_id(handler_call_details.invocation_metadata or ())
        if (handler := await continuation(handler_call_details)) is None:
            return None
        name = handler_call_details.method.removeprefix("/")
        codecs = handler.request_deserializer, handler.response_serializer
        telemetry = None if name.startswith("grpc.") else self._telemetry
        wrap = partial(_wrap_method, name, telemetry=telemetry, find_lease=self._find_lease)
        if method := handler.unary_unary:
            return grpc.unary_unary_rpc_method_handler(wrap(method), *codecs)
        if method := handler.unary_stream:
            return grpc.unary_stream_rpc_method_handler(wrap(method), *codecs)
        if method := handler.stream_unary:
            return grpc.stream_unary_rpc_method_handler(wrap(method), *codecs)
        # Only reflection streams both ways.
        return handler


def _wrap_method(
    name: str, method: Callable[..., Any], telemetry: "CallTelemetry | None", find_lease: LeaseFinder | None
) -> Callable[..., Any]:
    async def unary(request: object, context: Context) -> object:
        async with _serve_call(name, context, telemetry):
            guard = await _admit(context, find_lease)
            response = await method(request, context)
            await guard.confirm()
            return response

    async def stream(request: object, context: Context) -> AsyncIterator[object]:
        async with _serve_call(name, context, telemetry):
            guard = await _admit(context, find_lease)
            async with _watch(guard, context), aclosing(method(request, context)) as responses:
                async for response in responses:
                    await guard.confirm()
                    yield response

    return stream if inspect.isasyncgenfunction(method) else unary


async def _admit(context: Context, find_lease: LeaseFinder | None) -> CallGuard:
    guard, token = CallGuard(find_lease), ""
    # The handler refuses a call without a token, if it needs one.
    with suppress(Unauthenticated):
        token = bearer_token(context) if find_lease else ""
    await guard.admit(token)
    return guard


@asynccontextmanager
async def _watch(guard: CallGuard, context: Context) -> AsyncIterator[None]:
    """End the stream when its access ends, even if it is idle or its caller has stopped reading."""

    async def abort_when_refused() -> None:
        try:
            await guard.watch()
        except Exception as error:
            with suppress(grpc.aio.BaseError):
                await context.abort_with_status(rpc_status.to_status(to_status(error)))

    watcher = asyncio.create_task(abort_when_refused())
    # gRPC may drop a call's generator without closing it.
    context.add_done_callback(lambda _: watcher.cancel())  # type: ignore[arg-type]
    try:
        yield
    finally:
        watcher.cancel()


@asynccontextmanager
async def _serve_call(name: str, context: Context, telemetry: "CallTelemetry | None") -> AsyncIterator[None]:
    """Send the block's error as the call's status, and record how the call ended."""
    end_span = telemetry and telemetry.start_call(name, context.invocation_metadata() or ())
    code, started = "CANCELLED", time.perf_counter()
    try:
        yield
        code = "OK"
    except (grpc.aio.AbortError, grpc.aio.InternalError):
        # The method has set its own status, or the caller has disconnected.
        raise
    except Exception as error:
        status = rpc_status.to_status(to_status(error))
        code = status.code.name
        await context.abort_with_status(status)
        raise
    finally:
        if end_span:
            end_span(code)
        if log.isEnabledFor(level := logging.DEBUG if code in ("OK", "CANCELLED") else logging.INFO):
            fields = {"method": name, "code": code, "ms": round((time.perf_counter() - started) * 1000, 1)}
            log.log(level, "A call ended.", extra={"fields": fields})
