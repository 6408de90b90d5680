import asyncio
import base64
import hashlib
import hmac
import json
import time

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from chambers_core.auth.people import Issuer, PersonVerifier
from chambers_core.auth.tokens import (
    CACHE_SECONDS,
    Grant,
    RuntimeCredential,
    SignedToken,
    Signer,
    Verifier,
    token_cache,
)
from chambers_core.errors import Invalid, Unauthenticated

GRANT = Grant(firm="acme", run_id="r")
NEW_KEY = {
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
}


def segment(value: dict | bytes) -> str:
    raw = value if isinstance(value, bytes) else json.dumps(value).encode()
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


class Provider:
    """A firm's identity provider, which signs with PyJWT alone."""

    def __init__(self, folder, firm="acme", algorithm="EdDSA"):
        self._key, self._algorithm, self._firm = NEW_KEY[algorithm](), algorithm, firm
        self.issuer = Issuer(issuer=f"{firm}-id", public_key=folder / f"{firm}.pub", firms={firm})
        self.issuer.public_key.write_bytes(
            self._key.public_key().public_bytes(
                serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
            )
        )

    def token(self, typ="JWT", **changes):
        claims = {"iss": self.issuer.issuer, "aud": "chambers", "exp": time.time() + 60, "sub": "alice"}
        claims |= {"firm": self._firm, "org": "group", "principal": "lawyer"} | changes
        given = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(given, self._key, self._algorithm, headers={"typ": typ})


@pytest.fixture
def grants(trust):
    return Verifier(Grant, trust.keys.public("gateway"))


def test_a_token_is_valid_only_as_its_own_kind_even_with_one_key(trust, grants):
    assert grants.verify(trust.sign("gateway", GRANT)).claims == GRANT
    with pytest.raises(Unauthenticated, match="not a valid run grant"):
        grants.verify(trust.sign("gateway", RuntimeCredential()))


def test_a_token_cannot_be_altered_or_choose_its_algorithm(trust, grants):
    header, _, signature = trust.sign("gateway", GRANT).split(".")
    claims = segment({"firm": "rival", "run_id": "r", "aud": Grant.AUDIENCE, "exp": time.time() + 60})
    symmetric = f"{segment({'alg': 'HS256', 'typ': Grant.TYPE})}.{claims}"
    mac = hmac.digest(trust.keys.public("gateway").read_bytes(), symmetric.encode(), hashlib.sha256)

    for token in (
        f"{header}.{claims}.{signature}",
        f"{segment({'alg': 'none', 'typ': Grant.TYPE})}.{claims}.",
        f"{symmetric}.{segment(mac)}",
    ):
        with pytest.raises(Unauthenticated):
            grants.verify(token)


async def test_a_cached_token_still_expires(trust, grants, tmp_path):
    provider = Provider(tmp_path)
    grant = Signer(trust.keys.private("gateway")).sign(GRANT, lifetime=2)
    people, token = PersonVerifier([provider.issuer]), provider.token(exp=grant.expires_at)
    grants.verify(grant.token)
    await people.verify(token)

    await asyncio.sleep(max(0, grant.expires_at - time.time()) + 0.01)

    with pytest.raises(Unauthenticated, match="expired"):
        grants.verify(grant.token)
    with pytest.raises(Unauthenticated, match="expired"):
        await people.verify(token)


def test_an_old_and_a_new_key_can_overlap(trust, tmp_path):
    both = tmp_path / "both.pub"
    both.write_bytes(trust.keys.public("gateway").read_bytes() + trust.keys.public("runtime").read_bytes())

    for holder in ("gateway", "runtime"):
        assert Verifier(Grant, both).verify(trust.sign(holder, GRANT)).claims == GRANT


def test_the_wrong_key_file_is_named(trust, tmp_path):
    with pytest.raises(Invalid, match=r"gateway\.pub is not an Ed25519 private key"):
        Signer(trust.keys.public("gateway"))
    with pytest.raises(Invalid, match=r"gateway\.key is not a file of public keys"):
        Verifier(Grant, trust.keys.private("gateway"))
    with pytest.raises(Invalid, match="Cannot read"):
        Signer(tmp_path / "missing")


@pytest.mark.parametrize("algorithm", NEW_KEY)
async def test_a_providers_token_names_the_person(tmp_path, algorithm):
    provider = Provider(tmp_path, algorithm=algorithm)

    person = await PersonVerifier([provider.issuer]).verify(
        provider.token(name="Alice A", iat=time.time() + 5)
    )

    assert (person.id, person.name, person.firm, person.actor_identity_id) == (
        "alice",
        "Alice A",
        "acme",
        "alice",
    )


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"iss": "stranger"}, "not a valid"),
        ({"iss": "rival-id", "firm": "rival"}, "not a valid"),
        ({"firm": "rival"}, "may not name that firm"),
        ({"aud": "another-product"}, "not a valid"),
        ({"typ": Grant.TYPE}, "not a valid"),
        ({"exp": None}, "not a valid"),
        ({"exp": 1}, "expired"),
        ({"nbf": 2**33}, "not a valid"),
        ({"org": None}, "org: Field required"),
        ({"sub": "a\0"}, "sub"),
        ({"principal": "root"}, "principal"),
    ],
    ids=str,
)
async def test_a_person_token_must_be_right_in_every_claim(tmp_path, changes, reason):
    ours, theirs = Provider(tmp_path), Provider(tmp_path, "rival")

    with pytest.raises(Unauthenticated, match=reason):
        await PersonVerifier([ours.issuer, theirs.issuer]).verify(ours.token(**changes))


def test_a_token_is_cached_for_a_few_seconds_and_never_past_its_expiry():
    cache, now = token_cache(), time.time()
    for name, expires_at in {"expired": now - 1, "valid": now + 3600}.items():
        cache[name] = SignedToken(name, expires_at)

    assert list(cache) == ["valid"]
    cache.expire(time.time() + CACHE_SECONDS)
    assert not cache
