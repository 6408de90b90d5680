"""The key under which y-prosemirror stores a mark that may overlap others of its type."""

import struct
from array import array
from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

_KEY_BYTES = 6


def overlapping_key(name: str, attrs: Mapping[str, Any]) -> str:
    """`attrs` must be complete, and in the order of the editor's schema.

    pycrdt stores an object's keys in no order, so within an attribute both we and our editor sort them.
    """
    in_order = _object({key: _encoded(value) for key, value in attrs.items()})
    digest = sha256(_object({"type": _encoded(name), "attrs": in_order})).digest()
    folded = 0
    for start in range(0, len(digest), _KEY_BYTES):
        folded ^= int.from_bytes(digest[start : start + _KEY_BYTES], "little")
    return f"{name}--{b64encode(folded.to_bytes(_KEY_BYTES, 'little')).decode()}"


def mark_name(key: str) -> str:
    return key.partition("--")[0]


def _encoded(value: Any) -> bytes:
    """lib0's `encodeAny`, with an object's keys sorted."""
    if isinstance(value, str):
        return b"\x77" + _text(value)
    if isinstance(value, Mapping):
        return _object({key: _encoded(value[key]) for key in sorted(value)})
    if isinstance(value, list):
        return b"\x75" + _count(len(value)) + b"".join(map(_encoded, value))
    if value is None or isinstance(value, bool):
        return {None: b"\x7e", True: b"\x78", False: b"\x79"}[value]
    return _number(value)


def _object(encoded: Mapping[str, bytes]) -> bytes:
    return b"\x76" + _count(len(encoded)) + b"".join([_text(key) + each for key, each in encoded.items()])


def _number(number: float) -> bytes:
    if abs(number) < 2**31 and number == int(number):
        rest, low = divmod(abs(int(number)), 0x40)
        first = low | (0x40 if number < 0 else 0)
        return bytes((0x7D, first | 0x80)) + _count(rest) if rest else bytes((0x7D, first))
    if array("f", [number])[0] == number:
        return b"\x7c" + struct.pack(">f", number)
    return b"\x7b" + struct.pack(">d", number)


def _text(text: str) -> bytes:
    data = text.encode()
    return _count(len(data)) + data


def _count(number: int) -> bytes:
    return bytes((number,)) if number < 0x80 else bytes((number & 0x7F | 0x80,)) + _count(number >> 7)
