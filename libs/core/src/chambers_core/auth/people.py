"""People, and the tokens from a firm's identity provider that identify them."""

import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import jwt
from cachetools import TLRUCache
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    StringConstraints,
    ValidationError,
    model_validator,
)

from chambers_core.addresses import is_loopback
from chambers_core.auth.keys import PublicKey, Reloader, read_public_keys
from chambers_core.auth.tokens import (
    Claims,
    VerifiedToken,
    decode,
    expired_token,
    invalid_token,
    token_cache,
    token_type,
)
from chambers_core.errors import Unauthenticated
from chambers_core.patterns import NO_NUL

Name = Annotated[str, StringConstraints(min_length=1, max_length=200), NO_NUL]

current_firm: ContextVar[str] = ContextVar("current_firm", default="")
"""The firm whose call is being served, if any. It chooses a database write's lock, and grants nothing."""

# What identity providers put in `typ`. None of the tokens that Chambers issues has one of these.
_PERSON_TOKEN_TYPES = {"", "jwt", "at+jwt", "application/at+jwt"}
_CLOCK_LEEWAY_SECONDS = 60
_NAME_CLAIMS = ("preferred_username", "email", "upn", "sub")
# An email address, or a short user name such as `alice.achebe` or `paralegal-2`.
_HANDLE = re.compile(r"[^@|\s]+@[^@|\s]+\.\w+|[^\W\d_](?:[^\W\d]|[ .'’-]){0,39}\d{0,2}")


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
    former_ids: tuple[Name, ...] = Field((), exclude_if=lambda ids: not ids)
    """Other ids by which the firm has known this person. A wall against any of them holds."""


class PersonToken(Claims):
    """The claims that an issuer gives unless it names others. Chambers signs these itself in local mode."""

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


class ClaimNames(BaseModel):
    """The top-level claim that gives each fact. A name is taken whole, so it may be a URL."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str = "sub"
    name: str = "name"
    firm: str = "firm"
    org: str = "org"
    roles: str = "principal"
    """Its value is one role or a list of them."""
    former_ids: frozenset[str] = frozenset()
    """Claims that give a person's ids at an earlier identity provider."""
    retired_ids: frozenset[str] = frozenset()
    """Claims that once gave the id, and that tokens may now lack, since their walls have been set again."""


