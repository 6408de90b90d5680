"""Reads the content of a paragraph into spans."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from operator import attrgetter

from chambers_word import tree
from chambers_word.formatting.runs import read_marks
from chambers_word.limits import check_open_ranges
from chambers_word.markup import wml
from chambers_word.markup.containers import WRAPPERS, content_element, extract_text_boxes
from chambers_word.markup.revisions import RANGE_MARKERS
from chambers_word.markup.wml import Element, R, W
from chambers_word.reading.parsed_part import ParsedPart
from chambers_word.reading.revision_reader import RevisionReader
from chambers_word.reading.wrapped_blocks import TRACKED
from chambers_word.tree import Atom, AtomRole, Marks, Span, Suggestion

Suggestions = tuple[Suggestion, ...]

_RUN, _TEXT, _RUN_PROPERTIES, _PARAGRAPH_PROPERTIES = W + "r", W + "t", W + "rPr", W + "pPr"
_SUGGESTIONS = attrgetter("suggestions")
# Word recomputes these whenever it opens a file.
_TRANSIENT = frozenset({W + "proofErr", W + "lastRenderedPageBreak"})
_PROPERTIES = wml.tag_set("smartTagPr customXmlPr fldData")
_ANCHORS = wml.tag_set("bookmarkStart bookmarkEnd commentRangeStart commentRangeEnd permStart permEnd")
_CHARACTERS = {W + "br": "\n", W + "cr": "\n", W + "ptab": "\t", W + "noBreakHyphen": "\u2011"}
_NOTES = {W + "footnoteReference": "footnote", W + "endnoteReference": "endnote"}
_FIELD_ROLES = {"begin": AtomRole.FIELD_BEGIN, "separate": AtomRole.FIELD_RESULT, "end": AtomRole.FIELD_END}
_HYPERLINK = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')


@dataclass
class _Field:
    suggestions: Suggestions
    code: str = ""
    in_result: bool = False
    marks: Marks = field(default_factory=dict)


class InlineReader:
    """Use one reader for a whole story, because fields and comments can continue across paragraphs."""

    def __init__(
        self,
        story: Element,
        part: ParsedPart,
        links: dict[str, str],
        revisions: RevisionReader,
        read_box: Callable[[Element, Suggestions], str],
    ) -> None:
        self._part = part
        self._marks_by_token: dict[str, Marks] = {}
        self._unclosed = _unclosed_fields(story)
        self._revisions = revisions
        self._links = links
        self._read_box = read_box
        self._fields: list[_Field] = []
        self._comments: set[str] = set()
        self._range_marks: Marks = {}
        self._in_field_code = False
        self.note_suggestions: dict[str, Suggestions] = {}

    def read(self, paragraph: Element) -> tuple[tuple[Span, ...], str]:
        """Returns the paragraph's spans, and its properties as XML."""
        spans: list[Span] = []
        properties = self._read_children(paragraph, spans, {}, ())
        if any(map(_SUGGESTIONS, spans)):
            spans = tree.refresh_suggestion_text(spans)
        return tree.merge_spans(spans), properties

    def track_comment_range(self, marker: Element) -> None:
        if marker.tag == W + "commentRangeStart":
            self._comments.add(marker.get(W + "id", ""))
        elif marker.tag == W + "commentRangeEnd":
            self._comments.discard(marker.get(W + "id", ""))
        self._update_open_ranges()

    def _read_children(self, parent: Element, spans: list[Span], link: Marks, tracked: Suggestions) -> str:
        properties = ""
        for element in parent[:]:
            tag = element.tag
            if tag == _RUN:
                self._read_run(element, spans, link, tracked)
            elif tag == _PARAGRAPH_PROPERTIES:
                properties = properties or self._part.text(element)
            elif tag in _TRANSIENT or tag in _PROPERTIES or not isinstance(tag, str):
                continue
            elif tag in TRACKED and _has_content(element):
                inner = tree.sort_suggestions((*tracked, self._revisions.read(element)))
                self._read_children(element, spans, link, inner)
            elif tag == W + "hyperlink" and not link and _has_content(element):
                self._read_children(element, spans, self._read_link(element), tracked)
            elif tag in WRAPPERS:
                self._read_wrapper(element, spans, link, tracked)
            elif tag in _ANCHORS:
                self.track_comment_range(element)
                atom = Atom(AtomRole.ANCHOR, self._part.text(element))
                spans.append(Span(tree.OBJECT_CHAR, link, tracked, atom))
            else:
                xml = self._part.text(element)
                embedded = self._revisions.read_opaque(element, xml)
                atom = Atom(
                    AtomRole.ANCHOR if tag in TRACKED or tag in RANGE_MARKERS else AtomRole.INLINE, xml
                )
                spans.append(Span(tree.OBJECT_CHAR, link, tree.sort_suggestions(tracked + embedded), atom))
        return properties

    def _read_link(self, element: Element) -> Marks:
        anchor = element.get(W + "anchor")
        href = self._links.get(element.get(R + "id", ""), "") + (f"#{anchor}" if anchor else "")
        target = {"target": frame} if (frame := element.get(W + "tgtFrame")) else {}
        return {"link": {"href": href, **target, "word": wml.to_xml(wml.copy_with_children(element, ()))}}

    def _read_wrapper(self, element: Element, spans: list[Span], link: Marks, tracked: Suggestions) -> None:
        suggestions = tree.sort_suggestions((*tracked, *self._revisions.controls.values()))
        opening = Atom(AtomRole.OPEN, self._part.shell(element))
        spans.append(Span(tree.OBJECT_CHAR, link, suggestions, opening))
        with self._revisions.inside(suggestions):
            self._read_children(content_element(element), spans, link, tracked)
        spans.append(Span(tree.OBJECT_CHAR, link, suggestions, Atom(AtomRole.CLOSE)))

    def _read_run(self, run: Element, spans: list[Span], link: Marks, tracked: Suggestions) -> None:
        marks: Marks = {}
        suggestions = tracked
        embedded: Suggestions
        for element in run[:]:
            text = element.text or ""
            if text in self._marks_by_token:
                marks = self._marks_by_token[text]
                continue
            tag = element.tag
            if (tag == _TEXT or tag == W + "delText") and not self._in_field_code:
                text, atom, embedded = _normalize_whitespace(text, element), None, ()
            elif tag == _RUN_PROPERTIES:
                marks, suggestions = self._read_format(self._part.text(element), tracked)
                if self._part.is_token(text):
                    self._marks_by_token[text] = marks
                continue
            elif tag == W + "tab":
                text, atom, embedded = "\t", None, ()
            elif tag == W + "br" and not element.attrib:
                text, atom, embedded = "\n", None, ()
            elif tag in _TRANSIENT or not isinstance(tag, str):
                continue
            else:
                text, atom = _CHARACTERS.get(str(tag), tree.OBJECT_CHAR), self._read_atom(element, tracked)
                embedded = self._revisions.read_embedded(atom.xml)
            if atom:
                ordered = tree.sort_suggestions(suggestions + embedded)
                spans.append(Span(text, {**marks, **link}, ordered, atom))
            elif link or self._range_marks:
                spans.append(Span(text, {**marks, **self._range_marks, **link}, suggestions))
            else:
                spans.append(Span(text, marks, suggestions))
            if self._revisions.adjacent and text and not spans[-1].is_anchor:
                categories = {"format" if each.kind == "format" else "text" for each in spans[-1].suggestions}
                self._revisions.end_adjacent(keep=categories)

    def _read_format(self, xml: str, tracked: Suggestions) -> tuple[Marks, Suggestions]:
        if "rPrChange" not in xml:
            return read_marks(xml), tracked
        properties = wml.parse_element(xml, "rPr")
        changes = wml.remove_children(properties, "rPrChange")
        marks = read_marks(wml.to_xml(properties))
        if not changes:
            return marks, tracked
        before = read_marks(wml.to_xml(changes[0][0])) if len(changes[0]) else {}
        suggestion = self._revisions.read(changes[0]).as_format_change(before, marks)
        same_author_ids = (each.id for each in tracked if each.author == suggestion.author)
        if suggestion.id.startswith("w"):
            suggestion = replace(suggestion, id=next(same_author_ids, suggestion.id))
        return marks, tree.sort_suggestions((*tracked, suggestion))

    def _read_atom(self, element: Element, tracked: Suggestions) -> Atom:
        tag = str(element.tag)
        if tag == W + "fldChar":
            return Atom(self._read_field_character(element, tracked), self._part.text(element))
        if tag in (W + "instrText", W + "delInstrText", _TEXT, W + "delText"):
            if self._fields:
                self._fields[-1].code += element.text or ""
            code = wml.parse_element(self._part.text(element), "instrText")
            code.tag = W + ("instrText" if tag.endswith("nstrText") else "t")
            return Atom(AtomRole.FIELD_CODE, wml.to_xml(code))
        if tag == W + "commentReference":
            return Atom(AtomRole.COMMENT, self._part.text(element))
        if tag in _NOTES:
            note = f"{_NOTES[tag]}-{element.get(W + 'id')}"
            self.note_suggestions[note] = tracked
            return Atom(AtomRole.OBJECT, self._part.text(element), (note,))
        emptied, boxes = extract_text_boxes(self._part.expand(element))
        box_ids = tuple(self._read_box(box, tracked) for box in boxes)
        return Atom(AtomRole.OBJECT, wml.to_xml(emptied), box_ids)

    def _read_field_character(self, element: Element, tracked: Suggestions) -> AtomRole:
        role = _FIELD_ROLES.get(element.get(W + "fldCharType", ""), AtomRole.FIELD_CODE)
        if element in self._unclosed:
            return role
        if role == AtomRole.FIELD_BEGIN:
            self._fields.append(_Field(tracked))
            self._revisions.enclosing.extend(tracked)
        elif role == AtomRole.FIELD_RESULT and self._fields:
            current = self._fields[-1]
            current.in_result = True
            if url := _HYPERLINK.match(current.code):
                current.marks = {"link": {"href": url[1], "word": "field"}}
        elif role == AtomRole.FIELD_END and self._fields:
            for suggestion in self._fields.pop().suggestions:
                self._revisions.enclosing.remove(suggestion)
        self._update_open_ranges()
        return role

    def _update_open_ranges(self) -> None:
        check_open_ranges(len(self._fields), len(self._comments))
        self._in_field_code = not all(each.in_result for each in self._fields)
        self._range_marks = {
            **{f"comment:{comment}": {"id": comment} for comment in self._comments},
            **{name: attrs for each in self._fields for name, attrs in each.marks.items()},
        }


