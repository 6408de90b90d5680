"""Local mode's keys, made on first use and readable only by their owner."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from chambers_core.auth.keys import generate_key_pair
from chambers_core.auth.people import Issuer, PersonToken
from chambers_core.auth.tokens import SignedToken, Signer
from chambers_core.errors import Invalid
from chambers_core.validation import describe_errors
from chambers_vfs.paths import check_segment

_ISSUER = "chambers-local"
_HOLDERS = ("identity", "gateway", "runtime")


@dataclass(frozen=True)
class LocalKeys:
    """A key pair each for the gateway and the runtime, and `identity` in place of an identity provider."""

    folder: Path

    @classmethod
    def of(cls, data: Path) -> Self:
        return cls(data.resolve() / "keys")

    @classmethod
    def ensure(cls, data: Path) -> Self:
        keys = cls.of(data)
        if not keys.folder.exists():
            keys._make()
        return keys

    def private(self, holder: str) -> Path:
        return self.folder / f"{holder}.key"

    def public(self, holder: str) -> Path:
        return self.folder / f"{holder}.pub"

    @property
    def issuer(self) -> Issuer:
        return Issuer(issuer=_ISSUER, public_key=self.public("identity"), firms="any")

    def person_token(
        self,
        person: str,
        firm: str,
        *,
        principal: str = "lawyer",
        name: str | None = None,
        org: str | None = None,
    ) -> SignedToken:
        named = {"sub": person, "firm": firm, "org": org or firm}
        try:
            claims = PersonToken.model_validate(
                {"iss": _ISSUER, "principal": principal, "name": name, **named}
            )
        except ValidationError as error:
            raise Invalid(f"That does not describe a person ({describe_errors(error)}); mend it.") from None
        for scope_ref in named.values():
            check_segment(scope_ref)
        return Signer(self.private("identity")).sign(claims)

    def _make(self) -> None:
        # The folder appears whole or not at all, so two commands that start together end up with one set.
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = LocalKeys(Path(tempfile.mkdtemp(prefix=".keys-", dir=self.folder.parent)))
        try:
            for holder in _HOLDERS:
                for file, pem in zip(
                    (draft.private(holder), draft.public(holder)), generate_key_pair(), strict=True
                ):
                    file.touch(mode=0o600)
                    file.write_bytes(pem)
            draft.folder.rename(self.folder)
        except OSError:
            shutil.rmtree(draft.folder)
            if not self.folder.exists():
                raise
