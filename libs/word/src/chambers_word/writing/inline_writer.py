"""Writes spans as the runs of a paragraph."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from lxml import etree

from chambers_word.document.proposals import revert_all
from chambers_word.formatting.runs import build_run_properties
from chambers_word.markup import wml
from chambers_word.markup.containers import (
    clear_placeholder,
    content_element,
    fill_text_boxes,
    has_new_text,
    update_check_box,
)
from chambers_word.markup.wml import Element, W
from chambers_word.tree import (
    OBJECT_CHAR,
    Atom,
    AtomRole,
    Attrs,
    Span,
    Suggestion,
    find_suggestion,
    format_changes,
)
from chambers_word.writing.revision_writer import RevisionWriter, revisions_to_write

_DELETED = {W + "t": W + "delText", W + "instrText": W + "delInstrText"}
_FIELD_CHARACTERS = ("begin", "separate", "end")
_BETWEEN_RUNS = (AtomRole.INLINE, AtomRole.ANCHOR)


class _Item(NamedTuple):
    span: Span
    inside: "list[_Item] | None" = None
    """The content of the wrapper, if `span` opens one."""


class InlineWriter:
    def __init__(self, revisions: RevisionWriter, boxes: Callable[[Atom], list[Element]]) -> None:
        self._revisions = revisions
        self._boxes = boxes

    def write(self, paragraph: Element, spans: Iterable[Span]) -> None:
        self._write_links(paragraph, _nest(iter(spans), outermost=True), None)

    def _write_links(self, parent: Element, items: list[_Item], enclosing: Attrs | None) -> None:
        for link, linked in groupby(items, lambda item: item.span.marks.get("link")):
            group = list(linked)
            if link is None or link == enclosing or link.get("word") == "field" or _is_emptied(group):
                self._write_revisions(parent, group, enclosing)
            elif "word" in link:
                parent.append(element := wml.parse_element(link["word"], "hyperlink"))
                self._write_revisions(element, group, link)
            else:
                # Word cannot track a `w:hyperlink`, so a new link is written as the equivalent field.
                url = link.get("href", "").replace('"', "%22").replace("\\", "%5C").replace(" ", "%20")
                window = " \\n" if link.get("target") == "_blank" else ""
                suggestions = _link_suggestions([item.span for item in group])
                field = _build_field(f' HYPERLINK "{url}"{window} ', suggestions, group)
                self._write_revisions(parent, field, link)

    def _write_revisions(self, parent: Element, items: list[_Item], link: Attrs | None) -> None:
        """Wrappers are written outside revisions, because the schema allows only some of them inside."""
        for suggestions, group in groupby(items, _enclosing_revisions):
            holder = parent
            for suggestion in suggestions:
                holder.append(holder := self._revisions.ins_or_del(suggestion))
            deleted = any(each.kind == "delete" and not each.moved for each in suggestions)
            for span, inside in group:
                if inside is not None:
                    self._write_wrapper(holder, span, inside, link)
                elif span.atom and span.atom.role in _BETWEEN_RUNS:
                    holder.extend(wml.parse_fragment(span.atom.xml))
                else:
                    self._write_run(holder, span, deleted=deleted)

    def _write_wrapper(self, parent: Element, span: Span, inside: list[_Item], link: Attrs | None) -> None:
        xml = span.atom.xml if span.atom else ""
        element = wml.parse_element(clear_placeholder(xml) if has_new_text(_flatten(inside)) else xml, "sdt")
        suggestions = revisions_to_write(span.suggestions)
        if "HYPERLINK" in element.get(W + "instr", "") and _is_emptied(inside):
            self._write_links(parent, inside, link)
            return
        if suggestions and element.tag == W + "fldSimple":
            self._write_links(parent, _build_field(element.get(W + "instr", ""), suggestions, inside), link)
            return
        content = content_element(element)
        trackable = suggestions if element.tag in (W + "sdt", W + "customXml", W + "smartTag") else ()
        openings, closings = ([self._revisions.tag_range(each) for each in trackable] for _ in range(2))
        parent.extend([*(start for start, _ in openings), element, *(end for _, end in closings)])
        content.extend(end for _, end in openings)
        self._write_links(content, inside, link)
        content.extend(start for start, _ in closings)
        update_check_box(element)

    def _write_run(self, parent: Element, span: Span, *, deleted: bool) -> None:
        run = etree.SubElement(parent, W + "r")
        properties = build_run_properties(span.marks)
        if changes := format_changes(span):
            properties.append(revision := self._revisions.revision("rPrChange", changes[0]))
            revision.append(build_run_properties(revert_all(changes, span.marks)))
        if len(properties):
            run.append(properties)
        if span.atom:
            run.extend(self._build_atom(span.atom))
        else:
            wml.add_text(run, span.text)
        for element in run.iterchildren(*_DELETED) if deleted else ():
            element.tag = _DELETED[str(element.tag)]

    def _build_atom(self, atom: Atom) -> list[Element]:
        if atom.role == AtomRole.FOREIGN:
            return [wml.new_element("br")] if json.loads(atom.xml)["type"] == "hardBreak" else []
        elements = wml.parse_fragment(atom.xml)
        if atom.attached:
            fill_text_boxes(elements[0], self._boxes(atom))
        return elements


def _nest(spans: Iterator[Span], *, outermost: bool = False) -> list[_Item]:
    """Groups spans by wrapper. Either end of a wrapper may be missing, if someone deleted it in an editor."""
    items = []
    for span in spans:
        role = span.atom and span.atom.role
        if role != AtomRole.CLOSE:
            items.append(_Item(span, _nest(spans) if role == AtomRole.OPEN else None))
        elif not outermost:
            break
    return items


def _is_emptied(link: list[_Item]) -> bool:
    """Bookmarks and comment markers outlast a link's text, and must not keep its address in the file."""
    return all(item.span.is_anchor for item in link)


def _flatten(items: list[_Item]) -> Iterator[Span]:
    stack = list(items)
    while stack:
        span, inside = stack.pop()
        stack += inside or ()
        yield span


def _enclosing_revisions(item: _Item) -> tuple[Suggestion, ...]:
    return () if item.inside is not None else revisions_to_write(item.span.suggestions)


def _link_suggestions(spans: list[Span]) -> tuple[Suggestion, ...]:
    """A link is inserted by the change that adds it or its text, and deleted with the last of its text."""
    formatting = next((each for span in spans for each in span.suggestions if "link" in each.added), None)
    inserted = replace(formatting, kind="insert") if formatting else find_suggestion(spans[0], "insert")
    deletions = [find_suggestion(span, "delete") for span in spans]
    deleted = deletions[0] if all(deletions) else None
    return tuple(filter(None, (inserted, deleted)))


def _build_field(code: str, suggestions: tuple[Suggestion, ...], result: list[_Item]) -> list[_Item]:
    def part(element: Element) -> _Item:
        return _Item(Span(OBJECT_CHAR, {}, suggestions, Atom(AtomRole.FIELD_CODE, wml.to_xml(element))))

    begin, separate, end = (part(wml.new_element("fldChar", fldCharType=each)) for each in _FIELD_CHARACTERS)
    return [begin, part(wml.set_text(wml.new_element("instrText"), code)), separate, *result, end]
