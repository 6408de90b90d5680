"""Finds the labels that a text cites: "Section 1.6", "clauses 1.4 and 1.6", "paragraphs (a) to (c)"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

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


def citations_in(text: str) -> Iterator[Citation]:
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
