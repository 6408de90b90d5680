"""TLS for both ends of a call. New connections use replaced certificates, with no restart."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

import grpc
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from chambers_core.auth.keys import Reloader, read_pem
from chambers_core.errors import Invalid
from chambers_core.settings import TransportSettings


@dataclass(frozen=True, repr=False)
class Certificates:
    """A process's TLS files, as PEM. Validated here, as gRPC accepts bad ones and fails handshakes."""

    chain: bytes | None
    key: bytes | None
    authority: bytes | None
    client_authority: bytes | None

    @classmethod
    def read(cls, settings: TransportSettings) -> Self:
        if bool(settings.tls_certificate) != bool(settings.tls_key):
            raise Invalid("TLS is half set up; set both CHAMBERS_TLS_CERTIFICATE and CHAMBERS_TLS_KEY.")
        chain = _read_certificates(settings.tls_certificate)
        key = read_pem(settings.tls_key) if settings.tls_key else None
        if chain and key is not None and not _key_matches(chain, key):
            raise Invalid(f"{settings.tls_key} is not the key of {settings.tls_certificate}; give a pair.")
        authorities = map(_read_certificates, (settings.tls_authority, settings.tls_client_authority))
        return cls(chain, key, *authorities)


def _read_certificates(file: Path | None) -> bytes | None:
    if file is None:
        return None
    try:
        x509.load_pem_x509_certificates(pem := read_pem(file))
    except ValueError:
        raise Invalid(f"{file} is not a file of certificates; give them as PEM.") from None
    return pem


def _key_matches(chain: bytes, key: bytes) -> bool:
    try:
        # Validating an RSA key takes tens of milliseconds, and this one is the operator's own.
        private = load_pem_private_key(key, None, unsafe_skip_rsa_key_validation=True)
    except (TypeError, ValueError):
        return False
    return private.public_key() == x509.load_pem_x509_certificate(chain).public_key()


def server_credentials(settings: TransportSettings) -> grpc.ServerCredentials:
    files = Reloader(partial(Certificates.read, settings))
    in_use = files.current()

    def reload_if_replaced() -> grpc.ServerCertificateConfiguration | None:
        nonlocal in_use
        earlier, in_use = in_use, files.current()
        return None if in_use == earlier else _server_configuration(in_use)

    return grpc.dynamic_ssl_server_credentials(
        _server_configuration(in_use),
        reload_if_replaced,  # type: ignore[arg-type]
        require_client_authentication=bool(settings.tls_client_authority),
    )


def _server_configuration(files: Certificates) -> grpc.ServerCertificateConfiguration:
    assert files.key
    assert files.chain
    return grpc.ssl_server_certificate_configuration([(files.key, files.chain)], files.client_authority)


class SecureChannel(grpc.aio.Channel):
    """A gRPC channel's certificates cannot change, so this opens a new channel when they are replaced."""

    def __init__(self, address: str, settings: TransportSettings, options: Sequence[tuple[str, Any]]) -> None:
        self._address = address
        self._options = options
        self._files = Reloader(partial(Certificates.read, settings))
        # Earlier channels may still have calls in flight. gRPC drops their connections once they are idle.
        self._channels: dict[Certificates, grpc.aio.Channel] = {}

    def unary_unary(self, *args: Any, **kwargs: Any) -> Any:
        return self._on_current_channel(lambda channel: channel.unary_unary(*args, **kwargs))

    def unary_stream(self, *args: Any, **kwargs: Any) -> Any:
        return self._on_current_channel(lambda channel: channel.unary_stream(*args, **kwargs))

    def stream_unary(self, *args: Any, **kwargs: Any) -> Any:
        return self._on_current_channel(lambda channel: channel.stream_unary(*args, **kwargs))

    def stream_stream(self, *args: Any, **kwargs: Any) -> Any:
        return self._on_current_channel(lambda channel: channel.stream_stream(*args, **kwargs))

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

    def _on_current_channel(self, method_on: Callable[[grpc.aio.Channel], Any]) -> Callable[..., Any]:
        method_on = cache(method_on)
        return lambda *args, **kwargs: method_on(self._current())(*args, **kwargs)

    def _current(self) -> grpc.aio.Channel:
        if (files := self._files.current()) not in self._channels:
            credentials = grpc.ssl_channel_credentials(files.authority, files.key, files.chain)
            self._channels[files] = grpc.aio.secure_channel(self._address, credentials, self._options)
        return self._channels[files]
