"""Finds the cross-references in a contract's text, and the clauses that its REF fields point to."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from chambers_docedit.engine.model.atoms import InlineContainer
from chambers_docedit.engine.model.document import EditableDocument
from chambers_word.document.labels import label_key
from chambers_word.markup.revisions import span_marker
from chambers_word.tree import Node

_CLAUSE = r"(?:sub-?)?(?:clause|section|paragraph|para\.?|article|art\.|item|recital)s?|§§?"
_NAMED = r"(?:schedule|exhibit|annex|appendix|attachment|part)s?"
_BRACKET = r"\s?\((?:[0-9]{1,3}|[a-z]{1,2}|[ivxl]{1,6}|[A-Z]|[IVXL]{1,6})\)"
_LABEL = rf"(?:(?:[0-9]+|[IVXL]+|[A-Z])(?:\.(?:[0-9]+|[a-z]\b))*(?!\w|[.,][0-9])|{_BRACKET})(?:{_BRACKET})*"
_CAPTION = r"(?:\s*\(([^()]{3,120})\))?"

_REFERENCE_START = re.compile(
    rf"(?<!\w)(?i:({_CLAUSE})|({_NAMED}))(?![A-Za-z])\s*(?=[0-9A-Z(])|(?<![\w.])(?=[0-9]+\.[0-9])"
)
_ONE_LABEL = re.compile(rf"({_LABEL}){_CAPTION}")
_SEPARATOR = re.compile(r"\s*(?:(to|through|[-–—])|,?\s*(?:and/or|and|or|&)|,)\s*")
_QUALIFIER = re.compile(
    rf"(?!,? (?:of|in|to|under) (?:the )?[A-Z])"
    rf"(?:(?!(?<!\w)(?i:{_CLAUSE}|{_NAMED})(?![A-Za-z]))[^.;:]){{0,120}}?"
    r"(?:[,;](?: and| or)?| and| or)\s+(?=[0-9]{1,3}(?:\.[0-9]+)*(?:\([a-z]+\))*"
    r"(?:\s*\([A-Z][A-Za-z]{2}|[,;.](?![0-9])|$| (?:and|or) [0-9]| (?:will|shall) | survive))"
)
"""Words inside a list of references, as in "Sections 1.2 for one year, 3 (Fees) and 4"."""
_REPEATED_WORD = re.compile(rf"(?i:{_CLAUSE})\s*")
_ABOVE_OR_BELOW = re.compile(r"\s+(?:above|below)\b")
_QUANTITY = re.compile(
    r"\s*(?:%|(?:business |working |calendar )?(?:day|week|month|year|hour|time)s?\b)", re.I
)
_STATUTE = re.compile(
    r",?\s+of\s+(?:the\s+)?(?:[A-Z0-9(][\w.’'()-]*\s+(?:(?:and|of)\s+)?){0,8}"
    r"(?:Act|Code|Regulations?|Directive|GDPR|Statutes?)\b"
)
_STATUTE_NUMBER = re.compile(r"\d+-\d+-\d")
_REF_FIELD = re.compile(r"\bREF\s+(?:&quot;|\")?([^\s\"&<]+)")
_TAGS = re.compile(r"<[^>]*?(?:w:instr=\"([^\"]*)\"[^>]*)?>")
_SHOWS_NUMBER = re.compile(r"\\[rnw]\b")
_LABEL_WORD = re.compile(r"([^\W\d]{3,}|§)\.?\s+(?=\S)|§")
_LAST_BRACKET = re.compile(r"\([^()]*\)$")


class ReferencedLabel(NamedTuple):
    label: str
    start: int
    end: int
    closes_range: bool
    """Whether it ends a range that starts at the previous label."""
    caption: str
    """What follows it in brackets, as in "6 (Payment)"."""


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
        word = found[1] or found[2] or ""
        labels, end = _parse_labels(text, found.end())
        while labels and (rest := _parse_rest_of_list(text, word, labels, end)):
            labels, end = labels + rest[0], rest[1]
        is_statute = _STATUTE.match(text, end) or _STATUTE_NUMBER.match(text, found.end())
        # A bare number is a reference only in a phrase such as "1.6 above".
        if labels and (word or _ABOVE_OR_BELOW.match(text, end)) and not is_statute:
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
        labels.append(ReferencedLabel(label, *found.span(1), closes_range, found[2] or ""))
        end = found.end()
        if (separator := _SEPARATOR.match(text, end)) is None:
            break
        closes_range = bool(separator[1])
        repeated = _REPEATED_WORD.match(text, separator.end()) if closes_range else None
        at = (repeated or separator).end()
    return labels, end


def _parse_rest_of_list(
    text: str, word: str, labels: list[ReferencedLabel], end: int
) -> tuple[list[ReferencedLabel], int] | None:
    """The labels after words that interrupt a list. A figure in the same sentence is not one of them."""
    is_plural = word.lower().endswith(("s", "§§"))
    if not (word and (is_plural or labels[-1].caption)) or not (words := _QUALIFIER.match(text, end)):
        return None
    rest, rest_end = _parse_labels(text, words.end())
    if not rest or _QUANTITY.match(text, rest_end):
        return None
    # A plural with only one label so far promises another.
    is_listed = rest[0].caption if labels[-1].caption else len(labels) == 1 or len(rest) > 1
    return (rest, rest_end) if is_listed else None


def split_label(label: str) -> tuple[str, str]:
    """Splits "Article IV" into its word, which may be empty, and its number."""
    found = _LABEL_WORD.match(label)
    return (found[0].strip(), label[found.end() :]) if found else ("", label)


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
    bookmark, shows_number = parse_reference_field(field)
    return shows_number and bookmark in clauses and shows_label(text, document.labels[clauses[bookmark]].full)


def parse_reference_field(field: InlineContainer) -> tuple[str, bool]:
    """The bookmark that a REF field names, if any, and whether the field shows its paragraph's number."""
    code = _TAGS.sub(lambda tag: tag[1] or "", field.xml)
    named = _REF_FIELD.search(code)
    return named[1].lower() if named else "", bool(_SHOWS_NUMBER.search(code))


def outer_labels(label: str) -> Iterator[str]:
    """For 8.1(a)(i), yields 8.1(a)(i), 8.1(a) and 8.1."""
    yield label
    while found := _LAST_BRACKET.search(label):
        yield (label := label[: found.start()])


def shows_label(shown: str, label: str | None) -> bool:
    """A field may show only the last level, as "(a)"."""
    shown, label = label_key(shown), label_key(label or "")
    return bool(label) and (shown == label or (shown.startswith("(") and label.endswith(shown)))
