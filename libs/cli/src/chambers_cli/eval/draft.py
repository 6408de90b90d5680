"""A Word file as it would read with every change accepted, and how two such drafts differ."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from chambers_docedit.engine.document import Document
from chambers_docedit.engine.views.block_map import map_blocks
from chambers_word.document.text import text_of
from chambers_word.tree import Node

_MARKS = ("bold", "italic", "underline", "strike", "subscript", "superscript", "textStyle", "highlight")
_FORMAT = re.compile(r"kind|level|styleId|textAlign|lineSpacing|(indent|space)[A-Z]\w+")
_SAME_PARAGRAPH = 0.5

Look = dict[str, object]


@dataclass(frozen=True)
class Paragraph:
    text: str
    label: str
    row: tuple[str, int | None] | None
    format: Look
    words: list[str]
    looks: list[Look]
    """Of each word."""

    def __str__(self) -> str:
        return f"{self.label} {self.text}".strip()


Revision = tuple[Paragraph | None, Paragraph | None]
"""A paragraph before and after. One that was added has no before, and one that was deleted has no after."""


def accepted(word_file: bytes) -> list[Paragraph]:
    opened = Document(word_file)
    opened.accept()
    blocks = [block for block in opened._tree.blocks() if text_of(block)]
    return [
        Paragraph(
            entry.text,
            entry.full_label or entry.label or "",
            (entry.table_id, entry.row) if entry.table_id else None,
            {name: value for name, value in block.attrs.items() if _FORMAT.fullmatch(name)},
            *_words_of(block),
        )
        for block, entry in zip(blocks, map_blocks(opened._tree, blocks), strict=True)
    ]


def aligned(before: Sequence[Paragraph], after: Sequence[Paragraph]) -> Iterator[Revision]:
    texts = SequenceMatcher(None, [p.text for p in before], [p.text for p in after], autojunk=False)
    for _, start, end, new_start, new_end in texts.get_opcodes():
        olds, news = before[start:end], list(after[new_start:new_end])
        if len(olds) == len(news):
            yield from zip(olds, news, strict=True)
            continue
        for old in olds:
            likeness, at = max(
                ((_compared(old, new).ratio(), n) for n, new in enumerate(news)), default=(0, 0)
            )
            yield old, news.pop(at) if likeness >= _SAME_PARAGRAPH else None
        yield from ((None, new) for new in news)


def kept_words(old: Paragraph, new: Paragraph) -> dict[int, int]:
    """Where each word that survives stood, by where it stands now."""
    blocks = _compared(old, new).get_matching_blocks()
    return {each.b + n: each.a + n for each in blocks for n in range(each.size)}


def _compared(old: Paragraph, new: Paragraph) -> "SequenceMatcher[str]":
    return SequenceMatcher(None, old.words, new.words, autojunk=False)


def _words_of(block: Node) -> tuple[list[str], list[Look]]:
    looks: list[Look] = []
    for span in block.spans:
        look: Look = {name: span.marks[name] for name in _MARKS if name in span.marks}
        looks += [look] * len(span.plain_text)
    found = list(re.finditer(r"\w+", "".join(span.plain_text for span in block.spans)))
    return [each[0] for each in found], [looks[each.start()] for each in found]
