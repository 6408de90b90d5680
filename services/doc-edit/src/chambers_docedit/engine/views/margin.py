"""The lines under a block that tell of its pending suggestions, its comments and what its text conceals."""

import json
from collections.abc import Iterator
from itertools import groupby

from chambers_core.signposts import STRUCK_THROUGH
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.views.surroundings import Around
from chambers_word.comments.model import INTERNAL
from chambers_word.document.proposals import proposals, recommendation_on
from chambers_word.document.text import normalised
from chambers_word.formatting.runs import all_plainly_visible, is_hidden, is_struck
from chambers_word.formatting.styles import Styles
from chambers_word.formatting.symbols import symbol_text
from chambers_word.tree import Node, Span, accepted_text, find_suggestion

_CUE = 40


def margin_lines(
    document: EditableDocument, block: Node, around: Around, *, with_text: bool = True
) -> list[str]:
    lines: list[str] = []
    styles = document.definitions.styles
    hidden_by_table = around.unseen or around.hidden_by_style
    if hidden_by_table or not all_plainly_visible(block.spans, styles, block.attrs.get("styleId")):
        lines += _hidden_lines(document, block, around)
        lines += _struck_lines(block, styles, with_text=with_text)
    if around.tracked or block.has_suggestions:
        opened = (each for each in around.tracked if next(each.blocks()) is block)
        lines += suggestion_lines(document, [block, *opened], with_text=with_text)
    if block in document.threads:
        lines += _comment_lines(document, block)
    return lines


def suggestion_lines(
    document: EditableDocument, nodes: list[Node], *, with_text: bool = True
) -> Iterator[str]:
    for suggestion_id, proposal in proposals(document, nodes).items():
        changes = [_phrase(proposal.kind, *change) for change in proposal.changes if with_text]
        said = "; ".join(filter(None, [*changes, proposal.description, "disturbed" * proposal.disturbed]))
        if said:
            first = proposal.parts[0]
            why = f" ({normalised(first.comment)})" if first.comment else ""
            yield f"suggestion {suggestion_id} by {normalised(first.author)}: {said}{why}"
        advised = suggestion_id in document.recommendations and document.marked(suggestion_id)[0] in nodes
        if advised and (advice := recommendation_on(document, suggestion_id)):
            who, why = normalised(advice.author), normalised(advice.explanation)
            yield f"{who} recommends that a lawyer {advice.decision} {suggestion_id} ({why})"


def _comment_lines(document: EditableDocument, block: Node) -> Iterator[str]:
    """A thread shows once, under the block where its range ends."""
    for thread in document.threads[block]:
        for each in thread.comments:
            on = f" on {_quoted(thread.quote[:80])}" * bool(thread.quote) + ", resolved" * thread.resolved
            about = on if each.id == thread.id else f", replying to {thread.id}"
            kind = "internal comment" if each.audience == INTERNAL else "comment"
            yield f"{kind} {each.id} by {normalised(each.author)}{about}: {normalised(each.text)}"


def _hidden_lines(document: EditableDocument, block: Node, around: Around) -> Iterator[str]:
    styles, style_id = document.definitions.styles, block.attrs.get("styleId")

    def is_concealed(span: Span) -> bool:
        return around.unseen or is_hidden(span.marks, styles, style_id, by_table=around.hidden_by_style)

    for hidden, stretch in groupby((span for span in block.spans if span.plain_text), is_concealed):
        if hidden and (text := normalised(accepted_text(stretch))):
            shown = text if len(text) <= 2 * _CUE else f"{text[:_CUE]}…{text[-_CUE:]}"
            yield f"hidden, so Word does not show or print it: {_quoted(shown)}"


def _struck_lines(block: Node, styles: Styles, *, with_text: bool) -> Iterator[str]:
    def needs_telling(span: Span) -> bool:
        # Markdown shows a plain strike in its own text.
        is_shown = "strike" in span.marks and not with_text
        return not is_shown and is_struck(span.marks, styles, block.attrs.get("styleId"))

    for struck, stretch in groupby((span for span in block.spans if span.plain_text), needs_telling):
        if struck and (text := normalised(accepted_text(stretch))):
            yield STRUCK_THROUGH + _quoted(text)


def symbol_lines(block: Node) -> Iterator[str]:
    before = ""
    for span in block.spans:
        if not find_suggestion(span, "delete"):
            if symbol := symbol_text(span):
                where = f"after {_quoted(normalised(before))}" if normalised(before) else "at the start"
                yield f"symbol {symbol} stands {where}, and is no part of the text"
            before = (before + span.plain_text)[-_CUE:]


def _phrase(kind: str, old: str, new: str) -> str:
    if kind == "format":
        return f"formats {_quoted(old)}"
    if kind == "move":
        return f"moves {_quoted((old or new)[:_CUE])} {'away' if old else 'here'}"
    if old and new:
        return f"replaces {_quoted(old)} with {_quoted(new)}"
    return f"inserts {_quoted(new)}" if new else f"deletes {_quoted(old)}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
