"""Recommendations as internal comments, for a file that stays within the firm. Word has nothing like them."""

from collections.abc import Iterator

from chambers_docedit.engine.model.document import EditableDocument
from chambers_word.comments.model import Comments, add_internal_comments
from chambers_word.document.proposals import recommendation_on
from chambers_word.tree import Node, Stories, Suggestion


def with_recommendations(document: EditableDocument, taken: Comments) -> tuple[Stories, Comments]:
    """`taken` are the comments that the file has, whose ids the new ones must not reuse."""
    return add_internal_comments(document.stories, document.comments, taken, _remarks(document))


def _remarks(document: EditableDocument) -> Iterator[tuple[Node, Suggestion]]:
    for key in sorted(document.recommendations):
        nodes = document.marked(key)
        if nodes and (advice := recommendation_on(document, key)):
            text = f"Recommends that a lawyer {advice.decision} this change: {advice.explanation}"
            # A change to a style or to the page setup stands in no block.
            block = next(nodes[0].blocks(), None) or next(document.blocks())
            yield block, Suggestion(key, "insert", advice.author, advice.date, "", comment=text)
