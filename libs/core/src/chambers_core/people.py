"""People, and the tokens in which a firm's identity provider vouches for them."""

from collections.abc import Awaitable, Callable, Sequence
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import jwt
from pydantic import BaseModel, ConfigDict, HttpUrl, StringConstraints, ValidationError, model_validator

from chambers_core.addresses import is_loopback
from chambers_core.errors import Unauthenticated
from chambers_core.expiring import ExpiringCache
from chambers_core.keys import PublicKey, read_public_keys
from chambers_core.patterns import NO_NUL
from chambers_core.rereading import Reread
from chambers_core.tokens import Claims, decode, not_valid, remembered_until, type_of
from chambers_core.validation import problems

Name = Annotated[str, StringConstraints(min_length=1, max_length=200), NO_NUL]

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
    def _has_one_safe_source_of_keys(self) -> Self:
        if (self.public_key is None) == (self.jwks_url is None):
            raise ValueError("give each issuer either public_key or jwks_url")
        if (url := self.jwks_url) and url.scheme != "https" and not is_loopback(f"{url.host}:{url.port}"):
            raise ValueError("a jwks_url must begin with https://")
        return self


class PersonVerifier:
    """Accepts tokens from the configured issuers."""

    def __init__(self, issuers: Sequence[Issuer]) -> None:
        self._issuers = {each.issuer: (each, _keys_of(each)) for each in issuers}
        self._known: ExpiringCache[str, Person] = ExpiringCache()

    async def verify(self, token: str) -> Person:
        if (person := self._known.get(token)) is None:
            person, expires_at = await self._check(token)
            self._known.put(token, person, until=remembered_until(expires_at))
        return person

    async def _check(self, token: str) -> tuple[Person, int]:
        claimed, key_id = _claimed_signer(token)
        if claimed not in self._issuers or type_of(token).lower() not in _PERSON_TOKEN_TYPES:
            raise not_valid(PersonToken.NOUN)
        issuer, keys_named = self._issuers[claimed]
        payload = decode(token, PersonToken.NOUN, await keys_named(key_id), [issuer.audience])
        person = _person_in(payload)
        if issuer.firms != "any" and person.firm not in issuer.firms:
            raise Unauthenticated(
                "The token's issuer may not name that firm; sign in through the firm's own."
            )
        return person, int(payload["exp"])


def _keys_of(issuer: Issuer) -> Callable[[str | None], Awaitable[Sequence[PublicKey]]]:
    if issuer.public_key is None:
        # Only now, since its HTTP client is slow to import.
        from chambers_core.jwks import PublishedKeys

        return PublishedKeys(str(issuer.jwks_url)).named
    in_file = Reread(partial(read_public_keys, issuer.public_key))

    async def all_of_them(_: str | None) -> Sequence[PublicKey]:
        return in_file.current()

    return all_of_them


def _claimed_signer(token: str) -> tuple[str, str | None]:
    """The issuer and the id of its key, unchecked."""
    try:
        parts = jwt.decode_complete(token, options={"verify_signature": False})
        return str(parts["payload"].get("iss")), parts["header"].get("kid")
    except jwt.PyJWTError:
        raise not_valid(PersonToken.NOUN) from None


def _person_in(payload: dict[str, Any]) -> Person:
    try:
        return PersonToken.model_validate(payload).person
    except ValidationError as error:
        raise Unauthenticated(
            f"The person token's claims are wrong ({problems(error)}); mend them at the identity provider."
        ) from None
