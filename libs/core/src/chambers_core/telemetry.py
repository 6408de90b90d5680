"""OpenTelemetry: a span and a duration for each call served. Imported only when a collector is configured.

Nothing here sees a request, a token or an error's text.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from opentelemetry.context import Context as TraceContext
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from chambers_core import trail
from chambers_core.channels import Context
from chambers_core.interceptor import Observer

_PARENT = "traceparent"
_FAULTS = ("INTERNAL", "UNAVAILABLE")
_BUCKET_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)
_EXPORT_SECONDS = 3


@asynccontextmanager
async def exporting(endpoint: str, service: str) -> AsyncIterator[Observer]:
    """The providers are not the global ones, so nothing that a library records is sent."""
    base, resource = endpoint.rstrip("/"), Resource.create({"service.name": service})
    traces = TracerProvider(resource=resource)
    traces.add_span_processor(
        BatchSpanProcessor(OTLPSpanExporter(f"{base}/v1/traces", timeout=_EXPORT_SECONDS))
    )
    reader = PeriodicExportingMetricReader(OTLPMetricExporter(f"{base}/v1/metrics", timeout=_EXPORT_SECONDS))
    metrics = MeterProvider([reader], resource)
    try:
        yield _observer(traces, metrics)
    finally:
        await asyncio.gather(asyncio.to_thread(traces.shutdown), asyncio.to_thread(metrics.shutdown))


def _observer(traces: TracerProvider, metrics: MeterProvider) -> Observer:
    tracer, meter = traces.get_tracer("chambers"), metrics.get_meter("chambers")
    durations = meter.create_histogram(
        "rpc.server.call.duration", "s", explicit_bucket_boundaries_advisory=_BUCKET_SECONDS
    )
    active = meter.create_up_down_counter("chambers.calls.active")
    propagator = TraceContextTextMapPropagator()

    def begin(method: str, context: Context) -> Callable[[str], None]:
        # `tracestate` is left behind, since a caller can write anything in it.
        sent = {key: str(value) for key, value in context.invocation_metadata() or () if key == _PARENT}
        labels, started = {"rpc.system.name": "grpc", "rpc.method": method}, time.perf_counter()
        span = tracer.start_span(method, propagator.extract(sent, TraceContext()), SpanKind.SERVER, labels)
        span.set_attribute("chambers.request", trail.request_id())
        propagator.inject(sent, set_span_in_context(span))
        trail.passed_on.set((*trail.passed_on.get(), *sent.items()))
        active.add(1, labels)

        def end(code: str) -> None:
            outcome = {"rpc.response.status_code": code}
            active.add(-1, labels)
            durations.record(time.perf_counter() - started, labels | outcome)
            span.set_attributes(outcome)
            span.set_status(StatusCode.ERROR if code in _FAULTS else StatusCode.UNSET)
            span.end()

        return end

    return begin