def _unclosed_fields(story: Element) -> set[Element]:
    """Finds fields with no end. Otherwise the rest of the story would be hidden as such a field's code."""
    opened: list[Element] = []
    for character in story.iter(W + "fldChar"):
        role = _FIELD_ROLES.get(character.get(W + "fldCharType", ""))
        if role == AtomRole.FIELD_BEGIN:
            opened.append(character)
        elif role == AtomRole.FIELD_END and opened:
            opened.pop()
    return set(opened)


def _normalize_whitespace(text: str, element: Element) -> str:
    """Word shows a newline as a space, and trims the text unless `xml:space` is `preserve`."""
    if "\n" in text or "\r" in text:
        text = text.replace("\n", " ").replace("\r", " ")
    trimmed = text.strip(" \t")
    if trimmed == text or element.get(wml.XML_SPACE) == "preserve":
        return text
    inherited = next(filter(None, (each.get(wml.XML_SPACE) for each in element.iterancestors())), None)
    return text if inherited == "preserve" else trimmed


def _has_content(element: Element) -> bool:
    ignored = {_RUN, _RUN_PROPERTIES, *_TRANSIENT}
    parts = (part for each in element.iterchildren("*") for part in (each if each.tag == _RUN else (each,)))
    return any(part.text if part.tag in (_TEXT, W + "delText") else part.tag not in ignored for part in parts)
