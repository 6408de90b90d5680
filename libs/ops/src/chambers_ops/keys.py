"""The signing keys of local services. They are generated on first use, and only their owner can read them."""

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
_KEY_NAMES = ("identity", "gateway", "runtime")


@dataclass(frozen=True)
class LocalKeys:
    """Three key pairs: `gateway`, `runtime`, and `identity`, which replaces an identity provider."""

    folder: Path

    @classmethod
    def of(cls, data: Path) -> Self:
        return cls(data.resolve() / "keys")

    @classmethod
    def ensure(cls, data: Path) -> Self:
        """Returns the keys in a data folder, generating them if there are none."""
        keys = cls.of(data)
        if not keys.folder.exists():
            keys._generate()
        return keys

    def private(self, name: str) -> Path:
        return self.folder / f"{name}.key"

    def public(self, name: str) -> Path:
        return self.folder / f"{name}.pub"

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
        ids = {"sub": person, "firm": firm, "org": org or firm}
        try:
            claims = PersonToken.model_validate({"iss": _ISSUER, "principal": principal, "name": name, **ids})
        except ValidationError as error:
            raise Invalid(f"The person's details are invalid ({describe_errors(error)}); fix them.") from None
        for scope_ref in ids.values():
            check_segment(scope_ref)
        return Signer(self.private("identity")).sign(claims)

    def _generate(self) -> None:
        # The folder is renamed into place, so two commands that start together end up with one set of keys.
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        staged = LocalKeys(Path(tempfile.mkdtemp(prefix=".keys-", dir=self.folder.parent)))
        try:
            for name in _KEY_NAMES:
                for file, pem in zip(
                    (staged.private(name), staged.public(name)), generate_key_pair(), strict=True
                ):
                    file.touch(mode=0o600)
                    file.write_bytes(pem)
            staged.folder.rename(self.folder)
        except OSError:
            shutil.rmtree(staged.folder)
            if not self.folder.exists():
                raise
