"""The quotable words in a read of a file or a record: a line of JSON, then text, which may have pages."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import takewhile, zip_longest
from typing import Any

from chambers_runtime.citations.quoting import GAP, Passage, without_emphasis
from chambers_runtime.citations.redlines import without_agents_lines

_PAGE = re.compile(r"(?:\A|\n\n)\[p(\d{1,7})\](?: \([^\n]*\))?(?=\n|\Z)")
_STRUCK = re.compile(r"~~(?:[^~]|~(?!~))*~~|\{--[^{}]*--\}")
_BROKEN_WORD = re.compile(r"-\n(?<=[^\W\d]-\n)(?=[^\W\d])")


def in_pages(text: str, agents: Collection[str]) -> Iterator[Passage]:
    facts, rest = _parted(text)
    pages = _pages(rest)
    # A file's name and description are not what it says, and an agent may have changed them.
    if "" in pages:
        yield from (Passage("", each) for each in _values(facts))
    texts = [_spellings(without_agents_lines(each, agents)) for each in pages.values()]
    for anchor, spellings, sequels in zip(pages, texts, [*texts[1:], []], strict=True):
        yield from (Passage(anchor, *pair) for pair in zip_longest(spellings, sequels, fillvalue=""))


def authors_of(text: str) -> Iterator[str]:
    """Who wrote a record, and who has edited it."""
    for facts in _parted(text)[0]:
        history = facts.get("history")
        for stamp in [facts, *(history if isinstance(history, list) else ())]:
            if isinstance(stamp, dict):
                yield from (str(stamp[name]) for name in ("author", "editor") if name in stamp)


def _parted(text: str) -> tuple[list[dict[str, Any]], str]:
    """The lines of JSON that open it, and the rest."""
    lines, facts = text.split("\n"), []
    with suppress(ValueError, RecursionError):
        for line in takewhile(lambda line: line.startswith("{"), lines):
            facts.append(json.loads(line))
    return facts, "\n".join(lines[len(facts) :]).lstrip("\n")


def _values(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        if isinstance(each := waiting.pop(), dict | list):
            waiting += each.values() if isinstance(each, dict) else each
        elif each is not None:
            yield str(each)


def _pages(text: str) -> dict[str, str]:
    if not (first := _PAGE.match(text)):
        return {"": text}
    pages: dict[str, str] = {}
    number, at = int(first[1]), first.end()
    for mark in _PAGE.finditer(text, at):
        # Out of sequence, it is only something that the page says. A long page comes in several parts.
        if int(mark[1]) - number in (0, 1):
            pages[f"p{number}"] = pages.get(f"p{number}", "") + text[at : mark.start()]
            number, at = int(mark[1]), mark.end()
    return pages | {f"p{number}": pages.get(f"p{number}", "") + text[at:]}


def _spellings(text: str) -> list[str]:
    """As it stands, and as a reader takes it. A hyphen that ends a line may or may not belong to its word."""
    standing = _STRUCK.sub(GAP, text)
    read = without_emphasis(standing)
    return [standing, _BROKEN_WORD.sub("-", read), _BROKEN_WORD.sub("", read)]
