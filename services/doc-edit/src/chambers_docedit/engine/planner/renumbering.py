"""Reports the labels that a batch changes, and the cross-references that this makes wrong."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from chambers_docedit.engine.model.atoms import InlineContainer, find_containers
from chambers_docedit.engine.model.document import EditableDocument, preview_change
from chambers_docedit.engine.model.steps import DocumentChange
from chambers_docedit.engine.model.text import slice_spans
from chambers_docedit.engine.planner.results import LabelChange, StaleReference
from chambers_word.document.labels import compute_labels, label_key
from chambers_word.markup.revisions import span_marker
from chambers_word.tree import Attrs, Node, Span, accepted_text, find_suggestion

MAX_REPORTED = 200

_CLAUSE = r"(?:sub-?)?(?:clause|section|paragraph|para\.?|article|art\.|item|recital)s?|§§?"
_NAMED = r"(?:schedule|exhibit|annex|appendix|attachment|part)s?"
_BRACKET = r"\s?\((?:[0-9]{1,3}|[a-z]{1,2}|[ivxl]{1,6}|[A-Z]|[IVXL]{1,6})\)"
_LABEL = rf"(?:(?:[0-9]+|[IVXL]+|[A-Z])(?:\.(?:[0-9]+|[a-z]\b))*(?!\w|[.,][0-9])|{_BRACKET})(?:{_BRACKET})*"
_CAPTION = r"(?:\s*\([^()]{3,120}\))?"

_REFERENCE_START = re.compile(
    rf"(?<!\w)(?i:({_CLAUSE})|({_NAMED}))\s*(?=[0-9A-Z(])|(?<![\w.])(?=[0-9]+\.[0-9])"
)
_ONE_LABEL = re.compile(rf"({_LABEL}){_CAPTION}")
_SEPARATOR = re.compile(r"\s*(?:(to|through|[-–—])|,?\s*(?:and/or|and|or|&)|,)\s*")
_REPEATED_WORD = re.compile(rf"(?i:{_CLAUSE})\s*")
_ABOVE_OR_BELOW = re.compile(r"\s+(?:above|below)\b")
_QUANTITY = re.compile(
    r"\s*(?:%|(?:business |working |calendar )?(?:day|week|month|year|hour|time)s?\b)", re.I
)
_STATUTE = re.compile(
    r",?\s+of\s+(?:the\s+)?(?:[A-Z0-9(][\w.’'()-]*\s+(?:(?:and|of)\s+)?){0,8}"
    r"(?:Act|Code|Regulations?|Directive|GDPR|Statutes?)\b"
)
_REF_FIELD = re.compile(r"\bREF\s+(?:&quot;|\")?([^\s\"&<]+)")
_TAGS = re.compile(r"<[^>]*?(?:w:instr=\"([^\"]*)\"[^>]*)?>")
_SHOWS_NUMBER = re.compile(r"\\[rnw]\b")
_LAST_BRACKET = re.compile(r"\([^()]*\)$")


class _Relabel(NamedTuple):
    old: str
    new: str | None


def report_renumbering(
    document: EditableDocument, change: DocumentChange, moved_to: Mapping[Node, Node], revision_id: str
) -> dict[str, Any]:
    """Returns fields for a `BatchResult`. `moved_to` maps each block whose text moves to its new block."""
    positions = map(document.definitions.list_position, _affected_attrs(change))
    if not any(position and not position.bullet for position in positions):
        return {}
    stories, copies = preview_change(document, change)
    originals = {copy: node for node, copy in copies.items()}
    new_labels = compute_labels(stories, document.definitions, with_fields=document.has_number_fields).labels
    labels = {block: each.full for block, each in new_labels.items() if each.full}

    def id_of(block: Node) -> str:
        block = originals.get(block, block)
        return document.id_of(block) if document.has_node(block) else str(block.attrs["id"])

    def after_change(block: Node) -> Node:
        block = moved_to.get(block, block)
        return copies.get(block, block)

    relabels = {
        block: _Relabel(old.full, labels.get(after_change(block)))
        for block, old in document.labels.items()
        if old.full
    }
    changed = [(block, each) for block, each in relabels.items() if each.old != each.new]
    if not changed:
        return {}
    finder = _StaleReferenceFinder(document, relabels, revision_id)
    old_labels = {after_change(block): each.old for block, each in relabels.items()}
    stale = [
        (block, each)
        for story in stories.values()
        for block in story.blocks()
        for each in finder.find(block, old_labels.get(block, ""))
    ]
    more = [max(len(each) - MAX_REPORTED, 0) for each in (changed, stale)]
    renumbered = [
        LabelChange(block_id=id_of(after_change(block)), old=old, new=new)
        for block, (old, new) in changed[:MAX_REPORTED]
    ]
    references = [
        StaleReference(block_id=id_of(block), label=labels.get(block), text=text, old=old, new=new, field=ref)
        for block, (text, (old, new), ref) in stale[:MAX_REPORTED]
    ]
    unlisted = f"{more[0]:,} more labels change, and {more[1]:,} more references." if any(more) else None
    return {"renumbered": renumbered, "references": references, "unlisted": unlisted}


def _affected_attrs(change: DocumentChange) -> Iterator[Attrs]:
    """The old and new attributes of the blocks that could gain or lose a label."""
    roots = [*change.node_states, *change.tombstones]
    for parent, at, added in change.child_changes:
        roots += added or [parent.children[at]]
    # A change of text matters only if the paragraph mark is tracked or ends a section.
    roots += (block for block in change.block_changes if block.suggestions or "wordSection" in block.attrs)
    yield from (block.attrs for root in roots for block in root.blocks())
    yield from (attrs for attrs, _ in change.node_states.values())


class ReferencedLabel(NamedTuple):
    label: str
    start: int
    end: int
    closes_range: bool
    """Whether it ends a range that starts at the previous label."""


class CrossReference(NamedTuple):
    start: int
    end: int
    word: str
    """Such as `section`, in the singular."""
    is_named: bool
    """Whether the word is part of the label, as in "Schedule 2", which is not clause 2."""
    labels: list[ReferencedLabel]


def find_cross_references(text: str) -> Iterator[CrossReference]:
    """Finds references such as "Section 1.6", "clauses 1.4 and 1.6" and "paragraphs (a) to (c)"."""
    at = 0
    while found := _REFERENCE_START.search(text, at):
        labels, end = _parse_labels(text, found.end())
        word = found[1] or found[2] or ""
        # A bare number is a reference only in a phrase such as "1.6 above".
        if labels and (word or _ABOVE_OR_BELOW.match(text, end)) and not _STATUTE.match(text, end):
            yield CrossReference(found.start(), end, word.lower().removesuffix("s"), bool(found[2]), labels)
        at = max(end, found.end() + 1)


def _parse_labels(text: str, at: int) -> tuple[list[ReferencedLabel], int]:
    labels: list[ReferencedLabel] = []
    end, closes_range = at, False
    while (found := _ONE_LABEL.match(text, at)) and not (labels and _QUANTITY.match(text, found.end(1))):
        label = "".join(found[1].split())
        # "8.1(a) and (b)" refers to 8.1(b).
        if labels and label.startswith("(") and "(" in labels[-1].label:
            label = labels[-1].label.rpartition("(")[0] + label
        labels.append(ReferencedLabel(label, *found.span(1), closes_range))
        end = found.end()
        if (separator := _SEPARATOR.match(text, end)) is None:
            break
        closes_range = bool(separator[1])
        repeated = _REPEATED_WORD.match(text, separator.end()) if closes_range else None
        at = (repeated or separator).end()
    return labels, end


def bookmarked_clauses(document: EditableDocument) -> dict[str, Node]:
    """Maps each bookmark in a numbered block, by its name in lower case, to that block."""
    return {
        marker.name.lower(): block
        for block in document.labels
        for span in block.spans
        if span.atom and (marker := span_marker(span)) and marker.name
    }


def would_show(
    document: EditableDocument, clauses: Mapping[str, Node], field: InlineContainer, text: str
) -> bool:
    """Whether the field refers to a clause's number, and `text` is that number."""
    bookmark, shows_number = _parse_reference(field)
    return (
        shows_number and bookmark in clauses and _shows_label(text, document.labels[clauses[bookmark]].full)
    )


