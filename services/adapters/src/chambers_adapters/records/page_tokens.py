"""Opaque page tokens. Each is valid only for the request that it continues, and grants no access."""

import base64
import hashlib
import json
from typing import TypeVar

from pydantic import TypeAdapter

from chambers_core.errors import Invalid

T = TypeVar("T")

_CHECKSUM_BYTES = 4


def encode_page_token(position: object, *request: object) -> str:
    data = json.dumps(position, separators=(",", ":")).encode()
    return base64.urlsafe_b64encode(_checksum(data, request) + data).decode().rstrip("=")


def decode_page_token(token: str, position_type: TypeAdapter[T], *request: object) -> T | None:
    if not token:
        return None
    try:
        data = base64.urlsafe_b64decode(token + "==")
        if data[:_CHECKSUM_BYTES] == _checksum(data[_CHECKSUM_BYTES:], request):
            return position_type.validate_json(data[_CHECKSUM_BYTES:])
    except ValueError:
        pass
    raise Invalid(
        "That page token is for another path, query, options or version; start again from the first page."
    )


def _checksum(data: bytes, request: tuple[object, ...]) -> bytes:
    return hashlib.sha256(data + repr(request).encode()).digest()[:_CHECKSUM_BYTES]
