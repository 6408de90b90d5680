"""Serving adapters."""

import pathlib
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager

from chambers.adapter.v1.adapter_pb2_grpc import add_AdapterServiceServicer_to_server
from chambers_core.serving import Api, listening
from chambers_core.settings import ServiceSettings
from chambers_vfs.kit.adapter import Adapter
from chambers_vfs.kit.servicer import AdapterServicer


class AdapterSettings(ServiceSettings):
    gateway_public_key: pathlib.Path
    """Checks the gateway's tickets, and cannot make one."""


def serve(
    settings: AdapterSettings, adapters: Sequence[Adapter], *others: Api
) -> AbstractAsyncContextManager[str]:
    """Serve the adapters, and any other APIs on the same port, and yield the address."""
    servicer = AdapterServicer(adapters, settings.gateway_public_key, settings.data)
    api = Api("chambers.adapter.v1.AdapterService", add_AdapterServiceServicer_to_server, servicer)
    return listening(settings, api, *others)
