"""The notes that follow a block in a view: its pending suggestions, its comments and its hidden text."""

import json
from collections.abc import Callable, Iterator
from itertools import groupby

from chambers_core.passages import PassageSpan, marker, markup
from chambers_word.comments.model import INTERNAL
from chambers_word.document.context import BlockContext
from chambers_word.document.indexed import IndexedDocument
from chambers_word.document.proposals import find_proposals, recommendation_on
from chambers_word.document.text import normalise_spaces
from chambers_word.formatting.symbols import symbol_text
from chambers_word.rendering.classifier import SpanClassifier, author_kind
from chambers_word.tree import DEFINITIONS, Marks, Node, accepted_text, find_suggestion

Annotation = list[PassageSpan]
"""One line, without its line break."""

_EXCERPT_LENGTH = 40


def block_annotations(
    document: IndexedDocument,
    block: Node,
    context: BlockContext,
    classifier: SpanClassifier,
    *,
    changes_shown: bool,
) -> Iterator[Annotation]:
    """`changes_shown` says that the view marks insertions, deletions and plain strikes in the text itself."""
    if not classifier.is_plain:
        for text in _texts_where(block, classifier.is_hidden):
            if len(text) > 2 * _EXCERPT_LENGTH:
                text = f"{text[:_EXCERPT_LENGTH]}…{text[-_EXCERPT_LENGTH:]}"
            yield [markup(f"hidden, so Word does not show or print it: {_quoted(text)}")]
        for text in _texts_where(
            block, lambda marks: not (changes_shown and "strike" in marks) and classifier.is_struck(marks)
        ):
            yield [markup(f"struck through: {_quoted(text)}")]
    if context.tracked or block.has_suggestions:
        starting_here = (each for each in context.tracked if next(each.blocks()) is block)
        for line in _suggestion_lines(document, [block, *starting_here], changes_shown):
            yield [markup(line)]
    if block in document.threads:
        yield from _comments(document, block)


def symbol_annotations(block: Node) -> Iterator[Annotation]:
    """For a view that leaves symbols out of the text."""
    before = ""
    for span in block.spans:
        if not find_suggestion(span, "delete"):
            if symbol := symbol_text(span):
                words = normalise_spaces(before)
                where = f"after {_quoted(words)}" if words else "at the start"
                yield [markup(f"symbol {symbol} stands {where}, and is no part of the text")]
            before = (before + span.plain_text)[-_EXCERPT_LENGTH:]


def suggestions_outside_blocks(document: IndexedDocument) -> str:
    """A line for each suggestion that belongs to no block, such as a change of page margins."""
    nodes = document.stories[DEFINITIONS].children if DEFINITIONS in document.stories else []
    return "".join(f"{line}\n" for line in _suggestion_lines(document, nodes, changes_shown=False))


def _texts_where(block: Node, test: Callable[[Marks], bool]) -> Iterator[str]:
    worded = (span for span in block.spans if span.plain_text)
    for passes, spans in groupby(worded, lambda span: test(span.marks)):
        if passes and (text := normalise_spaces(accepted_text(spans))):
            yield text


def _suggestion_lines(document: IndexedDocument, nodes: list[Node], changes_shown: bool) -> Iterator[str]:
    for suggestion_id, proposal in find_proposals(document, nodes).items():
        changes = [_describe_change(proposal.kind, *each) for each in proposal.changes if not changes_shown]
        summary = "; ".join(filter(None, [*changes, proposal.description, "disturbed" * proposal.disturbed]))
        if summary:
            first = proposal.parts[0]
            reason = f" ({normalise_spaces(first.comment)})" if first.comment else ""
            yield f"suggestion {suggestion_id} by {normalise_spaces(first.author)}: {summary}{reason}"
        starts_here = (
            suggestion_id in document.recommendations and document.suggestion_nodes(suggestion_id)[0] in nodes
        )
        if starts_here and (advice := recommendation_on(document, suggestion_id)):
            author, reason = normalise_spaces(advice.author), normalise_spaces(advice.explanation)
            yield f"{author} recommends that a lawyer {advice.decision} {suggestion_id} ({reason})"


def _describe_change(kind: str, old: str, new: str) -> str:
    if kind == "format":
        return f"formats {_quoted(old)}"
    if kind == "move":
        return f"moves {_quoted((old or new)[:_EXCERPT_LENGTH])} {'away' if old else 'here'}"
    if old and new:
        return f"replaces {_quoted(old)} with {_quoted(new)}"
    return f"inserts {_quoted(new)}" if new else f"deletes {_quoted(old)}"


def _comments(document: IndexedDocument, block: Node) -> Iterator[Annotation]:
    """A thread appears once, after the block where its range ends."""
    for thread in document.threads[block]:
        on = f" on {_quoted(thread.quote[:80])}" * bool(thread.quote) + ", resolved" * thread.resolved
        for each in thread.comments:
            about = on if each.id == thread.id else f", replying to {thread.id}"
            name = "internal comment" if each.audience == INTERNAL else "comment"
            kind = author_kind(document.comments[each.id].get("source", ""))
            # The markers keep a quote from running into or out of the comment.
            yield [
                marker(f"{name} {each.id} by {normalise_spaces(each.author)}{about}: "),
                PassageSpan(normalise_spaces(each.text), author=each.author, author_kind=kind),
                marker(""),
            ]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
