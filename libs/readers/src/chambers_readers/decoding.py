"""Which encoding a text file is in."""

import codecs
import re
from pathlib import Path

import charset_normalizer

_BLOCK_BYTES = 2**20
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NOT_WESTERN = re.compile(rb"[\x80-\x9f\xa1-\xff]{5}|\x00")


def encoding_of(file: Path) -> str | None:
    """None if it is not text."""
    with file.open("rb") as stream:
        head = stream.read(_BLOCK_BYTES)
    candidates = [encoding for mark, encoding in _MARKS.items() if head.startswith(mark)]
    if b"\0" not in head:
        candidates.append("utf-8-sig")
    # Guessing goes wrong on a few accented names, which is all that most Western files have to go on.
    if not _NOT_WESTERN.search(head):
        candidates.append("cp1252")
    for encoding in candidates:
        if _decodes(file, encoding):
            return encoding
    guess = charset_normalizer.from_bytes(head).best()
    return guess.encoding if guess and _decodes(file, guess.encoding) else None


def _decodes(file: Path, encoding: str) -> bool:
    try:
        with file.open(encoding=encoding) as stream:
            while stream.read(_BLOCK_BYTES):
                pass
    except UnicodeError:
        return False
    return True
