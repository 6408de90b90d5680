"""The labels that a batch changes, and the cross-references to them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.model.document import EditableDocument, preview_change
from chambers_docedit.engine.planner.results import LabelChange, Renumbering, StaleReference
from chambers_word.document.labels import compute_labels, label_key
from chambers_word.document.spans import spans_between
from chambers_word.markup.annotations import span_marker
from chambers_word.tree import Attrs, Node, Span, accepted_text, find_suggestion

MOST_LISTED = 200


def report_renumbering(
    document: EditableDocument, change: DocumentChange, heirs: Mapping[Node, Node], revision_id: str
) -> Renumbering:
    """`heirs` has, for a block whose text moves, the block that it moves to."""
    places = map(document.definitions.list_position, _formats_touched(change))
    if not any(place and not place.bullet for place in places):
        return Renumbering()
    stories, copies = preview_change(document, change)
    originals = {copy: node for node, copy in copies.items()}
    labels = {
        block: each.full for block, each in compute_labels(stories, document.definitions).items() if each.full
    }

    def name(block: Node) -> str:
        block = originals.get(block, block)
        return document.id_of(block) if document.has_node(block) else str(block.attrs["id"])

    def after(block: Node) -> Node:
        block = heirs.get(block, block)
        return copies.get(block, block)

    shifts = {
        block: Shift(old.full, labels.get(after(block))) for block, old in document.labels.items() if old.full
    }
    changed = [(block, each) for block, each in shifts.items() if each.old != each.new]
    if not changed:
        return Renumbering()
    finder = References(shifts, _bookmarks(document), revision_id)
    earlier = {after(block): each.old for block, each in shifts.items()}
    stale = [
        (block, each)
        for story in stories.values()
        for block in story.blocks()
        for each in finder.stale_in(block, earlier.get(block, ""))
    ]
    more = [max(len(each) - MOST_LISTED, 0) for each in (changed, stale)]
    return Renumbering(
        renumbered=[
            LabelChange(block_id=name(after(block)), old=old, new=new)
            for block, (old, new) in changed[:MOST_LISTED]
        ],
        references=[
            StaleReference(
                block_id=name(block), label=labels.get(block), text=text, old=old, new=new, field=field
            )
            for block, (text, (old, new), field) in stale[:MOST_LISTED]
        ],
        unlisted=f"{more[0]:,} more labels change, and {more[1]:,} more references." if any(more) else None,
    )


def _formats_touched(change: DocumentChange) -> Iterator[Attrs]:
    """Of the blocks that could gain or lose a label. Text alone has a say only where a mark is special."""
    roots = [*change.node_states, *change.tombstones]
    for parent, at, added in change.child_changes:
        roots += added or [parent.children[at]]
    roots += (block for block in change.block_changes if block.suggestions or "wordSection" in block.attrs)
    yield from (block.attrs for root in roots for block in root.blocks())
    yield from (attrs for attrs, _ in change.node_states.values())


def _bookmarks(document: EditableDocument) -> dict[str, Node]:
    return {
        marker.name.lower(): block
        for block in document.labels
        for span in block.spans
        if span.atom and (marker := span_marker(span)) and marker.name
    }


_CLAUSE = r"(?:sub-?)?(?:clause|section|paragraph|para\.?|article|art\.|item|recital)s?|§§?"
_NAMED = r"(?:schedule|exhibit|annex|appendix|attachment|part)s?"
_BRACKET = r"\s?\((?:[0-9]{1,3}|[a-z]{1,2}|[ivxl]{1,6}|[A-Z]|[IVXL]{1,6})\)"
_LABEL = rf"(?:(?:[0-9]+|[IVXL]+|[A-Z])(?:\.(?:[0-9]+|[a-z]\b))*(?!\w|[.,][0-9])|{_BRACKET})(?:{_BRACKET})*"
_CAPTION = r"(?:\s*\([^()]{3,120}\))?"

_OPENING = re.compile(rf"(?<!\w)(?i:({_CLAUSE})|({_NAMED}))\s*(?=[0-9A-Z(])|(?<![\w.])(?=[0-9]+\.[0-9])")
_ONE = re.compile(rf"({_LABEL}){_CAPTION}")
_LINK = re.compile(r"\s*(?:(to|through|[-–—])|,?\s*(?:and/or|and|or|&)|,)\s*")
_REPEATED = re.compile(rf"(?i:{_CLAUSE})\s*")
_POINTING = re.compile(r"\s+(?:above|below)\b")
_QUANTITY = re.compile(
    r"\s*(?:%|(?:business |working |calendar )?(?:day|week|month|year|hour|time)s?\b)", re.I
)
_STATUTE = re.compile(
    r",?\s+of\s+(?:the\s+)?(?:[A-Z0-9(][\w.’'()-]*\s+(?:(?:and|of)\s+)?){0,8}"
    r"(?:Act|Code|Regulations?|Directive|GDPR|Statutes?)\b"
)


class Cited(NamedTuple):
    label: str
    start: int
    end: int
    closes_range: bool
    """It is the last of a range, whose first is the one before it."""


class Citation(NamedTuple):
    start: int
    end: int
    word: str
    """Such as `section`, in the singular."""
    is_named: bool
    """The word is part of the label, as in "Schedule 2", which is not clause 2."""
    labels: list[Cited]


def find_cross_references(text: str) -> Iterator[Citation]:
    at = 0
    while opening := _OPENING.search(text, at):
        labels, end = _list_at(text, opening.end())
        word = opening[1] or opening[2] or ""
        # A bare number is a citation only where it points, as in "1.6 above".
        if labels and (word or _POINTING.match(text, end)) and not _STATUTE.match(text, end):
            yield Citation(opening.start(), end, word.lower().removesuffix("s"), bool(opening[2]), labels)
        at = max(end, opening.end() + 1)


def _list_at(text: str, at: int) -> tuple[list[Cited], int]:
    labels: list[Cited] = []
    end, closes_range = at, False
    while (found := _ONE.match(text, at)) and not (labels and _QUANTITY.match(text, found.end(1))):
        label = "".join(found[1].split())
        # "8.1(a) and (b)" cites 8.1(b).
        if labels and label.startswith("(") and "(" in labels[-1].label:
            label = labels[-1].label.rpartition("(")[0] + label
        labels.append(Cited(label, *found.span(1), closes_range))
        end = found.end()
        if (link := _LINK.match(text, end)) is None:
            break
        closes_range = bool(link[1])
        repeated = _REPEATED.match(text, link.end()) if closes_range else None
        at = (repeated or link).end()
    return labels, end


_REF = re.compile(r"\bREF\s+(?:&quot;|\")?([^\s\"&<]+)")
_TAGS = re.compile(r"<[^>]*?(?:w:instr=\"([^\"]*)\"[^>]*)?>")
_SHOWS_NUMBER = re.compile(r"\\[rnw]\b")
_LAST_BRACKET = re.compile(r"\([^()]*\)$")


class Shift(NamedTuple):
    old: str
    new: str | None


class Stale(NamedTuple):
    text: str
    shift: Shift
    field: bool


class References:
    """`shifts` has every clause that had a label, in order, and `bookmarks` is by name in lower case."""

    def __init__(self, shifts: Mapping[Node, Shift], bookmarks: Mapping[str, Node], revision_id: str) -> None:
        self._in_order = list(shifts.values())
        self._places: dict[str, list[int]] = defaultdict(list)
        for at, each in enumerate(self._in_order):
            self._places[label_key(each.old)].append(at)
        self._bookmarks = {name: shifts[block] for name, block in bookmarks.items() if block in shifts}
        self._revision_id = revision_id

    def stale_in(self, block: Node, own_label: str) -> Iterator[Stale]:
        spans, passed_over = block.spans, []
        for each in find_containers(spans) if self._bookmarks else ():
            code = _TAGS.sub(lambda tag: tag[1] or "", each.xml)
            if (named := _REF.search(code)) and (shift := self._bookmarks.get(named[1].lower())):
                shown = accepted_text(span for _, span in spans_between(spans, each.start, each.end))
                if _SHOWS_NUMBER.search(code) or shift.new is None:
                    offset = len(accepted_text(span for _, span in spans_between(spans, 0, each.start)))
                    passed_over.append((offset, offset + len(shown)))
                    if shift.old != shift.new and not _still_reads(shown, shift.new):
                        yield Stale(shown, shift, True)
        text = accepted_text(spans)
        if found := list(find_cross_references(text)):
            passed_over += self._just_written(spans)
        for cited in found:
            for shift in dict.fromkeys(self._cited(cited, own_label, passed_over)):
                if shift.old != shift.new:
                    yield Stale(text[cited.start : cited.end], shift, False)

    def _just_written(self, spans: tuple[Span, ...]) -> list[tuple[int, int]]:
        """What this batch types is written for the new labels."""
        ends = accumulate(len(accepted_text([span])) for span in spans)
        return [
            (end - len(span.plain_text), end)
            for span, end in zip(spans, ends, strict=True)
            if (new := find_suggestion(span, "insert"))
            and new.revision_id == self._revision_id
            and not new.moved
        ]

    def _cited(self, cited: Citation, own_label: str, passed_over: list[tuple[int, int]]) -> Iterator[Shift]:
        previous: list[int] = []
        for label, start, end, closes_range in cited.labels:
            if any(first < end and start < last for first, last in passed_over):
                previous = []
                continue
            places, rest = self._resolved(cited, label, own_label)
            if closes_range and len(previous) == len(places) == 1:
                between = self._in_order[previous[0] + 1 : places[0]]
                yield from (
                    each for each in between if _depth(each.old) == _depth(self._in_order[places[0]].old)
                )
            for old, new in (self._in_order[at] for at in places):
                yield Shift(old + rest, new and new + rest)
            previous = places

    def _resolved(self, cited: Citation, label: str, own_label: str) -> tuple[list[int], str]:
        """The clauses with this label, and any end of it that names an item typed in their text."""
        if label.startswith("("):
            # "Paragraph (a)" is the nearest one.
            around = own_label
            while not (places := self._places.get(label_key(around + label))) and _LAST_BRACKET.search(
                around
            ):
                around = _LAST_BRACKET.sub("", around)
            return places or [], ""
        known = label
        while True:
            keys = [cited.word + known, *([] if cited.is_named else [known])]
            places = next(filter(None, (self._places.get(label_key(key)) for key in keys)), [])
            if places or not _LAST_BRACKET.search(known):
                return places, label.removeprefix(known)
            known = _LAST_BRACKET.sub("", known)


def _still_reads(shown: str, label: str | None) -> bool:
    """A field may show only the last level, as "(a)"."""
    shown, label = label_key(shown), label_key(label or "")
    return bool(label) and (shown == label or (shown.startswith("(") and label.endswith(shown)))


def _depth(label: str) -> int:
    return label.count(".") + label.count("(")
