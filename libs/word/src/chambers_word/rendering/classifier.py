"""Decides the state and the author of each span. Every view uses it, so they agree on what can be quoted."""

from collections.abc import Iterable

from chambers_core.passages import AuthorKind, PassageSpan, SpanState
from chambers_word.document.context import BlockContext
from chambers_word.formatting.runs import all_plainly_visible, is_hidden, is_struck
from chambers_word.formatting.styles import Styles
from chambers_word.tree import (
    MOVE_SUFFIX,
    Marks,
    Node,
    Span,
    Suggestion,
    SuggestionKind,
    SuggestionSource,
    find_suggestion,
)

SpanType = tuple[SpanState, str, AuthorKind]
"""The fields of a `PassageSpan` after its text."""

LIVE: SpanType = PassageSpan("")[1:]
_AUTHOR_KINDS: dict[str, AuthorKind] = {
    SuggestionSource.AGENT: AuthorKind.AGENT,
    SuggestionSource.PERSON: AuthorKind.PERSON,
}


def author_kind(source: str) -> AuthorKind:
    """`source` is that of a suggestion or a comment. It is unknown for one that came in a Word file."""
    return _AUTHOR_KINDS.get(source.removesuffix(MOVE_SUFFIX), AuthorKind.UNKNOWN)


class SpanClassifier:
    """Classifies the spans of one block."""

    def __init__(self, block: Node, context: BlockContext, styles: Styles) -> None:
        self._context = context
        self._styles = styles
        self._style_id = block.attrs.get("styleId")
        self.is_plain = not (context.unseen or context.hidden_by_style) and all_plainly_visible(
            block.spans, styles, self._style_id
        )
        """No text in the block is hidden or struck through."""

    def classify(self, span: Span) -> SpanType:
        if not (span.suggestions or self._context.tracked):
            return (
                LIVE
                if self.is_plain and "superscript" not in span.marks
                else (self._state(span.marks), *LIVE[1:])
            )
        # Content can be inserted or deleted with its row or cell. A content control only wraps it.
        items: list[Span | Node] = [span]
        items += [node for node in self._context.tracked if node.type != "contentControl"]
        if deletion := _first(items, "delete"):
            return SpanState.DELETED, deletion.author, author_kind(deletion.source)
        state = self._state(span.marks)
        # Whoever proposes to reveal or restore text is as much its author as one who inserts it.
        restoring = (each for each in span.suggestions if self._state(each.revert(span.marks)) != state)
        change = _first(items, "insert") or next(restoring, None)
        return (state, change.author, author_kind(change.source)) if change else (state, *LIVE[1:])

    def is_hidden(self, marks: Marks) -> bool:
        by_table = self._context.hidden_by_style
        return self._context.unseen or is_hidden(marks, self._styles, self._style_id, by_table=by_table)

    def is_struck(self, marks: Marks) -> bool:
        return is_struck(marks, self._styles, self._style_id)

    def _state(self, marks: Marks) -> SpanState:
        if self.is_hidden(marks):
            return SpanState.HIDDEN
        if self.is_struck(marks):
            return SpanState.STRUCK
        return SpanState.RAISED if "superscript" in marks else SpanState.LIVE


def _first(items: Iterable[Span | Node], kind: SuggestionKind) -> Suggestion | None:
    return next(filter(None, (find_suggestion(item, kind) for item in items)), None)
