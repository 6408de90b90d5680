"""Finds the running services, and calls them with the user's token."""

import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from chambers_core.errors import ChambersError, Invalid, Unavailable
from chambers_ops.services import Service

if TYPE_CHECKING:
    from chambers_client import Chambers
    from chambers_vfs.client import Vfs

T = TypeVar("T")

_ADDRESS_VARIABLES = {
    Service.GATEWAY: "CHAMBERS_GATEWAY",
    Service.RUNTIME: "CHAMBERS_RUNTIME",
    Service.DOC_EDIT: "CHAMBERS_DOC_EDIT",
}


def find_address(service: Service, data: Path) -> str:
    """Returns the address in the service's environment variable, or else that of the local server."""
    from chambers_ops.data_folder import is_running, load_addresses

    if remote := os.environ.get(_ADDRESS_VARIABLES[service]):
        return remote
    # Another program may now have a stopped server's port, and must not be sent the token.
    if is_running(data, service) and (local := load_addresses(data).get(service)):
        return local
    raise Unavailable(
        f"No Chambers server is running on {data}; start one with `chambers serve`, "
        f"name another folder with --data, or set {_ADDRESS_VARIABLES[service]} to a remote server."
    )


def require_token(token: str) -> str:
    if not token.strip():
        raise Invalid("There is no token; give --token or set CHAMBERS_TOKEN. `chambers token` prints one.")
    return token.strip()


def has_api_key() -> bool:
    """Whether Claude can be called. The runtime inherits the key, and nothing else uses its value."""
    names = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CHAMBERS_MODEL_HOSTS")
    return any(os.environ.get(name, "").strip() for name in names)


@contextmanager
def log_paths_in_errors(data: Path) -> Iterator[None]:
    """Adds the log's path to a local service's internal error, since the user is that service's operator."""
    from chambers_ops.data_folder import add_log_path

    try:
        yield
    except ChambersError as error:
        error.message = add_log_path(error.message, data)
        raise


def call_chambers(
    data: Path, token: str, call: Callable[["Chambers"], Awaitable[T]], *, retries: int = 0
) -> T:
    """A service's address is looked up only if the call needs that service.

    By default nothing is retried, since a person who is waiting should hear of an outage at once.
    """
    import asyncio

    from chambers_client import Chambers

    async def connect_and_call() -> T:
        async with Chambers(
            partial(find_address, Service.RUNTIME, data),
            partial(require_token, token),
            gateway=partial(find_address, Service.GATEWAY, data),
            doc_edit=partial(find_address, Service.DOC_EDIT, data),
            retries=retries,
        ) as chambers:
            return await call(chambers)

    with log_paths_in_errors(data):
        return asyncio.run(connect_and_call())


def call_gateway(data: Path, token: str, call: Callable[["Vfs"], Awaitable[T]]) -> T:
    return call_chambers(data, token, lambda chambers: call(chambers.vfs))
