"""TLS for both ends of a call. New connections take up replaced certificates, with no restart."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, Self

import grpc

from chambers_core.certificates import Certificates
from chambers_core.rereading import Reread
from chambers_core.settings import TransportSettings


def server_credentials(settings: TransportSettings) -> grpc.ServerCredentials:
    files = Reread(partial(Certificates.read, settings))
    in_use = files.current()

    def if_replaced() -> grpc.ServerCertificateConfiguration | None:
        nonlocal in_use
        earlier, in_use = in_use, files.current()
        return None if in_use == earlier else _configuration(in_use)

    return grpc.dynamic_ssl_server_credentials(
        _configuration(in_use),
        if_replaced,  # type: ignore[arg-type]
        require_client_authentication=bool(settings.tls_client_authority),
    )


def _configuration(files: Certificates) -> grpc.ServerCertificateConfiguration:
    assert files.key
    assert files.chain
    return grpc.ssl_server_certificate_configuration([(files.key, files.chain)], files.client_authority)


class SecureChannel(grpc.aio.Channel):
    """gRPC fixes a channel's certificates when it is made, so this makes another when they are replaced."""

    def __init__(self, address: str, settings: TransportSettings, options: Sequence[tuple[str, Any]]) -> None:
        self._address = address
        self._options = options
        self._files = Reread(partial(Certificates.read, settings))
        # The earlier ones may still carry calls. gRPC drops their connections once they are idle.
        self._channels: dict[Certificates, grpc.aio.Channel] = {}

    def unary_unary(self, *args: Any, **kwargs: Any) -> Any:
        return self._following(lambda channel: channel.unary_unary(*args, **kwargs))

    def unary_stream(self, *args: Any, **kwargs: Any) -> Any:
        return self._following(lambda channel: channel.unary_stream(*args, **kwargs))

    def stream_unary(self, *args: Any, **kwargs: Any) -> Any:
        return self._following(lambda channel: channel.stream_unary(*args, **kwargs))

    def stream_stream(self, *args: Any, **kwargs: Any) -> Any:
        return self._following(lambda channel: channel.stream_stream(*args, **kwargs))

    def get_state(self, try_to_connect: bool = False) -> grpc.ChannelConnectivity:
        return self._current().get_state(try_to_connect)

    async def wait_for_state_change(self, last_observed_state: grpc.ChannelConnectivity) -> None:
        await self._current().wait_for_state_change(last_observed_state)

    async def channel_ready(self) -> None:
        await self._current().channel_ready()

    async def close(self, grace: float | None = None) -> None:
        await asyncio.gather(*(channel.close(grace) for channel in self._channels.values()))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _following(self, method_on: Callable[[grpc.aio.Channel], Any]) -> Callable[..., Any]:
        method_on = cache(method_on)
        return lambda *args, **kwargs: method_on(self._current())(*args, **kwargs)

    def _current(self) -> grpc.aio.Channel:
        if (files := self._files.current()) not in self._channels:
            credentials = grpc.ssl_channel_credentials(files.authority, files.key, files.chain)
            self._channels[files] = grpc.aio.secure_channel(self._address, credentials, self._options)
        return self._channels[files]
