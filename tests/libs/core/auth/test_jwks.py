"""The keys that an identity provider publishes."""

import asyncio
import json
import threading
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from pydantic import ValidationError

from chambers_core.auth import jwks, tokens
from chambers_core.auth.people import Issuer, PersonVerifier
from chambers_core.errors import Unauthenticated, Unavailable
from tests.support.gateway import eventually
from tests.support.stand_in import Handler, StandIn


class JwksHandler(Handler):
    def do_GET(self) -> None:
        self.server.fetches += 1
        self.server.answering.wait()
        self.send_json(self.server.status, json.dumps({"keys": self.server.published}))


class Provider(StandIn):
    def __init__(self) -> None:
        super().__init__(JwksHandler)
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
def provider(monkeypatch):
    monkeypatch.setattr(tokens, "CACHE_SECONDS", 0)
    monkeypatch.setattr(jwks, "COOLDOWN_SECONDS", 0)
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


async def test_withdrawn_keys_and_encryption_keys_are_refused(provider, monkeypatch):
    token = provider.token_under_new_key("first")
    await provider.people.verify(token)
    provider.published.pop()
    monkeypatch.setattr(jwks, "REFRESH_SECONDS", 0)
    for each in (token, provider.token_under_new_key("other", use="enc")):
        with pytest.raises(Unauthenticated):
            await provider.people.verify(each)


async def test_known_keys_outlast_an_outage_but_not_for_ever(provider, monkeypatch):
    token = provider.token_under_new_key("first")
    await provider.people.verify(token)
    provider.status = 503
    monkeypatch.setattr(jwks, "REFRESH_SECONDS", 0)
    await provider.people.verify(token)
    monkeypatch.setattr(jwks, "MAX_STALE_SECONDS", 0)
    with pytest.raises(Unavailable, match="identity provider"):
        await provider.people.verify(token)


async def test_an_empty_key_set_withdraws_every_key(provider, monkeypatch):
    token = provider.token_under_new_key("first")
    await provider.people.verify(token)
    provider.published.clear()
    monkeypatch.setattr(jwks, "REFRESH_SECONDS", 0)
    with pytest.raises(Unauthenticated):
        await provider.people.verify(token)


@pytest.mark.parametrize("malformed", ["down", {"error": "down"}, ["down"]])
async def test_a_malformed_key_set_is_an_outage(provider, monkeypatch, malformed):
    token = provider.token_under_new_key("first")
    await provider.people.verify(token)
    provider.published = malformed
    monkeypatch.setattr(jwks, "REFRESH_SECONDS", 0)
    assert (await provider.people.verify(token)).id == "first"


async def test_a_fetch_over_loopback_does_not_use_a_proxy(provider, monkeypatch):
    with Provider() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        await provider.people.verify(provider.token_under_new_key("first"))
        assert (provider.fetches, proxy.fetches) == (1, 0)


def test_keys_are_not_fetched_in_the_clear():
    with pytest.raises(ValidationError, match="https"):
        Issuer(issuer="id", jwks_url="http://id.example/keys", firms="any")
