"""Turns bytes into text, by a charset's label or by finding the encoding."""

import codecs
import re
from pathlib import Path

import charset_normalizer
import webencodings

_BLOCK_SIZE = 2**20
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NOT_WESTERN = re.compile(rb"[\x80-\x9f\xa1-\xff]{5}|\x00")
_DECLARED_CHARSET = re.compile(rb"""(?i)<meta[^<>]{0,200}charset\s*=\s*["']?([\w.:-]+)""")


def declared_charset(html: bytes) -> str:
    return found[1].decode() if (found := _DECLARED_CHARSET.search(html, 0, 4096)) else ""


def codec_name(label: str) -> str:
    """Python's name for a charset. A label means what it does in a browser, so `gb2312` is GB18030."""
    found = webencodings.lookup(label)
    if not found or found.name in ("replacement", "x-user-defined"):
        return label
    return {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}.get(found.name, found.codec_info.name)


def decode_text(data: bytes, label: str) -> str:
    """A byte order mark overrides the label. A byte that has no meaning reads as U+FFFD."""
    marked = (name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark))
    # Text that says ASCII, or nothing, is often UTF-8. Text that says UTF-8 is sometimes Western.
    codec = next(marked, "utf-8" if label.lower() in ("", "us-ascii", "ascii") else codec_name(label))
    try:
        text = data.decode(codec, "replace")
    except (LookupError, ValueError):
        return decode_text(data, "")
    is_western = codec == "utf-8" and not data.isascii() and data.decode(errors="ignore").isascii()
    return data.decode("cp1252", "replace") if is_western else text


def detect_encoding(file: Path) -> str | None:
    """Returns None if the file is not text."""
    with file.open("rb") as stream:
        head = stream.read(_BLOCK_SIZE)
    candidates = [encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if head.startswith(mark)]
    if b"\0" not in head:
        candidates.append("utf-8-sig")
    # Most Western files have only a few accented names to guess from, and the guess is then often wrong.
    if not _NOT_WESTERN.search(head):
        candidates.append("cp1252")
    for encoding in candidates:
        if _can_decode(file, encoding):
            return encoding
    guess = charset_normalizer.from_bytes(head).best()
    return guess.encoding if guess and _can_decode(file, guess.encoding) else None


def _can_decode(file: Path, encoding: str) -> bool:
    try:
        with file.open(encoding=encoding) as stream:
            while stream.read(_BLOCK_SIZE):
                pass
    except UnicodeError:
        return False
    return True
