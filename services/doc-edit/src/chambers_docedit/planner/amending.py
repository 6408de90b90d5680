"""`refine` and `withdraw`, which change one's own pending suggestions."""

from collections.abc import Iterator
from itertools import pairwise

from chambers_docedit.model.folding import Wording, fold
from chambers_docedit.model.spans import length_of, placed, within
from chambers_docedit.model.steps import Amend, Cut, Remark, Retire, Step
from chambers_docedit.planner.commands import Refine, Withdraw
from chambers_docedit.planner.differences import Hunk, differences
from chambers_docedit.planner.draft import Draft
from chambers_docedit.planner.echoes import without_echo
from chambers_docedit.planner.new_text import dressed
from chambers_docedit.planner.redlining import Redliner
from chambers_docedit.planner.results import Refusal, Status, unsupported
from chambers_docedit.review.decision import steps_for
from chambers_docedit.review.layers import Layers
from chambers_docedit.review.stretches import Stretch, disturbed_in, stretches
from chambers_docedit.review.verdict import Verdict
from chambers_word.tree import Node, Span, Suggestion, pending

_AGAIN = "withdraw it and make it again"


def withdraw(draft: Draft, command: Withdraw) -> None:
    layers = Layers(draft.document)
    group = layers.group_of(command.suggestion_id) | {command.suggestion_id}
    _take_up(draft, layers, command.suggestion_id, group)
    if any(command.suggestion_id in each.withdrawn for each in draft.batch.admitted):
        return
    draft.withdrawn = group
    draft.steps = steps_for(draft.document, Verdict(group, accept=False), removal=Retire)
    for step in draft.steps:
        _claim(draft, step)
    draft.notes.append(f"It takes back {command.suggestion_id}.")
    if others := sorted(group - {command.suggestion_id}):
        draft.notes.append(f"The rest of its group went with it: {', '.join(others)}.")


def refine(draft: Draft, command: Refine) -> None:
    own = command.suggestion_id
    first = _take_up(draft, Layers(draft.document), own, {own})
    nodes = draft.document.marked(own)
    found = [(block, each) for block in nodes if (each := stretches(block).get(own))]
    in_text = {
        each.kind for node in nodes for span in node.spans for each in span.suggestions if each.id == own
    }
    if "format" in in_text or not found:
        raise unsupported(f"it changes formatting and proposes no text; {_AGAIN}")
    if len(found) > 1 or any((mark := pending(node, "delete")) and mark.id == own for node in nodes):
        raise unsupported(f"it is not a change to one stretch of text; {_AGAIN}")
    [(block, parts)] = found
    draft.block, draft.revision_id = block, first.revision_id
    start, end, wording = parts[0].start, parts[-1].end, Wording(block.spans)
    draft.claim_text(block, start, end)
    text, notes = without_echo(command.replace, wording.shown(0, start), wording.shown(end, len(wording.raw)))
    draft.notes += notes
    _require_words_between(wording, parts, text)
    if text == wording.shown(start, end):
        return
    proposed = [(at, span) for at, span in placed(block.spans) if _is(span, "insert", own)]
    if in_text == {"insert"} and len(parts) == 1 and not any(span.atom for _, span in proposed):
        if text:
            Redliner(draft, block).put(end, dressed(text, [span for _, span in proposed]))
    else:
        _redo(draft, block, Hunk(start, end, text))
    draft.steps += [Cut(block, at, len(span.text)) for at, span in proposed]


def _redo(draft: Draft, block: Node, region: Hunk) -> None:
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
    old = Wording(as_was).raw[region.start : region.end]
    hunks = [
        Hunk(region.start + a, region.start + b, text) for a, b, text in differences(old, region.text, old)
    ]
    Redliner(draft, block, as_was).replace(hunks, target_start=region.start)
    if not hunks:
        draft.notes.append("That is the original text, so nothing is left of the suggestion.")
    struck = [(step.at, step.at + length_of(step.spans)) for step in draft.steps if isinstance(step, Remark)]
    for at, span in placed(block.spans):
        if _is(span, "delete", own) and not _is(span, "insert", own):
            for first, last in _outside(at, at + len(span.text), struck):
                draft.steps.append(
                    Remark(block, first, tuple(each for _, each in within(as_was, first, last)))
                )


def _take_up(draft: Draft, layers: Layers, suggestion_id: str, together: set[str]) -> Suggestion:
    """Check that the suggestion is the author's to change, and return a part of it."""
    nodes = draft.document.marked(suggestion_id)
    if not nodes:
        raise Refusal(
            Status.SUGGESTION_NOT_FOUND, "No pending suggestion has this id. It may have been decided."
        )
    items: list[Span | Node] = [*nodes[0].spans, nodes[0]]
    first = next(each for item in items for each in item.suggestions if each.id == suggestion_id)
    if not draft.batch.author.owns(first):
        raise Refusal(Status.NOT_OWNER, f"This suggestion is not yours; it was made by {first.author}.")
    draft.suggestion_id, draft.block = suggestion_id, next(nodes[0].blocks(), None)
    for node in draft.document.marked(*together):
        if draft.document.story_of(node) is draft.document.story_of(nodes[0]):
            draft.targets.confine(node)
        for disturbed in together & disturbed_in(node.spans):
            reason = "Someone has typed in this suggestion, so only a lawyer can now decide it."
            raise Refusal(Status.OVERLAP_CONFLICT, reason, block=node, suggestion_id=disturbed)
    for layered in sorted(layers.decided_with(suggestion_id, accept=False) - layers.group_of(suggestion_id)):
        reason = f"Suggestion {layered} was made on top of this one, and would be lost."
        raise Refusal(Status.OVERLAP_CONFLICT, reason, suggestion_id=layered)
    return first


def _claim(draft: Draft, step: Step) -> None:
    match step:
        case Cut(block, at, length):
            draft.claim_text(block, at, at + length)
        case Remark(block, at, spans):
            draft.claim_text(block, at, at + length_of(spans))
        case Amend(node, changes):
            draft.claim_attrs(node, changes)
        case Retire(node):
            draft.claim_whole(node)


def _require_words_between(wording: Wording, parts: list[Stretch], text: str) -> None:
    """Where unchanged words part the changes, a replacement that drops them cannot have meant the whole."""
    rest = fold(text)
    for left, right in pairwise(parts):
        between = fold(wording.shown(left.end, right.start)).strip(" ")
        if between not in rest:
            whole = wording.shown(parts[0].start, parts[-1].end)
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
