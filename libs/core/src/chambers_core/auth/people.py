"""People, and the tokens from a firm's identity provider that identify them."""

from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import jwt
from cachetools import TLRUCache
from pydantic import BaseModel, ConfigDict, HttpUrl, StringConstraints, ValidationError, model_validator

from chambers_core.addresses import is_loopback
from chambers_core.auth.keys import PublicKey, Reloader, read_public_keys
from chambers_core.auth.tokens import Claims, VerifiedToken, decode, invalid_token, token_cache, token_type
from chambers_core.errors import Unauthenticated
from chambers_core.patterns import NO_NUL
from chambers_core.validation import describe_errors

Name = Annotated[str, StringConstraints(min_length=1, max_length=200), NO_NUL]

current_firm: ContextVar[str] = ContextVar("current_firm", default="")
"""The firm whose call is being served, if any. It chooses a database write's lock, and grants nothing."""

# What identity providers put in `typ`. None of the tokens that Chambers issues has one of these.
_PERSON_TOKEN_TYPES = {"", "jwt", "at+jwt", "application/at+jwt"}


class Principal(StrEnum):
    LAWYER = "lawyer"
    ADMIN = "admin"
    SERVICE = "service"


class Person(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: Name
    name: Name
    firm: Name
    org: Name
    principal: Principal
    actor_identity_id: Name


class PersonToken(Claims):
    """The claims that Chambers reads from an identity provider's token, and signs itself in local mode."""

    NOUN = "person token"
    TYPE = "JWT"
    AUDIENCE = "chambers"
    LIFETIME_SECONDS = 12 * 3600

    iss: str
    sub: Name
    firm: Name
    org: Name
    principal: Principal
    name: Name | None = None
    actor_identity_id: Name | None = None

    @property
    def person(self) -> Person:
        return Person(
            id=self.sub,
            name=self.name or self.sub,
            firm=self.firm,
            org=self.org,
            principal=self.principal,
            actor_identity_id=self.actor_identity_id or self.sub,
        )


class Issuer(BaseModel):
    """An identity provider, and the firms whose people it may name."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    issuer: str
    audience: str = PersonToken.AUDIENCE
    public_key: Path | None = None
    jwks_url: HttpUrl | None = None
    firms: frozenset[str] | Literal["any"]

    @model_validator(mode="after")
    def _check_key_source(self) -> Self:
        if (self.public_key is None) == (self.jwks_url is None):
            raise ValueError("give each issuer either public_key or jwks_url")
        if (url := self.jwks_url) and url.scheme != "https" and not is_loopback(f"{url.host}:{url.port}"):
            raise ValueError("a jwks_url must begin with https://")
        return self


class PersonVerifier:
    """Accepts tokens from the configured issuers."""

    def __init__(self, issuers: Sequence[Issuer]) -> None:
        self._issuers = {each.issuer: (each, _key_finder(each)) for each in issuers}
        self._cache: TLRUCache[str, VerifiedToken[Person]] = token_cache()

    async def verify(self, token: str) -> Person:
        if (verified := self._cache.get(token)) is None:
            verified = self._cache[token] = await self._check(token)
        current_firm.set(verified.claims.firm)
        return verified.claims

    async def _check(self, token: str) -> VerifiedToken[Person]:
        claimed, key_id = _unverified_signer(token)
        if claimed not in self._issuers or token_type(token).lower() not in _PERSON_TOKEN_TYPES:
            raise invalid_token(PersonToken.NOUN)
        issuer, find_keys = self._issuers[claimed]
        payload = decode(token, PersonToken.NOUN, await find_keys(key_id), [issuer.audience])
        person = _parse_person(payload)
        if issuer.firms != "any" and person.firm not in issuer.firms:
            raise Unauthenticated(
                "The token's issuer may not name that firm; sign in through the firm's own."
            )
        return VerifiedToken(person, int(payload["exp"]), token)


def _key_finder(issuer: Issuer) -> Callable[[str | None], Awaitable[Sequence[PublicKey]]]:
    if issuer.public_key is None:
        # Imported late, because its HTTP client is slow to load.
        from chambers_core.auth.jwks import RemoteKeySet

        return RemoteKeySet(str(issuer.jwks_url)).find
    key_file = Reloader(partial(read_public_keys, issuer.public_key))

    async def all_keys(_: str | None) -> Sequence[PublicKey]:
        return key_file.current()

    return all_keys


def _unverified_signer(token: str) -> tuple[str, str | None]:
    """Return the token's issuer and key id, without verifying them."""
    try:
        parts = jwt.decode_complete(token, options={"verify_signature": False})
        return str(parts["payload"].get("iss")), parts["header"].get("kid")
    except jwt.PyJWTError:
        raise invalid_token(PersonToken.NOUN) from None


def _parse_person(payload: dict[str, Any]) -> Person:
    try:
        return PersonToken.model_validate(payload).person
    except ValidationError as error:
        raise Unauthenticated(
            f"The person token's claims are wrong ({describe_errors(error)}); "
            "fix them at the identity provider."
        ) from None