class Issuer(BaseModel):
    """An identity provider, and the firms whose people it may name."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    issuer: str
    """The token's `iss`."""
    audience: str = PersonToken.AUDIENCE
    """The token's `aud`, which is `chambers` by default."""
    public_key: Path | None = None
    """A PEM file of one or more Ed25519, RSA or P-256 keys."""
    jwks_url: HttpUrl | None = None
    """The HTTPS address of a key set, in place of `public_key`."""
    firms: frozenset[str] | Literal["any"] | None = None
    """The firms that a token's claim may name."""
    firm: Name | None = None
    """Everyone's firm, in place of a claim. It is their org too, unless a claim gives one."""
    claims: ClaimNames = ClaimNames()
    roles: dict[str, Principal] = {}
    """The principal that each of the provider's roles or groups gives. `admin` outranks `lawyer`."""
    default_principal: Literal[Principal.LAWYER, Principal.SERVICE] | None = None
    """For someone with none of those roles. Without it, they are refused."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.firm is None) == (self.firms is None):
            raise ValueError("give each issuer either firm or firms")
        if (self.public_key is None) == (self.jwks_url is None):
            raise ValueError("give each issuer either public_key or jwks_url")
        if (url := self.jwks_url) and url.scheme != "https" and not is_loopback(f"{url.host}:{url.port}"):
            raise ValueError("a jwks_url must begin with https://")
        return self

    def read_person(self, payload: Mapping[str, Any]) -> Person:
        """`payload` is that of a token which this issuer signed."""
        names = self.claims
        person_id, firm = payload.get(names.id), self.firm or payload.get(names.firm)
        labels = (payload.get(each) for each in (*_NAME_CLAIMS, names.id))
        fields = {
            "id": person_id,
            # The other side sees this name on tracked changes, so the firm's is better than an opaque id.
            "name": payload.get(names.name)
            if _is_name(payload.get(names.name))
            else next(filter(_is_handle, labels), firm),
            "firm": firm,
            "org": payload.get(names.org, self.firm),
            "principal": self._principal(payload.get(names.roles)),
            "actor_identity_id": payload.get("actor_identity_id") or person_id,
        }
        try:
            person = Person.model_validate({name: each for name, each in fields.items() if each is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            claim = getattr(names, str(problem["loc"][0]), problem["loc"][0])
            raise _wrong_claims(f"{claim}: {problem['msg']}") from None
        if self.firms not in (None, "any") and person.firm not in (self.firms or ()):
            raise Unauthenticated(
                "The token's issuer may not name that firm; sign in through the firm's own."
            )
        return person

    def _principal(self, claimed: object) -> Principal:
        # Only the `principal` claim is written for Chambers. Elsewhere, `admin` may be another system's.
        is_own = self.claims.roles == ClaimNames().roles
        known = self.roles or ({each.value: each for each in Principal} if is_own else {})
        held = {known.get(str(role)) for role in (claimed if isinstance(claimed, list) else [claimed])}
        ranked = (Principal.ADMIN, Principal.LAWYER, Principal.SERVICE)
        if found := next((each for each in ranked if each in held), self.default_principal):
            return found
        raise _wrong_claims(f"{self.claims.roles}: no role there gives access to Chambers")


IdClaimLog = Callable[[str, Issuer], Awaitable[Mapping[str, bool]]]
"""Records an issuer's claim for a firm's ids. Returns all the firm's, and whether each was this issuer's."""


class PersonVerifier:
    """Accepts tokens from the configured issuers."""

    def __init__(self, issuers: Sequence[Issuer], id_claims: IdClaimLog | None = None) -> None:
        """A service that decides access gives `id_claims`, so that people have their `former_ids`."""
        self._id_claims = id_claims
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
        keys = await find_keys(key_id)
        payload = decode(token, PersonToken.NOUN, keys, [issuer.audience], _CLOCK_LEEWAY_SECONDS)
        # The leeway is for `nbf`, since the provider's clock may be ahead. It extends no token.
        if payload["exp"] <= time.time():
            raise expired_token(PersonToken.NOUN)
        person = issuer.read_person(payload)
        if self._id_claims:
            current_firm.set(person.firm)
            person = _with_former_ids(
                person, payload, issuer.claims, await self._id_claims(person.firm, issuer)
            )
        return VerifiedToken(person, int(payload["exp"]), token)


def _with_former_ids(
    person: Person, payload: Mapping[str, Any], names: ClaimNames, used: Mapping[str, bool]
) -> Person:
    # `sub` is the default, so it may have been used before any other claim was recorded.
    given = {claim: _read_ids(payload.get(claim)) for claim in {"sub", *used, *names.former_ids}}
    required = {claim for claim, is_own in used.items() if is_own} - names.retired_ids
    if missing := sorted(claim for claim in required if not given[claim]):
        raise Unauthenticated(
            f"This firm's ids once came from the claim {missing[0]}, and walls may be set on them. The token "
            "lacks that claim; put it back, or set the walls again and list it in the issuer's retired_ids."
        )
    ids = set[str]().union(*given.values())
    return person.model_copy(update={"former_ids": tuple(sorted(ids - {person.id}))})


def _read_ids(value: object) -> set[str]:
    """A provider may send an attribute as a list, and one that has no value as null or empty."""
    return {str(each) for each in (value if isinstance(value, list) else [value]) if each not in (None, "")}


def _is_name(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "|" not in value


def _is_handle(value: object) -> bool:
    return isinstance(value, str) and bool(_HANDLE.fullmatch(value))


def _wrong_claims(problem: str) -> Unauthenticated:
    return Unauthenticated(
        f"The person token's claims are wrong ({problem}); fix them at the identity provider, "
        "or map them in the issuer's settings."
    )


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