def _parse_reference(field: InlineContainer) -> tuple[str, bool]:
    """The bookmark that a REF field names, if any, and whether the field shows its paragraph's number."""
    code = _TAGS.sub(lambda tag: tag[1] or "", field.xml)
    named = _REF_FIELD.search(code)
    return named[1].lower() if named else "", bool(_SHOWS_NUMBER.search(code))


class _StaleReferenceFinder:
    def __init__(
        self, document: EditableDocument, relabels: Mapping[Node, _Relabel], revision_id: str
    ) -> None:
        """`relabels` has every clause that had a label, in order."""
        self._relabels = list(relabels.values())
        self._indexes: dict[str, list[int]] = defaultdict(list)
        for index, each in enumerate(self._relabels):
            self._indexes[label_key(each.old)].append(index)
        bookmarks = bookmarked_clauses(document)
        self._bookmarks = {name: relabels[block] for name, block in bookmarks.items() if block in relabels}
        self._revision_id = revision_id

    def find(self, block: Node, own_label: str) -> Iterator[tuple[str, _Relabel, bool]]:
        """Yields each stale reference's text, how its label changes, and whether it is a field."""
        spans, skipped = block.spans, []
        for each in find_containers(spans) if self._bookmarks else ():
            bookmark, shows_number = _parse_reference(each)
            if relabel := self._bookmarks.get(bookmark):
                shown = accepted_text(slice_spans(spans, each.start, each.end))
                if shows_number or relabel.new is None:
                    offset = len(accepted_text(slice_spans(spans, 0, each.start)))
                    skipped.append((offset, offset + len(shown)))
                    if relabel.old != relabel.new and not _shows_label(shown, relabel.new):
                        yield shown, relabel, True
        text = accepted_text(spans)
        if references := list(find_cross_references(text)):
            skipped += self._inserted_ranges(spans)
        for reference in references:
            for relabel in dict.fromkeys(self._targets(reference, own_label, skipped)):
                if relabel.old != relabel.new:
                    yield text[reference.start : reference.end], relabel, False

    def _inserted_ranges(self, spans: tuple[Span, ...]) -> list[tuple[int, int]]:
        """The text that this batch inserts, which is assumed to use the new labels."""
        ends = accumulate(len(accepted_text([span])) for span in spans)
        return [
            (end - len(span.plain_text), end)
            for span, end in zip(spans, ends, strict=True)
            if (new := find_suggestion(span, "insert"))
            and new.revision_id == self._revision_id
            and not new.moved
        ]

    def _targets(
        self, reference: CrossReference, own_label: str, skipped: list[tuple[int, int]]
    ) -> Iterator[_Relabel]:
        previous: list[int] = []
        for label, start, end, closes_range in reference.labels:
            if any(first < end and start < last for first, last in skipped):
                previous = []
                continue
            indexes, suffix = self._resolve(reference, label, own_label)
            if closes_range and len(previous) == len(indexes) == 1:
                depth = _label_depth(self._relabels[indexes[0]].old)
                between = self._relabels[previous[0] + 1 : indexes[0]]
                yield from (each for each in between if _label_depth(each.old) == depth)
            for old, new in (self._relabels[index] for index in indexes):
                yield _Relabel(old + suffix, new and new + suffix)
            previous = indexes

    def _resolve(self, reference: CrossReference, label: str, own_label: str) -> tuple[list[int], str]:
        """The indexes of the clauses with this label, and any suffix that names an item typed in them."""
        if label.startswith("("):
            # "Paragraph (a)" means the nearest one.
            keys = ((outer + label, "") for outer in _outer_labels(own_label))
        else:
            words = [reference.word] if reference.is_named else [reference.word, ""]
            keys = ((word + outer, label[len(outer) :]) for outer in _outer_labels(label) for word in words)
        for key, suffix in keys:
            if indexes := self._indexes.get(label_key(key)):
                return indexes, suffix
        return [], ""


def _outer_labels(label: str) -> Iterator[str]:
    """For 8.1(a)(i), yields 8.1(a)(i), 8.1(a) and 8.1."""
    yield label
    while found := _LAST_BRACKET.search(label):
        yield (label := label[: found.start()])


def _shows_label(shown: str, label: str | None) -> bool:
    """A field may show only the last level, as "(a)"."""
    shown, label = label_key(shown), label_key(label or "")
    return bool(label) and (shown == label or (shown.startswith("(") and label.endswith(shown)))


def _label_depth(label: str) -> int:
    return label.count(".") + label.count("(")
