"""Reads and reloads key files. Keys are asymmetric, so a service that verifies a token cannot sign one."""

import logging
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Self, TypeVar

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from chambers_core.errors import Invalid

log = logging.getLogger(__name__)

T = TypeVar("T")

RELOAD_SECONDS = 1.0
_PUBLIC_PEM = re.compile(rb"-----BEGIN PUBLIC KEY-----.+?-----END PUBLIC KEY-----", re.DOTALL)


@dataclass(frozen=True)
class PublicKey:
    """A key with the one algorithm that it is used for, so that a token cannot choose its own."""

    key: ed25519.Ed25519PublicKey | rsa.RSAPublicKey | ec.EllipticCurvePublicKey
    algorithm: str

    @classmethod
    def if_supported(cls, key: object) -> Self | None:
        match key:
            case ed25519.Ed25519PublicKey():
                return cls(key, "EdDSA")
            case rsa.RSAPublicKey():
                return cls(key, "RS256")
            case ec.EllipticCurvePublicKey(curve=ec.SECP256R1()):
                return cls(key, "ES256")
        return None


class Reloader(Generic[T]):
    """Reloads a key or certificate at most once a second, so that an operator can replace it at any time.

    While the file is invalid, such as when it is half written, the last good value stays in use.
    """

    def __init__(self, load: Callable[[], T]) -> None:
        self._load = load
        self._value = load()
        self._loaded_at = time.monotonic()
        self._last_error = ""

    def current(self) -> T:
        if (now := time.monotonic()) - self._loaded_at >= RELOAD_SECONDS:
            self._loaded_at = now
            try:
                self._value, self._last_error = self._load(), ""
            except Invalid as error:
                if error.message != self._last_error:
                    log.error("%s Until then, the previous one stays in use.", error.message)
                self._last_error = error.message
        return self._value


def generate_key_pair() -> tuple[bytes, bytes]:
    """Return a new private key and its public key, as PEM."""
    key = ed25519.Ed25519PrivateKey.generate()
    pem = serialization.Encoding.PEM
    return (
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
        key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo),
    )


def read_private_key(file: Path) -> ed25519.Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(read_pem(file), password=None)
    except (TypeError, ValueError):
        key = None
    if not isinstance(key, ed25519.Ed25519PrivateKey):
        raise Invalid(
            f"{file} is not an Ed25519 private key; make one with `openssl genpkey -algorithm ed25519`."
        )
    return key


def read_public_keys(file: Path) -> list[PublicKey]:
    """Return every key in the file. It may have several, so that an old and a new key can overlap."""
    try:
        loaded = [serialization.load_pem_public_key(pem) for pem in _PUBLIC_PEM.findall(read_pem(file))]
    except ValueError:
        loaded = []
    keys = [key for each in loaded if (key := PublicKey.if_supported(each))]
    if not keys or len(keys) < len(loaded):
        raise Invalid(f"{file} is not a file of public keys; give Ed25519, RSA or P-256 keys as PEM.")
    return keys


def read_pem(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise Invalid(f"Cannot read {file} ({error.strerror}); check its path and owner.") from None
