"""A gRPC server with health, reflection and our errors, and the process around it."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from chambers_core import addresses
from chambers_core.errors import ChambersError, Invalid, Unavailable
from chambers_core.settings import ServiceSettings
from chambers_core.statuses import ErrorInterceptor

log = logging.getLogger(__name__)

DRAIN_SECONDS = 10

_OPTIONS = (
    # Otherwise a second server binds the same port without a word, and takes half the calls.
    ("grpc.so_reuseport", 0),
    # A ticket lists every path in its body, and can outgrow the default of 8 KB.
    ("grpc.max_metadata_size", 64 * 1024),
)

S = TypeVar("S", bound=ServiceSettings)


@dataclass(frozen=True)
class Api:
    """A proto service's full name, its generated `add_…Servicer_to_server`, and its servicer."""

    name: str
    add_to_server: Callable[[Any, grpc.aio.Server], None]
    servicer: object


@asynccontextmanager
async def listening(settings: ServiceSettings, *apis: Api) -> AsyncIterator[str]:
    """Serve the APIs and yield the address. On leaving, calls in flight get a while to finish."""
    server = grpc.aio.server(interceptors=[ErrorInterceptor()], options=_OPTIONS)
    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    for api in apis:
        api.add_to_server(api.servicer, server)
        await checks.set(api.name, health_pb2.HealthCheckResponse.SERVING)
    names = [*(api.name for api in apis), health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)
    port = _bind(server, settings)
    await server.start()
    try:
        yield f"{settings.listen.rpartition(':')[0]}:{port}"
    finally:
        await checks.enter_graceful_shutdown()
        await server.stop(DRAIN_SECONDS)


def _bind(server: grpc.aio.Server, settings: ServiceSettings) -> int:
    credentials = _credentials(settings)
    # gRPC reports a busy port only as a line of its own log.
    addresses.reserve(settings.listen).close()
    try:
        if credentials:
            return server.add_secure_port(settings.listen, credentials)
        return server.add_insecure_port(settings.listen)
    except RuntimeError:
        raise Unavailable(
            f"Cannot listen on {settings.listen}; check the address and any TLS files."
        ) from None


def _credentials(settings: ServiceSettings) -> grpc.ServerCredentials | None:
    certificate, key = settings.tls_certificate, settings.tls_key
    if certificate and key:
        return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])
    if certificate or key:
        raise Invalid("TLS is half set up; set both CHAMBERS_TLS_CERTIFICATE and CHAMBERS_TLS_KEY.")
    if settings.tls_by_mesh or addresses.is_loopback(settings.listen):
        return None
    raise Invalid(
        f"Listening on {settings.listen} needs TLS; set CHAMBERS_TLS_CERTIFICATE and CHAMBERS_TLS_KEY, "
        "or CHAMBERS_TLS_BY_MESH if a mesh or proxy provides it."
    )


def run(settings_type: type[S], start: Callable[[S], AbstractAsyncContextManager[str]]) -> None:
    """Be a service's process: read its settings, start it, and drain it on SIGTERM or SIGINT."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    log.setLevel(logging.INFO)
    try:
        settings = settings_type.from_environment()
        asyncio.run(_until_stopped(start(settings), supervised=settings.supervised))
    except ChambersError as error:
        print(error.message, file=sys.stderr)
        sys.exit(2 if isinstance(error, Invalid) else 1)


async def _until_stopped(service: AbstractAsyncContextManager[str], *, supervised: bool) -> None:
    stop = asyncio.Event()
    for signum in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(signum, stop.set)
    if supervised:
        threading.Thread(target=_follow_supervisor, daemon=True).start()
    async with service as address:
        log.info("Listening on %s", address)
        await stop.wait()


def _follow_supervisor() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
