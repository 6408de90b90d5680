"""The TLS files of one process."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from chambers_core.errors import Invalid
from chambers_core.keys import read_pem
from chambers_core.settings import TransportSettings


@dataclass(frozen=True, repr=False)
class Certificates:
    """As PEM, and known to be usable, since gRPC would take a bad set and then fail every handshake."""

    chain: bytes | None
    key: bytes | None
    authority: bytes | None
    client_authority: bytes | None

    @classmethod
    def read(cls, settings: TransportSettings) -> Self:
        if bool(settings.tls_certificate) != bool(settings.tls_key):
            raise Invalid("TLS is half set up; set both CHAMBERS_TLS_CERTIFICATE and CHAMBERS_TLS_KEY.")
        chain = _certificates(settings.tls_certificate)
        key = read_pem(settings.tls_key) if settings.tls_key else None
        if chain and key is not None and not _belong_together(chain, key):
            raise Invalid(f"{settings.tls_key} is not the key of {settings.tls_certificate}; give a pair.")
        return cls(
            chain, key, _certificates(settings.tls_authority), _certificates(settings.tls_client_authority)
        )


def _certificates(file: Path | None) -> bytes | None:
    if file is None:
        return None
    try:
        x509.load_pem_x509_certificates(pem := read_pem(file))
    except ValueError:
        raise Invalid(f"{file} is not a file of certificates; give them as PEM.") from None
    return pem


def _belong_together(chain: bytes, key: bytes) -> bool:
    try:
        # Validating an RSA key takes tens of milliseconds, and this one is the operator's own.
        private = load_pem_private_key(key, None, unsafe_skip_rsa_key_validation=True)
    except (TypeError, ValueError):
        return False
    return private.public_key() == x509.load_pem_x509_certificate(chain).public_key()
