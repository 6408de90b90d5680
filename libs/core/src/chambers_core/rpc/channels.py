"""Client channels, and the bearer token that goes with a call."""

from typing import Any

import grpc

from chambers_core.addresses import is_loopback
from chambers_core.errors import Unauthenticated
from chambers_core.settings import TransportSettings
from chambers_core.telemetry.propagation import Metadata, outgoing_metadata

Context = grpc.aio.ServicerContext[Any, Any]

_OPTIONS = (
    # Services start in any order, and gRPC's own back-off would grow to two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    # A new channel must not inherit the back-off of an earlier one to the same address.
    ("grpc.use_local_subchannel_pool", 1),
    # Otherwise `http_proxy` in the environment would carry tokens off the machine.
    ("grpc.enable_http_proxy", 0),
    # A name resolves to all its replicas. It is looked up again whenever one of them closes a connection.
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # A frozen replica keeps its connections open. If it answers no ping, its calls fail, and it gets no more.
    ("grpc.keepalive_time_ms", 5000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    # Otherwise each look-up also asks for a TXT record, which could configure the channel.
    ("grpc.service_config_disable_resolution", 1),
    # Otherwise gRPC keeps widening its flow-control window, and a slow reader buffers tens of MB of a file.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 4 * 2**20),
)


def connect(
    address: str, settings: TransportSettings | None = None, *, max_reply_bytes: int = 4 * 2**20
) -> grpc.aio.Channel:
    """Open a channel that connects on first use. It is unencrypted only on loopback or inside a mesh."""
    options = (*_OPTIONS, ("grpc.max_receive_message_length", max_reply_bytes))
    settings = settings or TransportSettings.from_environment()
    if settings.tls_authority is None and (settings.tls_by_mesh or is_loopback(address)):
        return grpc.aio.insecure_channel(address, options)
    # Imported late, because the X.509 library is slow to load.
    from chambers_core.rpc.tls import SecureChannel

    return SecureChannel(address, settings, options)


def bearer_metadata(token: str) -> Metadata:
    """Return call metadata with the token, and the id of the request that is being served."""
    if not (token.isascii() and token.isprintable()):
        raise Unauthenticated("The token contains invalid characters; copy it again.")
    return (("authorization", f"Bearer {token}"), *outgoing_metadata.get())


def bearer_token(context: Context) -> str:
    """Return the token that came with a call, without verifying it."""
    for key, value in context.invocation_metadata() or ():
        if key == "authorization" and isinstance(value, str):
            scheme, _, token = value.partition(" ")
            if scheme.lower() == "bearer" and token:
                return token
    raise Unauthenticated("The call has no token; send one as `authorization: Bearer <token>`.")
