"""Signing and checking the tokens that Chambers itself issues.

Each kind has its own `typ` header and audience, so none can stand in for another, even under one key.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import jwt
from pydantic import BaseModel, ConfigDict, ValidationError

from chambers_core.errors import Unauthenticated
from chambers_core.expiring import ExpiringCache
from chambers_core.keys import PublicKey, read_private_key, read_public_keys
from chambers_core.rereading import Reread

REMEMBERED_SECONDS = 5.0
"""How long a signature, made or checked, is reused. A key that has been withdrawn goes on for no longer."""


class Claims(BaseModel):
    """What a token says. A subclass is a kind of token."""

    model_config = ConfigDict(frozen=True)

    NOUN: ClassVar[str]
    TYPE: ClassVar[str]
    AUDIENCE: ClassVar[str]
    LIFETIME_SECONDS: ClassVar[int]

    @property
    def audience(self) -> str:
        return self.AUDIENCE


class RuntimeCredential(Claims):
    """The runtime's word, under its own key, that it is the runtime. It opens grants, and reaches no data."""

    NOUN = "runtime credential"
    TYPE = "chambers-runtime+jwt"
    AUDIENCE = "chambers:grants"
    LIFETIME_SECONDS = 60


class Grant(Claims):
    """Lets its holder act as one run. The run's terms stay in the gateway's record."""

    NOUN = "run grant"
    TYPE = "chambers-grant+jwt"
    AUDIENCE = "chambers:vfs"
    LIFETIME_SECONDS = 300

    firm: str
    run_id: str


C = TypeVar("C", bound=Claims)


@dataclass(frozen=True, repr=False)
class Signed:
    """A token, and its expiry in seconds since the epoch."""

    token: str
    expires_at: int


@dataclass(frozen=True)
class Verified(Generic[C]):
    claims: C
    expires_at: int
    token: str = field(repr=False)


class Signer:
    def __init__(self, private_key: Path) -> None:
        self._key = Reread(partial(read_private_key, private_key))
        self._recent: ExpiringCache[Claims, Signed] = ExpiringCache()

    def sign(self, claims: Claims, *, lifetime: int | None = None) -> Signed:
        expires_at = int(time.time()) + (claims.LIFETIME_SECONDS if lifetime is None else lifetime)
        payload = claims.model_dump(mode="json") | {"aud": claims.audience, "exp": expires_at}
        token = jwt.encode(payload, self._key.current(), "EdDSA", headers={"typ": claims.TYPE})
        return Signed(token, expires_at)

    def token_for(self, claims: Claims) -> str:
        """A token with nearly all its life left. Reusing one saves a signature here and a check there."""
        if (signed := self._recent.get(claims)) is None:
            signed = self.sign(claims)
            self._recent.put(claims, signed, until=remembered_until(signed.expires_at))
        return signed.token


class Verifier(Generic[C]):
    """Accepts one kind of token."""

    def __init__(self, kind: type[C], public_keys: Path, audiences: Sequence[str] = ()) -> None:
        self._kind = kind
        self._keys = Reread(partial(read_public_keys, public_keys))
        self._audiences = audiences or [kind.AUDIENCE]
        self._known: ExpiringCache[str, Verified[C]] = ExpiringCache()

    def verify(self, token: str) -> Verified[C]:
        if (verified := self._known.get(token)) is None:
            verified = self._check(token)
            self._known.put(token, verified, until=remembered_until(verified.expires_at))
        return verified

    def _check(self, token: str) -> Verified[C]:
        noun = self._kind.NOUN
        if type_of(token) != self._kind.TYPE:
            raise not_valid(noun)
        payload = decode(token, noun, self._keys.current(), self._audiences)
        try:
            return Verified(self._kind.model_validate(payload), int(payload["exp"]), token)
        except ValidationError:
            raise not_valid(noun) from None


def remembered_until(expires_at: int) -> float:
    return min(expires_at, time.time() + REMEMBERED_SECONDS)


def type_of(token: str) -> str:
    """The kind that a token claims to be, unchecked."""
    return _type_in(token.partition(".")[0])


@lru_cache(maxsize=64)
def _type_in(header: str) -> str:
    try:
        return str(jwt.get_unverified_header(f"{header}..").get("typ", ""))
    except jwt.PyJWTError:
        return ""


def decode(token: str, noun: str, keys: Sequence[PublicKey], audiences: Sequence[str]) -> dict[str, Any]:
    """The payload of an unexpired token that one of the keys signed for one of the audiences."""
    for key in keys:
        try:
            # `iat` goes unchecked, or an issuer whose clock is a second ahead would lock people out.
            return jwt.decode(
                token,
                key.key,
                algorithms=[key.algorithm],
                audience=audiences,
                options={"require": ["exp", "aud"], "verify_iat": False},
            )
        except jwt.ExpiredSignatureError:
            raise Unauthenticated(f"The {noun} has expired; get a new one.") from None
        except jwt.PyJWTError:
            continue
    raise not_valid(noun)


def seconds_left(token: str) -> int:
    """Of a token that has been verified."""
    return int(int(jwt.decode(token, options={"verify_signature": False})["exp"]) - time.time())


def not_valid(noun: str) -> Unauthenticated:
    return Unauthenticated(f"The token is not a valid {noun} for this service; send one that is.")
