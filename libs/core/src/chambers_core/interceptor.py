"""What surrounds every call that a service serves: its request id, its status, its log line and its span."""

import inspect
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import Any, TypeAlias

import grpc
from grpc_status import rpc_status

from chambers_core import trail
from chambers_core.channels import Context
from chambers_core.statuses import status_of

log = logging.getLogger(__name__)

Observer = Callable[[str, Context], Callable[[str], None]]
"""Is told that a call to a method begins, and gives what to tell the code with which it ends."""

_Handler: TypeAlias = "grpc.RpcMethodHandler[Any, Any]"


class Interceptor(grpc.aio.ServerInterceptor):
    """Without it, an exception's text reaches the caller."""

    def __init__(self, observer: Observer | None) -> None:
        self._observer = observer
        self._handlers: dict[str, _Handler] = {}

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable["_Handler | None"]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> "_Handler | None":
        # gRPC goes on to run the handler in this same task.
        trail.pick_up(handler_call_details.invocation_metadata or ())
        if (name := handler_call_details.method) not in self._handlers:
            if (handler := await continuation(handler_call_details)) is None:
                return None
            self._handlers[name] = self._surrounded(name.removeprefix("/"), handler)
        return self._handlers[name]

    def _surrounded(self, name: str, handler: _Handler) -> _Handler:
        codecs = handler.request_deserializer, handler.response_serializer
        observer = None if name.startswith("grpc.") else self._observer
        if method := handler.unary_unary:
            return grpc.unary_unary_rpc_method_handler(_guarded(name, method, observer), *codecs)
        if method := handler.unary_stream:
            return grpc.unary_stream_rpc_method_handler(_guarded(name, method, observer), *codecs)
        if method := handler.stream_unary:
            return grpc.stream_unary_rpc_method_handler(_guarded(name, method, observer), *codecs)
        # Only reflection streams both ways.
        return handler


def _guarded(name: str, method: Callable[..., Any], observer: Observer | None) -> Callable[..., Any]:
    async def answer(request: object, context: Context) -> object:
        call = _Call(name, context, observer)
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
        call = _Call(name, context, observer)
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

    return stream if inspect.isasyncgenfunction(method) else answer


class _Call:
    __slots__ = ("_context", "_method", "_observed", "_started", "code")

    def __init__(self, method: str, context: Context, observer: Observer | None) -> None:
        self.code = "CANCELLED"
        self._method = method
        self._context = context
        self._observed = observer(method, context) if observer else None
        self._started = time.perf_counter()

    async def abort(self, error: Exception) -> None:
        # With these two, the method has set its own status, or the caller has gone.
        if not isinstance(error, grpc.aio.AbortError | grpc.aio.InternalError):
            status = rpc_status.to_status(status_of(error))
            self.code = status.code.name
            await self._context.abort_with_status(status)

    def end(self) -> None:
        if self._observed:
            self._observed(self.code)
        if log.isEnabledFor(level := logging.DEBUG if self.code in ("OK", "CANCELLED") else logging.INFO):
            milliseconds = round((time.perf_counter() - self._started) * 1000, 1)
            facts = {"method": self._method, "code": self.code, "ms": milliseconds}
            log.log(level, "A call ended.", extra={"facts": facts})
