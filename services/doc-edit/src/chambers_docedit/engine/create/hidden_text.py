"""The words that a copy loses because they are not on the page."""

from collections.abc import Iterator

from chambers_docedit.engine.compare.appearance import HIDDEN, Appearances
from chambers_docedit.engine.model.document import EditableDocument
from chambers_word.document.text import normalised
from chambers_word.tree import Node, accepted_text


def hidden_text(document: EditableDocument) -> Iterator[tuple[Node, str]]:
    """Every view gave these words as part of the text, and a sentence may say the opposite without them."""
    appearances = Appearances(document)
    for block in document.blocks():
        hidden = (span for span, each in appearances.of_spans(block) if each.concealment == HIDDEN)
        if text := normalised(accepted_text(hidden)):
            yield block, text
