"""Limits on a file's content. Raw bytes are checked first, because parsed XML takes far more memory."""

from collections.abc import Collection

from chambers_core.errors import TooLarge

MAX_BLOCKS = 50_000
MAX_CONTAINERS = 200_000
MAX_TAGS = 10_000_000
MAX_OPEN_RANGES = 250
"""The limit on nested fields, or on comments over the same text. Each one adds work for every run."""

_SMALL_XML_BYTES = 4 * 1024 * 1024


def check_unparsed(parts: Collection[bytes]) -> None:
    """Counts only paragraphs written in Word's usual form, so they must be counted again after parsing."""
    if sum(map(len, parts)) < _SMALL_XML_BYTES:
        return
    tags = paragraphs = 0
    for data in parts:
        tags += data.count(b"<")
        paragraphs += data.count(b"</w:p>") + data.count(b"<w:p/>")
        check_blocks(paragraphs)
        if tags > MAX_TAGS:
            raise _too_large(f"{MAX_TAGS:,} XML tags")


def check_blocks(paragraphs: int) -> None:
    if paragraphs > MAX_BLOCKS:
        raise _too_large(f"{MAX_BLOCKS:,} paragraphs")


def check_containers(containers: int) -> None:
    if containers > MAX_CONTAINERS:
        raise _too_large(f"{MAX_CONTAINERS:,} tables, rows, cells and the like")


def check_open_ranges(fields: int, comments: int) -> None:
    if max(fields, comments) > MAX_OPEN_RANGES:
        advice = "remove some in Word and save it again"
        raise _too_large(f"{MAX_OPEN_RANGES} fields or comments on the same text", advice)


def _too_large(limit: str, advice: str = "split it into volumes") -> TooLarge:
    return TooLarge(f"This document has more than {limit}: {advice}.")
