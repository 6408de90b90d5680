"""How a client command finds its server, and whom it acts as."""

import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from chambers_core.errors import ChambersError, Invalid, Unavailable
from chambers_ops.services import Service

if TYPE_CHECKING:
    from chambers_vfs.client import Vfs

T = TypeVar("T")

TokenOption = Annotated[
    str, typer.Option("--token", envvar="CHAMBERS_TOKEN", show_default=False, help="Whom to act as.")
]

_SETTINGS = {
    Service.GATEWAY: "CHAMBERS_GATEWAY",
    Service.RUNTIME: "CHAMBERS_RUNTIME",
    Service.DOC_EDIT: "CHAMBERS_DOC_EDIT",
}


def address_of(service: Service, data: Path) -> str:
    """From the service's setting, or else that of the server on the data folder."""
    from chambers_ops.data_folder import is_running, load_addresses

    if remote := os.environ.get(_SETTINGS[service]):
        return remote
    # A stopped server's port may be another program's by now, which must not be sent a token.
    if is_running(data, service) and (local := load_addresses(data).get(service)):
        return local
    raise Unavailable(
        f"No Chambers server is running on {data}; start one with `chambers serve`, "
        f"name another folder with --data, or set {_SETTINGS[service]} to a remote one."
    )


def checked_token(token: str) -> str:
    if not token.strip():
        raise Invalid("There is no token; give --token or set CHAMBERS_TOKEN. `chambers token` prints one.")
    return token.strip()


@contextmanager
def naming_logs(data: Path) -> Iterator[None]:
    """When a local service reports a fault, the person is its operator, and needs to know which log."""
    try:
        yield
    except ChambersError as error:
        from chambers_ops.data_folder import add_log_path

        error.message = add_log_path(error.message, data)
        raise


def with_vfs(data: Path, token: str, work: Callable[["Vfs"], Awaitable[T]]) -> T:
    """Do the work through the gateway, as the token's person."""
    address, token = address_of(Service.GATEWAY, data), checked_token(token)

    import asyncio

    from chambers_core.rpc.channels import connect
    from chambers_vfs.client import Vfs

    async def connected() -> T:
        async with connect(address) as channel:
            return await work(Vfs(channel, token))

    with naming_logs(data):
        return asyncio.run(connected())
