"""How much text a file may hold. Its bytes are counted first, since parsing takes many times their size."""

from collections.abc import Collection

from chambers_core.errors import TooLarge

MAX_BLOCKS = 50_000
MAX_CONTAINERS = 200_000
MAX_TAGS = 10_000_000
MAX_OPEN_RANGES = 250
"""Of fields inside one another, or of comments on the same text. Each costs something at every run."""

_QUICK_TO_PARSE = 4 * 1024 * 1024
_SPLIT = "split it into volumes"


def check_unparsed(parts: Collection[bytes]) -> None:
    """Finds only the paragraphs that are spelt as Word spells them, so count them again after parsing."""
    if sum(map(len, parts)) < _QUICK_TO_PARSE:
        return
    tags = paragraphs = 0
    for data in parts:
        tags += data.count(b"<")
        paragraphs += data.count(b"</w:p>") + data.count(b"<w:p/>")
        check_blocks(paragraphs)
        if tags > MAX_TAGS:
            raise TooLarge(f"This document has more than {MAX_TAGS:,} XML tags: {_SPLIT}.")


def check_blocks(paragraphs: int) -> None:
    if paragraphs > MAX_BLOCKS:
        raise TooLarge(f"This document has more than {MAX_BLOCKS:,} paragraphs: {_SPLIT}.")


def check_containers(containers: int) -> None:
    if containers > MAX_CONTAINERS:
        raise TooLarge(
            f"This document has more than {MAX_CONTAINERS:,} tables, rows, cells and the like: {_SPLIT}."
        )


def check_open_ranges(fields: int, comments: int) -> None:
    if max(fields, comments) > MAX_OPEN_RANGES:
        raise TooLarge(
            f"This document has more than {MAX_OPEN_RANGES} fields or comments on the same text: "
            "remove some in Word and save it again."
        )
