"""The server interceptor that gives every call a request id, a status, a log line and a span."""

import inspect
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Any, TypeAlias

import grpc
from grpc_status import rpc_status

from chambers_core.rpc.channels import Context
from chambers_core.rpc.statuses import to_status
from chambers_core.telemetry.propagation import set_request_id

if TYPE_CHECKING:
    from chambers_core.telemetry.otlp import CallTelemetry

log = logging.getLogger(__name__)

_Handler: TypeAlias = "grpc.RpcMethodHandler[Any, Any]"


class Interceptor(grpc.aio.ServerInterceptor):
    """Converts exceptions to statuses. Without it, gRPC would send an exception's text to the caller."""

    def __init__(self, telemetry: "CallTelemetry | None") -> None:
        self._telemetry = telemetry
        self._handlers: dict[str, _Handler] = {}

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable["_Handler | None"]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> "_Handler | None":
        # gRPC then runs the handler in this same task.
        set_request_id(handler_call_details.invocation_metadata or ())
        if (name := handler_call_details.method) not in self._handlers:
            if (handler := await continuation(handler_call_details)) is None:
                return None
            self._handlers[name] = self._wrap_handler(name.removeprefix("/"), handler)
        return self._handlers[name]

    def _wrap_handler(self, name: str, handler: _Handler) -> _Handler:
        codecs = handler.request_deserializer, handler.response_serializer
        telemetry = None if name.startswith("grpc.") else self._telemetry
        if method := handler.unary_unary:
            return grpc.unary_unary_rpc_method_handler(_wrap_method(name, method, telemetry), *codecs)
        if method := handler.unary_stream:
            return grpc.unary_stream_rpc_method_handler(_wrap_method(name, method, telemetry), *codecs)
        if method := handler.stream_unary:
            return grpc.stream_unary_rpc_method_handler(_wrap_method(name, method, telemetry), *codecs)
        # Only reflection streams both ways.
        return handler


def _wrap_method(
    name: str, method: Callable[..., Any], telemetry: "CallTelemetry | None"
) -> Callable[..., Any]:
    async def unary(request: object, context: Context) -> object:
        call = _ServerCall(name, context, telemetry)
        try:
            response = await method(request, context)
            call.code = "OK"
            return response
        except Exception as error:
            await call.abort(error)
            raise
        finally:
            call.end()

    async def stream(request: object, context: Context) -> AsyncIterator[object]:
        call = _ServerCall(name, context, telemetry)
        try:
            async with aclosing(method(request, context)) as responses:
                async for response in responses:
                    yield response
            call.code = "OK"
        except Exception as error:
            await call.abort(error)
            raise
        finally:
            call.end()

    return stream if inspect.isasyncgenfunction(method) else unary


class _ServerCall:
    __slots__ = ("_context", "_end_span", "_method", "_started", "code")

    def __init__(self, method: str, context: Context, telemetry: "CallTelemetry | None") -> None:
        self.code = "CANCELLED"
        self._method = method
        self._context = context
        self._end_span = telemetry and telemetry.start_call(method, context.invocation_metadata() or ())
        self._started = time.perf_counter()

    async def abort(self, error: Exception) -> None:
        # These two mean that the method has set its own status, or that the caller has disconnected.
        if not isinstance(error, grpc.aio.AbortError | grpc.aio.InternalError):
            status = rpc_status.to_status(to_status(error))
            self.code = status.code.name
            await self._context.abort_with_status(status)

    def end(self) -> None:
        if self._end_span:
            self._end_span(self.code)
        if log.isEnabledFor(level := logging.DEBUG if self.code in ("OK", "CANCELLED") else logging.INFO):
            milliseconds = round((time.perf_counter() - self._started) * 1000, 1)
            fields = {"method": self._method, "code": self.code, "ms": milliseconds}
            log.log(level, "A call ended.", extra={"fields": fields})
