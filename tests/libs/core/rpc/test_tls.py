"""TLS, mutual TLS, and replacing certificates while a service runs."""

import asyncio
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from grpc_health.v1 import health_pb2, health_pb2_grpc

from chambers_core.auth import keys
from chambers_core.errors import Invalid
from chambers_core.rpc.channels import connect
from chambers_core.serving import grpc_server
from chambers_core.settings import ServiceSettings, TransportSettings
from tests.support.trust import ANY_PORT

PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self, name: str) -> None:
        self._name, self._key = name, ec.generate_private_key(ec.SECP256R1())
        self.pem = self._signed(name, self._key, x509.BasicConstraints(ca=True, path_length=0))

    def issue(self, folder) -> None:
        key = ec.generate_private_key(ec.SECP256R1())
        names = x509.SubjectAlternativeName([x509.DNSName("localhost")])
        (folder / "crt").write_bytes(self._signed("localhost", key, names))
        (folder / "key").write_bytes(
            key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )

    def _signed(self, subject, key, extension) -> bytes:
        names = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (self._name, subject))
        now, serial = datetime.now(UTC), x509.random_serial_number()
        builder = x509.CertificateBuilder(
            *names, key.public_key(), serial, now - timedelta(1), now + timedelta(1)
        )
        return builder.add_extension(extension, False).sign(self._key, hashes.SHA256()).public_bytes(PEM)


def files_of(folder, issuer: Authority, trusted: Authority) -> dict:
    folder.mkdir(exist_ok=True)
    issuer.issue(folder)
    (folder / "ca").write_bytes(trusted.pem)
    return {"tls_certificate": folder / "crt", "tls_key": folder / "key", "tls_authority": folder / "ca"}


def mutual(tmp_path, authority, **more):
    files = files_of(tmp_path / "server", authority, authority)
    return ServiceSettings(
        listen=ANY_PORT, data=tmp_path, tls_client_authority=files["tls_authority"], **files, **more
    )


async def is_answered(address, **transport) -> bool:
    async with connect(address.replace("127.0.0.1", "localhost"), TransportSettings(**transport)) as channel:
        try:
            answer = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        except grpc.aio.AioRpcError:
            return False
        return answer.status == health_pb2.HealthCheckResponse.SERVING


async def test_a_tls_listener_answers_only_over_tls(tmp_path):
    ours = Authority("ours")
    files = files_of(tmp_path, ours, ours)
    async with grpc_server(ServiceSettings(listen=ANY_PORT, data=tmp_path, **files)) as address:
        assert await is_answered(address, tls_authority=files["tls_authority"])
        async with connect(address) as plaintext:
            with pytest.raises(grpc.aio.AioRpcError):
                await health_pb2_grpc.HealthStub(plaintext).Check(health_pb2.HealthCheckRequest())


async def test_incomplete_tls_settings_are_refused(tmp_path):
    Authority("ours").issue(tmp_path)
    with pytest.raises(Invalid, match="half set up"):
        await grpc_server(
            ServiceSettings(listen=ANY_PORT, data=tmp_path, tls_key=tmp_path / "key")
        ).__aenter__()


async def test_mutual_tls_accepts_only_certificates_from_its_authority(tmp_path):
    ours, theirs = Authority("ours"), Authority("theirs")
    async with grpc_server(mutual(tmp_path, ours)) as address:
        assert await is_answered(address, **files_of(tmp_path / "friend", ours, ours))
        assert not await is_answered(address, **files_of(tmp_path / "stranger", theirs, ours))
        assert not await is_answered(address, tls_authority=tmp_path / "friend/ca")


async def test_mutual_tls_without_a_certificate_is_refused(tmp_path):
    authority = mutual(tmp_path, Authority("ours")).tls_authority
    with pytest.raises(Invalid, match="needs TLS"):
        await grpc_server(
            ServiceSettings(listen=ANY_PORT, data=tmp_path, tls_client_authority=authority)
        ).__aenter__()


async def test_a_whole_authority_is_replaced_and_no_call_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "RELOAD_SECONDS", 0)
    old, new = Authority("old"), Authority("new")
    server, client = tmp_path / "server", tmp_path / "client"
    settings = TransportSettings(**files_of(client, old, old))
    async with (
        grpc_server(mutual(tmp_path, old, connection_seconds=0.2)) as address,
        connect(address.replace("127.0.0.1", "localhost"), settings) as channel,
    ):
        check = health_pb2_grpc.HealthStub(channel).Check

        async def call_over_fresh_connections() -> None:
            for _ in range(10):
                await check(health_pb2.HealthCheckRequest())
                await asyncio.sleep(0.05)

        for trusted, renewed in [(old.pem + new.pem, [server, client]), (new.pem, [])]:
            for folder in (server, client):
                (folder / "ca").write_bytes(trusted)
            await call_over_fresh_connections()
            for folder in renewed:
                (folder / "crt").write_bytes(new.pem)  # As if the certificate were copied before its key.
                await call_over_fresh_connections()
                new.issue(folder)
        assert not await is_answered(address, **files_of(tmp_path / "left-behind", old, new))
