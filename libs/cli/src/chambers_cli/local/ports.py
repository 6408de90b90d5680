"""Which loopback port each service takes. The data folder remembers, for clients and for later starts."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from chambers_cli.local.services import Service
from chambers_core.addresses import reserve

Addresses = dict[Service, str]

_HOST = "127.0.0.1"
_FILE = "addresses.json"
_FORMAT = TypeAdapter(Addresses)


def choose_addresses(data: Path, starting: Sequence[Service], first_port: int | None) -> Addresses:
    """An address for every service, since each is told of its peers before any has started.

    Services that are started one at a time keep the remembered addresses, and so find each other.
    """
    wanted = {} if set(starting) == set(Service) else remembered_addresses(data)
    if first_port is not None:
        wanted |= {service: f"{_HOST}:{first_port + index}" for index, service in enumerate(starting)}
    with ExitStack() as held:
        for service in starting:
            if service in wanted:
                held.enter_context(reserve(wanted[service]))
        for service in set(Service) - set(wanted):
            wanted[service] = f"{_HOST}:{held.enter_context(reserve(f'{_HOST}:0')).getsockname()[1]}"
    return wanted


def remembered_addresses(data: Path) -> Addresses:
    try:
        return _FORMAT.validate_json((data / _FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return {}


def remember_addresses(data: Path, addresses: Addresses) -> None:
    draft = data / f"{_FILE}.new"
    draft.write_bytes(_FORMAT.dump_json(addresses, indent=2))
    draft.replace(data / _FILE)
