"""Limits on a file's content. Raw bytes are checked first, because parsed XML takes far more memory."""

from collections.abc import Collection

from chambers_core.errors import TooLarge

MAX_BLOCKS = 50_000
MAX_CONTAINERS = 200_000
MAX_TAGS = 10_000_000
MAX_OPEN_RANGES = 250
"""The limit on nested fields, or on comments over the same text. Each one adds work for every run."""

_SMALL_XML_BYTES = 4 * 1024 * 1024
_ADVICE = "split it into volumes"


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
            raise TooLarge(f"This document has more than {MAX_TAGS:,} XML tags: {_ADVICE}.")


def check_blocks(paragraphs: int) -> None:
    if paragraphs > MAX_BLOCKS:
        raise TooLarge(f"This document has more than {MAX_BLOCKS:,} paragraphs: {_ADVICE}.")


def check_containers(containers: int) -> None:
    if containers > MAX_CONTAINERS:
        raise TooLarge(
            f"This document has more than {MAX_CONTAINERS:,} tables, rows, cells and the like: {_ADVICE}."
        )


def check_open_ranges(fields: int, comments: int) -> None:
    if max(fields, comments) > MAX_OPEN_RANGES:
        raise TooLarge(
            f"This document has more than {MAX_OPEN_RANGES} fields or comments on the same text: "
            "remove some in Word and save it again."
        )
