"""`chambers serve`."""

import json
import signal
from contextlib import suppress
from typing import Annotated

import typer

from chambers_cli.options import DEFAULT_DATA, DataOption, JsonOption
from chambers_ops.services import Service


def serve(
    service: Annotated[Service | None, typer.Argument(help="One service to start. By default, all.")] = None,
    data: DataOption = DEFAULT_DATA,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65532, help="The first service's port; the others use the next ports."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Start the services on this machine, and keep them running until stopped."""
    from chambers_ops.supervisor import local_services

    services = [service] if service else list(Service)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), local_services(data, services, first_port=port) as local:
        addresses = {each.value: local.addresses[each] for each in services}
        ready = " ".join(["ready", *(f"{name}={address}" for name, address in addresses.items())])
        print(json.dumps({"ready": addresses}) if as_json else ready, flush=True)
        local.watch()
