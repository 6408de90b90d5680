"""Flattens paragraphs to characters, atoms and paragraph marks, and matches two lists of those."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from chambers_docedit.engine.compare.alignment import find_gaps
from chambers_docedit.engine.compare.paragraph_diff import diff_words
from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.moves import is_live
from chambers_docedit.engine.model.text import IndexPair, common_subsequence
from chambers_docedit.engine.outgoing.changes import NewChanges
from chambers_word.document.text import with_offsets
from chambers_word.markup.containers import clear_placeholder
from chambers_word.markup.revisions import accept_all_revisions
from chambers_word.tree import (
    OBJECT_CHAR,
    PARAGRAPH_MARK,
    Attrs,
    Node,
    Span,
    Suggestion,
    sort_suggestions,
)

_PRIVATE_USE = 0xF0000
_WORD = re.compile(rf"[^\s{OBJECT_CHAR}]+ *")


class Token(NamedTuple):
    span: Span
    """One character or atom. For a paragraph mark, `marks` holds the paragraph's attributes."""
    key: Hashable
    """Only tokens with equal keys match. It is a string for a live character, and `None` for a new one."""
    block: Node
    is_struck: bool
    is_mark: bool = False
    at: int = 0
    """How many live tokens come before it."""

    def with_span(self, marks: Attrs | None, *suggestions: Suggestion | None) -> "Token":
        """With `None` for `marks`, it keeps its own."""
        marks = self.span.marks if marks is None else marks
        own = sort_suggestions(filter(None, suggestions))
        return self._replace(span=Span(self.span.text, marks, own, self.span.atom))


def read_tokens(blocks: Sequence[Node], changes: NewChanges) -> list[Token]:
    tokens, at = [], 0
    for block in blocks:
        for span, keys, is_mark in _keyed_spans(block):
            is_new, step, rest = changes.pending(span, "insert"), is_live(span), span[1:]
            struck = changes.is_struck(span) and not span.is_anchor
            for letter, key in zip(span.text, keys, strict=True):
                own_key = None if is_new else (key,) if struck else key
                tokens.append(Token(Span(letter, *rest), own_key, block, struck, is_mark, at))
                at += step
    return tokens


def _keyed_spans(block: Node) -> Iterator[tuple[Span, Iterable[Hashable], bool]]:
    """Yields each span, the keys of its characters, and whether it is the paragraph mark."""
    # Both ends of a field or a control have its code in their key, so that they match together.
    containers = find_containers([each._replace(suggestions=()) for each in block.spans])
    for at, span in with_offsets(block.spans):
        if span.atom is None:
            yield span, span.text, False
        elif span.is_anchor:
            yield span, [span.atom], False
        else:
            around = next((each.xml for each in containers if each.start <= at < each.end), "")
            xml = accept_all_revisions(span.atom.xml)
            yield span, [(clear_placeholder(xml), clear_placeholder(around))], False
    mark = Span(PARAGRAPH_MARK, block.attrs, block.suggestions)
    yield mark, [(PARAGRAPH_MARK, "wordSection" in block.attrs)], True


def match_tokens(old: list[Token], new: list[Token]) -> list[IndexPair]:
    """Matches whole words first, and then the atoms and struck text between them."""
    codes: dict[Hashable, str] = {}

    def encode(tokens: list[Token], indexes: list[int]) -> str:
        keys = (tokens[at].key for at in indexes)
        return "".join(
            key if isinstance(key, str) else codes.setdefault(key, chr(_PRIVATE_USE + len(codes)))
            for key in keys
        )

    olds, news = (
        [at for at, each in enumerate(side) if each.key is not None and not each.span.is_anchor]
        for side in (old, new)
    )
    # The last marks are one mark, whatever happened to the text before them.
    last = []
    if olds and news and old[olds[-1]].key == new[news[-1]].key and old[olds[-1]].is_mark:
        last = [(olds.pop(), news.pop())]
    olds, news = [at for at in olds if not old[at].is_struck], [at for at in news if not new[at].is_struck]
    pairs: list[IndexPair] = []
    a = b = 0
    for removed, added in diff_words(encode(old, olds), encode(new, news)) if olds and news else ():
        pairs += zip(olds[a : removed.start], news[b : added.start], strict=False)
        a, b = removed.stop, added.stop
    pairs += zip(olds[a:], news[b:], strict=False)
    pairs = [(a, b) for a, b in pairs if old[a].key == new[b].key] + last
    for gap in find_gaps(pairs, len(old), len(new)):
        if all(gap):
            olds, news = (
                [at for at in indexes if side[at].is_struck or (side[at].span.atom and side[at].key)]
                for side, indexes in zip((old, new), gap, strict=True)
            )
            same = common_subsequence((old[at].key for at in olds), (new[at].key for at in news))
            pairs += [(olds[a], news[b]) for a, b in same]
    return sorted(pairs)


def match_words(old: list[Token], new: list[Token]) -> list[IndexPair]:
    """Matches the characters of every word that both sides have, however short."""
    texts = ("".join(e.key if isinstance(e.key, str) else OBJECT_CHAR for e in side) for side in (old, new))
    was, now = (list(_WORD.finditer(text)) for text in texts)
    same = common_subsequence((each[0] for each in was), (each[0] for each in now))
    return [pair for a, b in same for pair in zip(range(*was[a].span()), range(*now[b].span()), strict=True)]
