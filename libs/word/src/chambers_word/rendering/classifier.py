"""Decides the state and the author of each span. Every view uses it, so they agree on what can be quoted."""

from chambers_core.passages import AuthorKind, PassageSpan, SpanState
from chambers_word.document.context import BlockContext
from chambers_word.formatting.runs import all_plainly_visible, is_hidden, is_struck
from chambers_word.formatting.styles import Styles
from chambers_word.tree import MOVE_SUFFIX, Marks, Node, Span, Suggestion, SuggestionKind, SuggestionSource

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
        self._block, self._context, self._styles = block, context, styles
        self._style_id = style_id = block.attrs.get("styleId")
        may_be_hidden = context.unseen or context.hidden_by_style
        self.is_plain = not may_be_hidden and all_plainly_visible(block.spans, styles, style_id)
        """No text in the block is hidden or struck through."""
        self._is_tracked = bool(block.suggestions or context.tracked or context.anchor)

    def classify(self, span: Span) -> SpanType:
        marks, style_id = span.marks, self._style_id
        if not (span.suggestions or self._is_tracked):
            is_live = self.is_plain and "superscript" not in marks
            return LIVE if is_live else _span_type(self._state(marks, style_id), [])
        # Content can be inserted or deleted with its row or cell. A content control only wraps it.
        enclosing = [node for node in self._context.tracked if node.type != "contentControl"]
        if deletions := _innermost("delete", span, *enclosing, self._context.anchor):
            return _span_type(SpanState.DELETED, deletions)
        state, changes = self._state(marks, style_id), _innermost("insert", span, *enclosing)
        # Whoever proposes to reveal or restore text, by its own format or by its paragraph's style, is as
        # much its author as one who inserts it.
        changes += [each for each in span.suggestions if self._state(each.revert(marks), style_id) != state]
        for each in self._block.suggestions:
            if self._state(marks, each.revert(self._block.attrs).get("styleId")) != state:
                changes.append(each)
        return _span_type(state, changes)

    def is_hidden(self, marks: Marks) -> bool:
        return self._state(marks, self._style_id) is SpanState.HIDDEN

    def is_struck(self, marks: Marks) -> bool:
        return is_struck(marks, self._styles, self._style_id)

    def _state(self, marks: Marks, style_id: str | None) -> SpanState:
        context = self._context
        if context.unseen or is_hidden(marks, self._styles, style_id, by_table=context.hidden_by_style):
            return SpanState.HIDDEN
        if is_struck(marks, self._styles, style_id):
            return SpanState.STRUCK
        return SpanState.RAISED if "superscript" in marks else SpanState.LIVE


def _innermost(kind: SuggestionKind, *items: Span | Node | None) -> list[Suggestion]:
    """The suggestions of this kind on the first item that has any. Inserted text that is moved has two."""
    found = ([each for each in item.suggestions if each.kind == kind] for item in items if item)
    return next(filter(None, found), [])


def _span_type(state: SpanState, changes: list[Suggestion]) -> SpanType:
    """Text with several authors is an agent's if any of them is one, and a person's only if all are."""
    kinds = {author_kind(each.source) for each in changes}
    kind = AuthorKind.PERSON if kinds == {AuthorKind.PERSON} else AuthorKind.UNKNOWN
    authors = "; ".join(dict.fromkeys(each.author for each in changes))
    return state, authors, AuthorKind.AGENT if AuthorKind.AGENT in kinds else kind
