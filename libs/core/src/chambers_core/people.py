"""People, and the tokens in which a firm's identity provider vouches for them."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import jwt
from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from chambers_core.errors import Unauthenticated
from chambers_core.expiring import ExpiringCache
from chambers_core.keys import read_public_keys
from chambers_core.tokens import Claims, decode, not_valid, type_of
from chambers_core.validation import problems

Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]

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
    public_key: Path
    firms: frozenset[str] | Literal["any"]


class PersonVerifier:
    """Accepts tokens from the configured issuers, and remembers a good one until it expires."""

    def __init__(self, issuers: Sequence[Issuer]) -> None:
        self._issuers = {each.issuer: (each, read_public_keys(each.public_key)) for each in issuers}
        self._known: ExpiringCache[str, Person] = ExpiringCache()

    def verify(self, token: str) -> Person:
        if (person := self._known.get(token)) is None:
            person, expires_at = self._check(token)
            self._known.put(token, person, until=expires_at)
        return person

    def _check(self, token: str) -> tuple[Person, int]:
        claimed = _claimed_issuer(token)
        if claimed not in self._issuers or type_of(token).lower() not in _PERSON_TOKEN_TYPES:
            raise not_valid(PersonToken.NOUN)
        issuer, keys = self._issuers[claimed]
        payload = decode(token, PersonToken.NOUN, keys, [issuer.audience])
        person = _person_in(payload)
        if issuer.firms != "any" and person.firm not in issuer.firms:
            raise Unauthenticated(
                "The token's issuer may not name that firm; sign in through the firm's own."
            )
        return person, int(payload["exp"])


def _claimed_issuer(token: str) -> str:
    try:
        return str(jwt.decode(token, options={"verify_signature": False}).get("iss"))
    except jwt.PyJWTError:
        raise not_valid(PersonToken.NOUN) from None


def _person_in(payload: dict[str, Any]) -> Person:
    try:
        return PersonToken.model_validate(payload).person
    except ValidationError as error:
        raise Unauthenticated(
            f"The person token's claims are wrong ({problems(error)}); mend them at the identity provider."
        ) from None
