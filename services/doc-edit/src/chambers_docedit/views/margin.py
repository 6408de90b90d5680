"""The lines under a block that tell of its pending suggestions, its comments and what its text conceals."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from chambers_docedit.model.document import Document
from chambers_docedit.model.text import normalised
from chambers_docedit.review.cards import proposals
from chambers_word.run_format import is_hidden
from chambers_word.symbols import symbol_of
from chambers_word.tree import Node, Role, accepted_text, pending

_CUE = 40
_COMMENT_ID = re.compile(r'\bw:id="([^"]*)"')


def suggestion_lines(document: Document, nodes: Iterable[Node], *, with_text: bool = True) -> Iterator[str]:
    for suggestion_id, proposal in proposals(document, nodes).items():
        changes = [_phrase(proposal.kind, *change) for change in proposal.changes if with_text]
        said = "; ".join(filter(None, [*changes, proposal.description, "disturbed" * proposal.disturbed]))
        if said:
            first = proposal.parts[0]
            why = f" ({normalised(first.comment)})" if first.comment else ""
            yield f"suggestion {suggestion_id} by {normalised(first.author)}: {said}{why}"


def comment_lines(document: Document, block: Node) -> Iterator[str]:
    """A comment shows once, under the block where its range ends."""
    for span in block.spans:
        if span.atom and span.atom.role == Role.COMMENT and (found := _COMMENT_ID.search(span.atom.xml)):
            if (comment := document.comments.get(found[1])) is None:
                continue
            on = normalised(
                "".join(each.words for each in block.spans if f"comment:{found[1]}" in each.marks)
            )
            about = (
                f", replying to {comment['replyTo']}"
                if "replyTo" in comment
                else f" on {_quoted(on[:80])}" * bool(on)
            )
            state = ", resolved" if comment.get("resolved") else ""
            author, text = normalised(comment.get("author", "")), normalised(comment.get("text", ""))
            yield f"comment {found[1]} by {author}{about}{state}: {text}"


def hidden_lines(document: Document, block: Node) -> Iterator[str]:
    styles, style_id = document.definitions.styles, block.attrs.get("styleId")
    spans = (span for span in block.spans if span.words)
    for hidden, stretch in groupby(spans, lambda span: is_hidden(span.marks, styles, style_id)):
        if hidden and (text := normalised(accepted_text(stretch))):
            shown = text if len(text) <= 2 * _CUE else f"{text[:_CUE]}…{text[-_CUE:]}"
            yield f"hidden, so Word does not show or print it: {_quoted(shown)}"


def symbol_lines(block: Node) -> Iterator[str]:
    before = ""
    for span in block.spans:
        if not pending(span, "delete"):
            if symbol := symbol_of(span):
                where = f"after {_quoted(normalised(before))}" if normalised(before) else "at the start"
                yield f"symbol {symbol} stands {where}, and is no part of the text"
            before = (before + span.words)[-_CUE:]


def _phrase(kind: str, old: str, new: str) -> str:
    if kind == "format":
        return f"formats {_quoted(old)}"
    if old and new:
        return f"replaces {_quoted(old)} with {_quoted(new)}"
    return f"inserts {_quoted(new)}" if new else f"deletes {_quoted(old)}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
