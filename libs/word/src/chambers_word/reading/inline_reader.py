"""Reads what a paragraph holds into spans."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from operator import attrgetter

from chambers_word.formatting.runs import read_marks
from chambers_word.limits import check_open_ranges
from chambers_word.markup.containers import WRAPPERS, content_element, extract_text_boxes
from chambers_word.markup.elements import (
    XML_SPACE,
    Element,
    R,
    W,
    copy_with_children,
    parse_element,
    remove_children,
    to_xml,
)
from chambers_word.markup.revisions import RANGE_ENDS, RANGE_STARTS
from chambers_word.reading.parsed_part import ParsedPart
from chambers_word.reading.revision_reader import RevisionReader
from chambers_word.tree import (
    OBJECT_CHAR,
    Atom,
    AtomRole,
    Marks,
    Span,
    Suggestion,
    merge_spans,
    refresh_suggestion_text,
    sort_suggestions,
)

Suggestions = tuple[Suggestion, ...]

_RUN, _TEXT, _RUN_PROPERTIES, _PARAGRAPH_PROPERTIES = W + "r", W + "t", W + "rPr", W + "pPr"
_SUGGESTIONS = attrgetter("suggestions")
_TRACKED = frozenset(W + tag for tag in ("ins", "del", "moveFrom", "moveTo"))
# Word works these out again whenever it opens a file.
_TRANSIENT = frozenset({W + "proofErr", W + "lastRenderedPageBreak"})
_PROPERTIES = frozenset(W + tag for tag in ("smartTagPr", "customXmlPr", "fldData"))
_ANCHORS = frozenset(
    W + tag
    for tag in (
        "bookmarkStart",
        "bookmarkEnd",
        "commentRangeStart",
        "commentRangeEnd",
        "permStart",
        "permEnd",
    )
)
_CHARACTERS = {W + "br": "\n", W + "cr": "\n", W + "ptab": "\t", W + "noBreakHyphen": "\u2011"}
_NOTES = {W + "footnoteReference": "footnote", W + "endnoteReference": "endnote"}
_FIELD_ROLES = {"begin": AtomRole.FIELD_BEGIN, "separate": AtomRole.FIELD_RESULT, "end": AtomRole.FIELD_END}
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')


@dataclass
class _Field:
    pins: Suggestions
    code: str = ""
    showing: bool = False
    marks: Marks = field(default_factory=dict)


class InlineReader:
    """One for each part, because fields and comments run on from one paragraph to the next."""

    def __init__(
        self,
        story: Element,
        part: ParsedPart,
        links: dict[str, str],
        tracker: RevisionReader,
        read_box: Callable[[Element, Suggestions], str],
    ) -> None:
        self._part = part
        self._looks: dict[str, Marks] = {}
        """By the word that abbreviates them."""
        self._unended = _unended_fields(story)
        self._tracker = tracker
        self._links = links
        self._read_box = read_box
        self._fields: list[_Field] = []
        self._comments: set[str] = set()
        self._ambient: Marks = {}
        self._in_field_code = False
        self.note_suggestions: dict[str, Suggestions] = {}

    def read(self, paragraph: Element) -> tuple[tuple[Span, ...], str]:
        """Its content, and its properties as XML."""
        spans: list[Span] = []
        properties = self._read(paragraph, spans, {}, ())
        return merge_spans(
            refresh_suggestion_text(spans) if any(map(_SUGGESTIONS, spans)) else spans
        ), properties

    def follow_comment(self, marker: Element) -> None:
        if marker.tag == W + "commentRangeStart":
            self._comments.add(marker.get(W + "id", ""))
        elif marker.tag == W + "commentRangeEnd":
            self._comments.discard(marker.get(W + "id", ""))
        self._take_stock()

    def _read(self, parent: Element, spans: list[Span], link: Marks, tracked: Suggestions) -> str:
        properties = ""
        for element in parent[:]:
            tag = element.tag
            if tag == _RUN:
                self._run(element, spans, link, tracked)
            elif tag == _PARAGRAPH_PROPERTIES:
                properties = properties or self._part.text(element)
            elif tag in _TRANSIENT or tag in _PROPERTIES or not isinstance(tag, str):
                continue
            elif tag in _TRACKED and _holds_anything(element):
                self._read(element, spans, link, sort_suggestions((*tracked, self._tracker.read(element))))
            elif tag == W + "hyperlink" and not link and _holds_anything(element):
                self._read(element, spans, self._link(element), tracked)
            elif tag in WRAPPERS:
                self._wrapper(element, spans, link, tracked)
            elif tag in _ANCHORS:
                self.follow_comment(element)
                spans.append(
                    Span(OBJECT_CHAR, link, tracked, Atom(AtomRole.ANCHOR, self._part.text(element)))
                )
            else:
                xml = self._part.text(element)
                marker = tag in RANGE_STARTS or tag in RANGE_ENDS
                kept = self._tracker.range_marker(element) if marker else self._tracker.kept(xml)
                atom = Atom(AtomRole.ANCHOR if marker or tag in _TRACKED else AtomRole.INLINE, xml)
                spans.append(Span(OBJECT_CHAR, link, sort_suggestions(tracked + kept), atom))
        return properties

    def _link(self, element: Element) -> Marks:
        anchor = element.get(W + "anchor")
        href = self._links.get(element.get(R + "id", ""), "") + (f"#{anchor}" if anchor else "")
        target = {"target": frame} if (frame := element.get(W + "tgtFrame")) else {}
        return {"link": {"href": href, **target, "word": to_xml(copy_with_children(element, ()))}}

    def _wrapper(self, element: Element, spans: list[Span], link: Marks, tracked: Suggestions) -> None:
        suggestions = sort_suggestions((*tracked, *self._tracker.controls.values()))
        spans.append(Span(OBJECT_CHAR, link, suggestions, Atom(AtomRole.OPEN, self._part.shell(element))))
        with self._tracker.inside(suggestions):
            self._read(content_element(element), spans, link, tracked)
        spans.append(Span(OBJECT_CHAR, link, suggestions, Atom(AtomRole.CLOSE)))

    def _run(self, run: Element, spans: list[Span], link: Marks, tracked: Suggestions) -> None:
        marks: Marks = {}
        suggestions = tracked
        kept: Suggestions
        for element in run[:]:
            text = element.text or ""
            if text in self._looks:
                marks = self._looks[text]
                continue
            tag = element.tag
            if (tag == _TEXT or tag == W + "delText") and not self._in_field_code:
                text, atom, kept = _shown(text, element), None, ()
            elif tag == _RUN_PROPERTIES:
                marks, suggestions = self._format(self._part.text(element), tracked)
                if self._part.abbreviates(text):
                    self._looks[text] = marks
                continue
            elif tag == W + "tab":
                text, atom, kept = "\t", None, ()
            elif tag == W + "br" and not element.attrib:
                text, atom, kept = "\n", None, ()
            elif tag in _TRANSIENT or not isinstance(tag, str):
                continue
            else:
                text, atom = _CHARACTERS.get(str(tag), OBJECT_CHAR), self._atom(element, tracked)
                kept = self._tracker.kept(atom.xml)
            if atom:
                spans.append(Span(text, {**marks, **link}, sort_suggestions(suggestions + kept), atom))
            elif link or self._ambient:
                spans.append(Span(text, {**marks, **self._ambient, **link}, suggestions))
            else:
                spans.append(Span(text, marks, suggestions))
            if self._tracker.adjoining and text and not spans[-1].is_anchor:
                self._end_adjoining(spans[-1].suggestions)

    def _end_adjoining(self, suggestions: Suggestions) -> None:
        sorts = {"format" if each.kind == "format" else "text" for each in suggestions}
        self._tracker.adjoining = {
            key: each for key, each in self._tracker.adjoining.items() if key[1] in sorts
        }

    def _format(self, xml: str, tracked: Suggestions) -> tuple[Marks, Suggestions]:
        if "rPrChange" not in xml:
            return read_marks(xml), tracked
        properties = parse_element(xml, "rPr")
        changes = remove_children(properties, "rPrChange")
        marks = read_marks(to_xml(properties))
        if not changes:
            return marks, tracked
        before = read_marks(to_xml(changes[0][0])) if len(changes[0]) else {}
        suggestion = self._tracker.read(changes[0]).as_format_change(before, marks)
        same_hand = (each.id for each in tracked if each.author == suggestion.author)
        if suggestion.id.startswith("w"):
            suggestion = replace(suggestion, id=next(same_hand, suggestion.id))
        return marks, sort_suggestions((*tracked, suggestion))

    def _atom(self, element: Element, tracked: Suggestions) -> Atom:
        tag = str(element.tag)
        if tag == W + "fldChar":
            return Atom(self._field_character(element, tracked), self._part.text(element))
        if tag in (W + "instrText", W + "delInstrText", _TEXT, W + "delText"):
            if self._fields:
                self._fields[-1].code += element.text or ""
            code = parse_element(self._part.text(element), "instrText")
            code.tag = W + ("instrText" if tag.endswith("nstrText") else "t")
            return Atom(AtomRole.FIELD_CODE, to_xml(code))
        if tag == W + "commentReference":
            return Atom(AtomRole.COMMENT, self._part.text(element))
        if tag in _NOTES:
            note = f"{_NOTES[tag]}-{element.get(W + 'id')}"
            self.note_suggestions[note] = tracked
            return Atom(AtomRole.OBJECT, self._part.text(element), (note,))
        emptied, boxes = extract_text_boxes(self._part.expand(element))
        return Atom(AtomRole.OBJECT, to_xml(emptied), tuple(self._read_box(box, tracked) for box in boxes))

    def _field_character(self, element: Element, tracked: Suggestions) -> AtomRole:
        role = _FIELD_ROLES.get(element.get(W + "fldCharType", ""), AtomRole.FIELD_CODE)
        if element in self._unended:
            return role
        if role == AtomRole.FIELD_BEGIN:
            self._fields.append(_Field(tracked))
            self._tracker.pinned.extend(tracked)
        elif role == AtomRole.FIELD_RESULT and self._fields:
            current = self._fields[-1]
            current.showing = True
            if address := _HYPERLINK.match(current.code):
                current.marks = {"link": {"href": address[1], "word": "field"}}
        elif role == AtomRole.FIELD_END and self._fields:
            for pin in self._fields.pop().pins:
                self._tracker.pinned.remove(pin)
        self._take_stock()
        return role

    def _take_stock(self) -> None:
        check_open_ranges(len(self._fields), len(self._comments))
        self._in_field_code = not all(each.showing for each in self._fields)
        self._ambient = {
            **{f"comment:{comment}": {"id": comment} for comment in self._comments},
            **{name: attrs for each in self._fields for name, attrs in each.marks.items()},
        }


def _unended_fields(story: Element) -> set[Element]:
    """Taken at its word, a field that never ends would hide the rest of the story as its code."""
    begun: list[Element] = []
    for character in story.iter(W + "fldChar"):
        role = _FIELD_ROLES.get(character.get(W + "fldCharType", ""))
        if role == AtomRole.FIELD_BEGIN:
            begun.append(character)
        elif role == AtomRole.FIELD_END and begun:
            begun.pop()
    return set(begun)


def _shown(text: str, element: Element) -> str:
    """Word shows a line end as a space, and drops the spaces around a text unless told to keep them."""
    if "\n" in text or "\r" in text:
        text = text.replace("\n", " ").replace("\r", " ")
    trimmed = text.strip(" \t")
    if trimmed == text or element.get(XML_SPACE) == "preserve":
        return text
    told = next(filter(None, (each.get(XML_SPACE) for each in element.iterancestors())), None)
    return text if told == "preserve" else trimmed


def _holds_anything(element: Element) -> bool:
    hollow = {_RUN, _RUN_PROPERTIES, *_TRANSIENT}
    parts = (part for each in element.iterchildren("*") for part in (each if each.tag == _RUN else (each,)))
    return any(
        part.tag not in hollow and (part.tag not in (_TEXT, W + "delText") or part.text) for part in parts
    )
