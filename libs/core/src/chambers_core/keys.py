"""Key files. They are asymmetric, so that a service which checks a token cannot make one."""

import re
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from chambers_core.errors import Invalid

_PUBLIC_PEM = re.compile(rb"-----BEGIN PUBLIC KEY-----.+?-----END PUBLIC KEY-----", re.DOTALL)


@dataclass(frozen=True)
class PublicKey:
    """A key with the one algorithm that it is used for, so that a token cannot choose its own."""

    key: ed25519.Ed25519PublicKey | rsa.RSAPublicKey | ec.EllipticCurvePublicKey
    algorithm: str


def new_key_pair() -> tuple[bytes, bytes]:
    """A private key and its public key, as PEM."""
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


def read_public_keys(file: Path) -> tuple[PublicKey, ...]:
    """Every key in the file. It may hold several, so that an old and a new key can overlap."""
    try:
        keys = tuple(
            public_key(serialization.load_pem_public_key(pem)) for pem in _PUBLIC_PEM.findall(read_pem(file))
        )
    except ValueError:
        keys = ()
    if not keys:
        raise Invalid(f"{file} is not a file of public keys; give Ed25519, RSA or P-256 keys as PEM.")
    return keys


def public_key(key: object) -> PublicKey:
    """Raises `ValueError` for a kind that Chambers does not take."""
    match key:
        case ed25519.Ed25519PublicKey():
            return PublicKey(key, "EdDSA")
        case rsa.RSAPublicKey():
            return PublicKey(key, "RS256")
        case ec.EllipticCurvePublicKey(curve=ec.SECP256R1()):
            return PublicKey(key, "ES256")
    raise ValueError("unsupported kind of key")


def read_pem(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise Invalid(f"Cannot read {file} ({error.strerror}); check its path and owner.") from None
