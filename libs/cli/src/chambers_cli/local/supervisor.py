"""Starts services as child processes, and stops them."""

import asyncio
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from chambers_cli.local.children import Child, sole_use
from chambers_cli.local.environment import settings_for
from chambers_cli.local.keys import LocalKeys
from chambers_cli.local.ports import Addresses, choose_addresses, remember_addresses
from chambers_cli.local.services import Service

_STOP_SECONDS = 15
_WATCH_SECONDS = 0.2

# Callers stop before what they call, so that work in flight can finish.
_STOP_ORDER = ({Service.RUNTIME}, {Service.GATEWAY}, {Service.DOC_EDIT, Service.ADAPTERS})


@dataclass(frozen=True)
class LocalServices:
    addresses: Addresses
    keys: LocalKeys
    children: Sequence[Child]

    def watch(self, *checks: Callable[[], None]) -> NoReturn:
        """Wait for as long as every service runs, and raise when one stops or one of `checks` raises."""
        while True:
            for check in (*(child.check_running for child in self.children), *checks):
                check()
            time.sleep(_WATCH_SECONDS)


@contextmanager
def local_services(
    data: Path,
    services: Sequence[Service] = tuple(Service),
    *,
    environment: Mapping[str, str] | None = None,
    first_port: int | None = None,
) -> Iterator[LocalServices]:
    """Start the services together, yield once they are ready, and drain them on leaving.

    They inherit our environment, with `environment` on top. Enter this before starting an event loop.
    """
    data = data.resolve()
    # First, so that a busy port leaves nothing behind.
    addresses = choose_addresses(data, services, first_port)
    keys = LocalKeys.ensure(data)
    with ExitStack() as stack:
        locks = {service: stack.enter_context(sole_use(data, service)) for service in services}
        remember_addresses(data, addresses)
        children: list[Child] = []
        stack.callback(_stop, children)
        for service in services:
            settings = settings_for(service, data, keys, addresses) | dict(environment or {})
            children.append(Child(service, data, settings, locks[service]))

        # Only now, so that gRPC loads while the children do.
        from chambers_cli.local.readiness import until_ready

        asyncio.run(until_ready(children, addresses, keys.person_token("supervisor", "local").token))
        yield LocalServices(addresses, keys, children)


def _stop(children: Sequence[Child]) -> None:
    for group in _STOP_ORDER:
        stopping = [child for child in children if child.service in group]
        for child in stopping:
            child.ask_to_stop()
        for child in stopping:
            child.wait(_STOP_SECONDS)
