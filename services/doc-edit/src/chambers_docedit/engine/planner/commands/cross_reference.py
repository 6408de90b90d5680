"""The `cross_reference` command."""

from itertools import count
from typing import Literal
from zlib import crc32

from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.new_text import (
    clean_template,
    is_visible,
    without_range_marks,
)
from chambers_docedit.engine.model.references import parse_reference_field, split_label
from chambers_docedit.engine.model.steps import InsertText, SetMarks
from chambers_docedit.engine.model.text import slice_spans
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid, unsupported
from chambers_docedit.engine.planner.schema import NonBlankText, ShortText, TargetedCommand
from chambers_docedit.engine.planner.text.redliner import InsertOrder, Redliner
from chambers_word.document.text import length_of
from chambers_word.markup.revisions import UNNUMBERED, span_marker
from chambers_word.tree import OBJECT_CHAR, Atom, AtomRole, Marks, Node, Span, accepted_text

_WORD_BEFORE = 12
"""How far before the match to look for a word such as "Section"."""


class CrossReferenceCommand(TargetedCommand):
    """Replace the match with a live field that shows a clause's number."""

    type: Literal["cross_reference"]
    find: NonBlankText
    """Only the number or placeholder, without "clause"."""
    to_block_id: ShortText


def plan_cross_reference(ctx: CommandContext, command: CrossReferenceCommand) -> None:
    block, text, start, end = ctx.targets.match(command)
    ctx.block, ctx.adds_to_own = block, True
    clause = ctx.targets.by_id("to_block_id", command.to_block_id)
    if not (current := ctx.document.labels.get(clause)) or not current.full:
        raise invalid("to_block_id", "Word does not number that block, so a field has no label to show")
    label = ctx.cited[clause] = ctx.batch.new_labels.get(clause, current.full)
    if label is None:
        raise unsupported("this batch removes that clause or its number")
    switches = r"\w \h"
    word, number = split_label(label)
    if word and text.visible(start - _WORD_BEFORE, start).rstrip().lower().rstrip("s").endswith(word.lower()):
        # The switch leaves out the label's own word, which would give "Section Section 6".
        label, switches = number, rf"{switches} \t"
    for field in find_containers(block.spans):
        if field.computed and field.start < end and start < field.end:
            if text.visible(field.start, start) or text.visible(end, field.end):
                shown = text.visible(field.start, field.end)
                raise invalid("find", f"it is part of a field; give all of “{shown}”")
            is_same = ctx.batch.bookmarked_clauses.get(parse_reference_field(field)[0]) is clause
            if is_same and text.visible(start, end) == label:
                return
    ctx.check_not_deleted(block)
    Redliner(ctx, block).delete([(start, end)])
    deleted = (each for each in ctx.steps if isinstance(each, SetMarks) and each.block is block)
    at = max(each.at + length_of(each.spans) for each in deleted)
    template = clean_template(ctx.document.definitions.styles, block)
    replaced = next(filter(is_visible, slice_spans(template.spans, start, end)))
    marks = without_range_marks(replaced.marks)
    marks.pop("highlight", None)
    spans = _field(f" REF {_bookmark(ctx, clause)} {switches} ", label, marks)
    insertion = ctx.suggest("insert", accepted_text(spans))
    ctx.steps.append(InsertText(block, at, tuple(span.with_suggestions(insertion) for span in spans)))


def _field(code: str, result: str, marks: Marks) -> list[Span]:
    def part(role: AtomRole, xml: str) -> Span:
        return Span(OBJECT_CHAR, marks, (), Atom(role, xml))

    return [
        part(AtomRole.FIELD_BEGIN, '<w:fldChar w:fldCharType="begin"/>'),
        part(AtomRole.FIELD_CODE, f'<w:instrText xml:space="preserve">{code}</w:instrText>'),
        part(AtomRole.FIELD_RESULT, '<w:fldChar w:fldCharType="separate"/>'),
        Span(result, marks),
        part(AtomRole.FIELD_END, '<w:fldChar w:fldCharType="end"/>'),
    ]


def _bookmark(ctx: CommandContext, clause: Node) -> str:
    """Returns the name of a bookmark in the clause. A pending one is not used, since it may be rejected."""
    for marker in filter(None, (span_marker(span) for span in clause.spans if not span.suggestions)):
        if marker.name.startswith("_Ref") and marker.name[4:].isdecimal():
            return marker.name
    seed = f"{ctx.document.id_of(clause)} {ctx.suggestion_id} {ctx.batch.date}"
    names = (f"_Ref{crc32(f'{seed} {attempt}'.encode()) % 10**9:09}" for attempt in count())
    name = next(each for each in names if each.lower() not in ctx.batch.bookmarked_clauses)
    number = f'w:id="{UNNUMBERED}{name}"'
    ends = (f'<w:bookmarkStart {number} w:name="{name}"/>', f"<w:bookmarkEnd {number}/>")
    anchors = tuple(Span(OBJECT_CHAR, {}, (ctx.suggest("insert"),), Atom(AtomRole.ANCHOR, x)) for x in ends)
    ctx.claim_text(clause, 0, 0)
    ctx.steps.append(InsertText(clause, 0, anchors, InsertOrder.STARTS_BLOCK))
    return name
