"""Opaque page tokens, each good only for the request that it continues. One grants no access."""

import base64
import hashlib
import json
from typing import TypeVar

from pydantic import TypeAdapter

from chambers_core.errors import Invalid

T = TypeVar("T")

_CHECK_BYTES = 4


def token_for(position: object, *request: object) -> str:
    data = json.dumps(position, separators=(",", ":")).encode()
    return base64.urlsafe_b64encode(_check(data, request) + data).decode().rstrip("=")


def position_in(token: str, shape: TypeAdapter[T], *request: object) -> T | None:
    if not token:
        return None
    try:
        given = base64.urlsafe_b64decode(token + "==")
        if given[:_CHECK_BYTES] == _check(given[_CHECK_BYTES:], request):
            return shape.validate_json(given[_CHECK_BYTES:])
    except ValueError:
        pass
    raise Invalid(
        "That page token is for another path, query, options or version; start again from the first page."
    )


def _check(data: bytes, request: tuple[object, ...]) -> bytes:
    return hashlib.sha256(data + repr(request).encode()).digest()[:_CHECK_BYTES]
