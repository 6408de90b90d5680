"""The lines under a block that tell of its pending suggestions and its comments."""

import json
import re
from collections.abc import Iterable, Iterator

from chambers_docedit.model.document import Document
from chambers_docedit.model.text import normalised
from chambers_docedit.review.cards import proposals
from chambers_word.tree import Node, Role

_COMMENT_ID = re.compile(r'\bw:id="([^"]*)"')


def suggestion_lines(nodes: Iterable[Node], *, with_text: bool = True) -> Iterator[str]:
    for suggestion_id, proposal in proposals(nodes).items():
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


def _phrase(kind: str, old: str, new: str) -> str:
    if kind == "format":
        return f"formats {_quoted(old)}"
    if old and new:
        return f"replaces {_quoted(old)} with {_quoted(new)}"
    return f"inserts {_quoted(new)}" if new else f"deletes {_quoted(old)}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
