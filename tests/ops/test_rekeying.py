"""Mutual TLS, an identity provider's JWKS, and replacing keys while services run."""

import asyncio
import json
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler

import grpc
import jwt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from grpc_health.v1 import health_pb2, health_pb2_grpc
from pydantic import ValidationError

from chambers_cli.local.keys import LocalKeys
from chambers_core import jwks, rereading, tokens
from chambers_core.channels import connect
from chambers_core.errors import Invalid, Unauthenticated, Unavailable
from chambers_core.keys import new_key_pair
from chambers_core.people import Issuer, PersonVerifier
from chambers_core.serving import listening
from chambers_core.settings import ServiceSettings, TransportSettings
from chambers_vfs.client import Vfs
from chambers_vfs.ops import Op, Scope
from tests.support.gateway import eventually, running_gateway
from tests.support.stand_in import StandIn
from tests.support.trust import ANY_PORT, Trust

PEM = serialization.Encoding.PEM


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(rereading, "REREAD_SECONDS", 0)
    monkeypatch.setattr(tokens, "REMEMBERED_SECONDS", 0)
    monkeypatch.setattr(jwks, "APART_SECONDS", 0)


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
            return bool(await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()))
        except grpc.aio.AioRpcError:
            return False


async def test_mutual_tls_answers_only_callers_that_its_authority_vouches_for(tmp_path):
    ours, theirs = Authority("ours"), Authority("theirs")
    async with listening(mutual(tmp_path, ours)) as address:
        assert await is_answered(address, **files_of(tmp_path / "friend", ours, ours))
        assert not await is_answered(address, **files_of(tmp_path / "stranger", theirs, ours))
        assert not await is_answered(address, tls_authority=tmp_path / "friend/ca")


async def test_mutual_tls_without_a_certificate_is_refused(tmp_path):
    authority = mutual(tmp_path, Authority("ours")).tls_authority
    with pytest.raises(Invalid, match="needs TLS"):
        await listening(
            ServiceSettings(listen=ANY_PORT, data=tmp_path, tls_client_authority=authority)
        ).__aenter__()


async def test_a_whole_authority_is_replaced_and_no_call_fails(tmp_path):
    old, new = Authority("old"), Authority("new")
    server, client = tmp_path / "server", tmp_path / "client"
    settings = TransportSettings(**files_of(client, old, old))
    async with (
        listening(mutual(tmp_path, old, connection_seconds=0.2)) as address,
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


@pytest.mark.parametrize("holder", ["gateway", "runtime", "identity"])
async def test_a_signing_key_is_replaced_and_no_call_fails(tmp_path, holder):
    trust = Trust(keys := LocalKeys.ensure(tmp_path))
    async with running_gateway(trust, tmp_path) as gateway:
        matter, grants = await gateway.open_matter(), gateway.grants

        async def work() -> Vfs:
            await grants.catalogue()
            run = await gateway.run(Scope.MATTER, matter, {"matters": [Op.READ]})
            await run.vfs.read(f"matters://acme/{matter}")
            return run.vfs

        signed_before = {
            "gateway": await work(),
            "runtime": Vfs(gateway.channel, trust.sign("runtime", tokens.RuntimeCredential())),
            "identity": gateway.vfs(),
        }[holder]
        private, public = new_key_pair()
        for file, content in [
            (keys.public(holder), keys.public(holder).read_bytes() + public),
            (keys.private(holder), private),
        ]:
            file.write_bytes(content)
            await work()
            await signed_before.catalogue()
        keys.public(holder).write_bytes(public)
        await work()
        with pytest.raises(Unauthenticated):
            await signed_before.catalogue()


class Provider(StandIn):
    def __init__(self) -> None:
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                provider.fetches += 1
                provider.answering.wait()
                provider.send_json(self, provider.status, json.dumps({"keys": provider.published}))

            def log_message(self, *_) -> None:
                pass

        super().__init__(Handler)
        self.fetches, self.status, self.answering = 0, 200, threading.Event()
        self.published = [{"kty": "oct", "k": "c2VjcmV0", "kid": "shared"}, {"kty": "unknown"}]
        self.answering.set()
        self.people = PersonVerifier([Issuer(issuer="id", jwks_url=f"{self.url}/keys", firms=["acme"])])

    def token_under_new_key(self, kid: str, algorithm: str = "ES256", *, use: str = "sig") -> str:
        key = (
            rsa.generate_private_key(65537, 2048)
            if algorithm == "RS256"
            else ec.generate_private_key(ec.SECP256R1())
        )
        jwk = jwt.get_algorithm_by_name(algorithm).to_jwk(key.public_key(), as_dict=True)
        self.published.append(jwk | {"kid": kid, "use": use})
        claims = {
            "iss": "id",
            "aud": "chambers",
            "sub": kid,
            "firm": "acme",
            "org": "acme",
            "principal": "lawyer",
        }
        return jwt.encode(claims | {"exp": time.time() + 600}, key, algorithm, {"kid": kid})


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider


async def test_published_keys_are_cached_and_fetched_again_for_an_unknown_one(provider):
    first = provider.token_under_new_key("first", "RS256")
    assert {each.id for each in await asyncio.gather(*map(provider.people.verify, [first] * 20))} == {"first"}
    await provider.people.verify(first)
    assert provider.fetches == 1

    provider.answering.clear()
    waiting = asyncio.create_task(provider.people.verify(provider.token_under_new_key("second")))
    await eventually(lambda: provider.fetches == 2)
    assert ((await provider.people.verify(first)).id, waiting.done()) == ("first", False)
    provider.answering.set()
    assert (await waiting).id == "second"


async def test_a_withdrawn_key_or_one_for_encryption_signs_nothing(provider, monkeypatch):
    token = provider.token_under_new_key("first")
    await provider.people.verify(token)
    provider.published.pop()
    monkeypatch.setattr(jwks, "FRESH_SECONDS", 0)
    for each in (token, provider.token_under_new_key("other", use="enc")):
        with pytest.raises(Unauthenticated):
            await provider.people.verify(each)


async def test_known_keys_outlast_an_outage_but_not_for_ever(provider, monkeypatch):
    token = provider.token_under_new_key("first")
    await provider.people.verify(token)
    provider.status = 503
    monkeypatch.setattr(jwks, "FRESH_SECONDS", 0)
    await provider.people.verify(token)
    monkeypatch.setattr(jwks, "STALE_SECONDS", 0)
    with pytest.raises(Unavailable, match="identity provider"):
        await provider.people.verify(token)


def test_keys_are_not_fetched_in_the_clear():
    with pytest.raises(ValidationError, match="https"):
        Issuer(issuer="id", jwks_url="http://id.example/keys", firms="any")
