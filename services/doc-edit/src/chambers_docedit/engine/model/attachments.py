"""The notes and text boxes that hang from the text."""

from chambers_word.document.index import Index
from chambers_word.tree import Node, Span


def attached_to(index: Index, span: Span) -> list[Node]:
    return list(filter(None, map(index.find, span.atom.attached))) if span.atom else []
