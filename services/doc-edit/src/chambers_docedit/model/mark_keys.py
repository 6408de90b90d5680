"""The key under which y-prosemirror stores a mark that may overlap others of its type."""

import struct
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

_KEY_BYTES = 6


def overlapping_key(name: str, attrs: Mapping[str, Any]) -> str:
    """`attrs` must be complete, and in the order of the editor's schema."""
    digest = sha256(_encoded({"type": name, "attrs": attrs})).digest()
    folded = 0
    for start in range(0, len(digest), _KEY_BYTES):
        folded ^= int.from_bytes(digest[start : start + _KEY_BYTES], "little")
    return f"{name}--{b64encode(folded.to_bytes(_KEY_BYTES, 'little')).decode()}"


def mark_name(key: str) -> str:
    return key.partition("--")[0]


def _encoded(value: Any) -> bytes:
    """lib0's `encodeAny`. Our marks hold no numbers, so any distinct encoding will do for those of others."""
    if isinstance(value, str):
        return b"\x77" + _text(value)
    if isinstance(value, Mapping):
        return b"\x76" + _count(len(value)) + b"".join([_text(k) + _encoded(v) for k, v in value.items()])
    if isinstance(value, list):
        return b"\x75" + _count(len(value)) + b"".join(map(_encoded, value))
    if value is None or isinstance(value, bool):
        return {None: b"\x7e", True: b"\x78", False: b"\x79"}[value]
    return b"\x7b" + struct.pack(">d", value)


def _text(text: str) -> bytes:
    data = text.encode()
    return _count(len(data)) + data


def _count(number: int) -> bytes:
    return bytes((number,)) if number < 0x80 else bytes((number & 0x7F | 0x80,)) + _count(number >> 7)
