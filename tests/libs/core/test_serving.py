import asyncio
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from grpc_health.v1 import health_pb2, health_pb2_grpc

from chambers_core.channels import connect
from chambers_core.errors import Invalid, Unavailable
from chambers_core.serving import listening
from chambers_core.settings import ServiceSettings, TransportSettings
from tests.support.trust import ANY_PORT


async def health(address, **transport):
    async with connect(address, TransportSettings(**transport)) as channel:
        return (await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())).status


@pytest.fixture
def tls(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, files = (
        serialization.Encoding.PEM,
        {"tls_certificate": tmp_path / "crt", "tls_key": tmp_path / "key"},
    )
    files["tls_certificate"].write_bytes(certificate.public_bytes(pem))
    files["tls_key"].write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return files


async def test_a_second_server_cannot_share_a_port(tmp_path):
    async with listening(ServiceSettings(listen=ANY_PORT, data=tmp_path)) as address:
        with pytest.raises(Unavailable, match=f"Port {address.partition(':')[2]} is already in use"):
            await listening(ServiceSettings(listen=address, data=tmp_path)).__aenter__()


async def test_a_burst_within_a_firms_limit_is_answered_whole(tmp_path):
    async with (
        listening(ServiceSettings(listen=ANY_PORT, data=tmp_path)) as address,
        connect(address) as channel,
    ):
        check, request = health_pb2_grpc.HealthStub(channel).Check, health_pb2.HealthCheckRequest()
        await check(request)
        answers = await asyncio.gather(*(check(request) for _ in range(1500)))
    assert {each.status for each in answers} == {health_pb2.HealthCheckResponse.SERVING}


@pytest.mark.parametrize(("listen", "reason"), [("0.0.0.0:0", "needs TLS"), ("7400", "host:port")])
async def test_an_unsafe_or_malformed_address_is_refused(tmp_path, listen, reason):
    with pytest.raises(Invalid, match=reason):
        await listening(ServiceSettings(listen=listen, data=tmp_path)).__aenter__()


async def test_a_tls_listener_answers_only_over_tls(tmp_path, tls):
    async with listening(ServiceSettings(listen=ANY_PORT, data=tmp_path, **tls)) as address:
        by_name = address.replace("127.0.0.1", "localhost")

        assert (
            await health(by_name, tls_authority=tls["tls_certificate"])
            == health_pb2.HealthCheckResponse.SERVING
        )
        with pytest.raises(grpc.aio.AioRpcError):
            await health(address)


async def test_half_of_tls_is_refused(tmp_path, tls):
    with pytest.raises(Invalid, match="half set up"):
        await listening(ServiceSettings(listen=ANY_PORT, data=tmp_path, tls_key=tls["tls_key"])).__aenter__()


def test_missing_settings_are_named():
    with pytest.raises(Invalid, match=r"CHAMBERS_LISTEN.*CHAMBERS_DATA"):
        ServiceSettings.from_environment()
