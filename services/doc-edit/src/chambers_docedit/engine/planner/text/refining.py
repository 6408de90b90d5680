"""`refine`, which changes one's own pending suggestion."""

from collections.abc import Iterator
from itertools import pairwise

from chambers_docedit.engine.model.steps import DeleteText, SetMarks
from chambers_docedit.engine.model.text import FoldedText, fold, raw_text
from chambers_docedit.engine.planner.commands.wording import Refine
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import unsupported
from chambers_docedit.engine.planner.text.diff import TextHunk, diff_words
from chambers_docedit.engine.planner.text.echoes import without_echo
from chambers_docedit.engine.planner.text.new_text import inherit_marks
from chambers_docedit.engine.planner.text.redliner import Redliner
from chambers_docedit.engine.planner.withdrawing import take_up
from chambers_word.document.proposals import SuggestionRange, suggestion_ranges
from chambers_word.document.spans import length_of, spans_between, with_offsets
from chambers_word.tree import Node, Span, find_suggestion

_AGAIN = "withdraw it and make it again"


def refine(draft: CommandContext, command: Refine) -> None:
    own = command.suggestion_id
    first = take_up(draft, own, {own})
    nodes = draft.document.suggestion_nodes(own)
    found = [(block, each) for block in nodes if (each := suggestion_ranges(block).get(own))]
    in_text = {
        each.kind for node in nodes for span in node.spans for each in span.suggestions if each.id == own
    }
    if "format" in in_text or not found:
        raise unsupported(f"it changes formatting and proposes no text; {_AGAIN}")
    if len(found) > 1 or any((mark := find_suggestion(node, "delete")) and mark.id == own for node in nodes):
        raise unsupported(f"it is not a change to one stretch of text; {_AGAIN}")
    [(block, parts)] = found
    draft.block, draft.revision_id = block, first.revision_id
    start, end, wording = parts[0].start, parts[-1].end, FoldedText(block.spans)
    draft.claim_text(block, start, end)
    text, notes = without_echo(
        command.replace, wording.visible(0, start), wording.visible(end, len(wording.raw))
    )
    draft.notes += notes
    _require_words_between(wording, parts, text)
    if text == wording.visible(start, end):
        return
    proposed = [(at, span) for at, span in with_offsets(block.spans) if _is(span, "insert", own)]
    if in_text == {"insert"} and len(parts) == 1 and not any(span.atom for _, span in proposed):
        if text:
            Redliner(draft, block).put(end, inherit_marks(text, [span for _, span in proposed]))
    else:
        _redo(draft, block, TextHunk(start, end, text))
    draft.steps += [DeleteText(block, at, len(span.text)) for at, span in proposed]


def _redo(draft: CommandContext, block: Node, region: TextHunk) -> None:
    """Mark the region afresh, as if the suggestion had never been made."""
    own = draft.suggestion_id or ""
    gone = (draft.suggest("delete"),)
    as_was = [
        span._replace(
            suggestions=gone
            if _is(span, "insert", own)
            else tuple(s for s in span.suggestions if s.id != own)
        )
        for span in block.spans
    ]
    old = raw_text(as_was)[region.start : region.end]
    hunks = [
        TextHunk(region.start + a, region.start + b, text) for a, b, text in diff_words(old, region.text, old)
    ]
    Redliner(draft, block, as_was).replace(hunks, target_start=region.start)
    if not hunks:
        draft.notes.append("That is the original text, so nothing is left of the suggestion.")
    struck = [
        (step.at, step.at + length_of(step.spans)) for step in draft.steps if isinstance(step, SetMarks)
    ]
    for at, span in with_offsets(block.spans):
        if _is(span, "delete", own) and not _is(span, "insert", own):
            for first, last in _outside(at, at + len(span.text), struck):
                draft.steps.append(
                    SetMarks(block, first, tuple(each for _, each in spans_between(as_was, first, last)))
                )


def _require_words_between(wording: FoldedText, parts: list[SuggestionRange], text: str) -> None:
    """Where unchanged words part the changes, a replacement that drops them cannot have meant the whole."""
    rest = fold(text)
    for left, right in pairwise(parts):
        between = fold(wording.visible(left.end, right.start)).strip(" ")
        if between not in rest:
            whole = wording.visible(parts[0].start, parts[-1].end)
            raise unsupported(
                f"it changes several stretches; give a new version of all of “{whole}”, or {_AGAIN}"
            )
        rest = rest.partition(between)[2] if between else rest


def _outside(start: int, end: int, taken: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    for first, last in [*sorted(taken), (end, end)]:
        if start < min(first, end):
            yield start, min(first, end)
        start = max(start, last)


def _is(span: Span, kind: str, suggestion_id: str) -> bool:
    return any((each.kind, each.id) == (kind, suggestion_id) for each in span.suggestions)
