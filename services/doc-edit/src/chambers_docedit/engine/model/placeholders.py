"""The blanks in a precedent: `{name}`, `{{name}}` and `[Name]`. `[ ]` and `[ x ]` are boxes to tick."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from chambers_docedit.engine.model.folding import fold, raw_text
from chambers_word.tree import OBJECT, Node

PLACEHOLDER = re.compile(r"\{\{[^{}]+\}\}|\{[^{}]+\}|\[(?![\s\ufffc]*[xX]?[\s\ufffc]*\])[^\[\]]+\]")


class Placeholder(NamedTuple):
    block: Node
    start: int
    end: int
    name: str
    """Its inner text."""


def key_for(name: str) -> str:
    """Names that differ only in the kind of space, quote or dash are one name."""
    return fold(name).strip(" ")


def placeholders_in(block: Node) -> Iterator[Placeholder]:
    """In order, each before any that it holds, as in `[or at {address}]`."""
    raw = raw_text(block.spans)
    found = PLACEHOLDER.search(raw)
    while found:
        depth = 2 if found[0].startswith("{{") else 1
        if name := " ".join(found[0][depth:-depth].replace(OBJECT, "").split()):
            yield Placeholder(block, *found.span(), name)
        found = PLACEHOLDER.search(raw, found.start() + depth)
