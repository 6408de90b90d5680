"""Finds the existing paragraph that a new one should look like, its template, and copies its formatting."""

import json
import re
from collections import Counter
from collections.abc import Callable
from itertools import chain, islice
from typing import Any

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import looks_like_title
from chambers_docedit.engine.model.text import slice_spans
from chambers_docedit.engine.planner.text import new_text
from chambers_word.document.text import heading_level, kind_of, length_of, spans_between, text_of
from chambers_word.formatting.definitions import NO_LIST, ListPosition
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.formatting.runs import remove_character_style, unhide
from chambers_word.formatting.styles import Styles
from chambers_word.markup.revisions import accept_all_revisions
from chambers_word.markup.wml import parse_element, remove_children, to_xml
from chambers_word.tree import Attrs, Marks, Node, Span, accepted_text, merge_attrs, merge_spans

_MAX_SEARCH_DISTANCE = 300
_LIST_INDENT = 36.0
_NO_INDENTS = dict.fromkeys(("indentLeft", "indentFirstLine"))
_EMPHASIS = frozenset({"bold", "italic", "underline"})
_LINK_FORMAT: Marks = {"underline": {}}
_FIRST_PHRASE = re.compile(r"([^.:]{4,80})[.:](?=\s|$)")
_MAX_MINOR_WORD_LENGTH = 4


class TemplateFinder:
    """Finds templates near the block `like`, and makes one up if the document has none."""

    def __init__(self, document: EditableDocument, like: Node, *, exactly: bool) -> None:
        """New text after a heading is body text, unless it must be `exactly` like that block."""
        self._document = document
        self._definitions = document.definitions
        self.like = like
        self.position = document.list_position(like)
        self.body = like if exactly or self.position or not heading_level(like) else self._body_text()

    def of_kind(self, kind: str, level: int | None) -> Node:
        if found := self._find(lambda node: (kind_of(node), heading_level(node)) == (kind, level or 0)):
            return found
        attrs = self._definitions.style_attrs(self._definitions.style_for(kind, level))
        # Many documents set their font on each run, while their styles still name another.
        body_marks = _dominant_marks(new_text.clean_template(self._definitions.styles, self.body))
        font = body_marks.get("textStyle", {}).get("fontFamily")
        marks = {"textStyle": {"fontFamily": font}} if font and kind != "codeBlock" else {}
        return Node("paragraph", merge_attrs({}, attrs), [], (Span("Text", marks),))

    def clause_heading(self, level: int, depth: int) -> Node | None:
        """A heading among numbered clauses is numbered too. `depth` is its depth below the first new one."""
        position = self.position
        if not position or position.bullet or not (heading_level(self.like) or looks_like_title(self.like)):
            return None
        return self._find_item(
            lambda node, each: each.family == position.family and heading_level(node) == level
        ) or self.sub_clause(depth)

    def sub_clause(self, depth: int) -> Node | None:
        """The template for an item `depth` levels below `like`, in the same list."""
        position = self.position
        if position is None or depth == 0:
            return position and self.like
        level = position.level + depth
        list_attrs = {"listId": self.like.attrs.get("listId", position.num_id), "listLevel": level}
        if found := self._find_item(lambda _, each: (each.level, each.family) == (level, position.family)):
            same_list = self._document.list_position(found) == position._replace(level=level)
            return found if same_list else _with_attrs(found, list_attrs)
        base = self.unnumbered(self.like)
        if style := self._definitions.numbering.style_at(position.num_id, level):
            base = Node("paragraph", merge_attrs({}, self._definitions.style_attrs(style)), [], ())
        template = _with_attrs(base, {**list_attrs, **_NO_INDENTS})
        return template if self._definitions.list_position(template.attrs) else None

    def bullet(self) -> Node | None:
        return self._find_item(lambda _, each: each.bullet and not each.level)

    def in_new_list(self, list_id: str, level: int) -> Node:
        indent = self._definitions.indent(self.body.attrs)
        indented = {"indentLeft": indent + _LIST_INDENT * (level + 1)} if indent else {}
        list_attrs = {"listId": list_id, "listLevel": level, **_NO_INDENTS, **indented}
        return _with_attrs(self.unnumbered(self.body), list_attrs)

    def under_title(self) -> Node:
        """The template for the text of a clause whose first line is only a title."""
        document = self._document
        following = next((node for node in document.after(self.like) if text_of(node)), None)
        is_body = following and not looks_like_title(following)
        if following and is_body and document.list_position(following) != self.position:
            return following
        return self.unnumbered(self.like, under=self.like)

    def unnumbered(self, template: Node, *, under: Node | None = None) -> Node:
        """Body text like `template`, aligned with the text of `under`."""
        numbered = self.position and not self.position.bullet
        if heading_level(template) or (numbered and looks_like_title(template)):
            template = self._body_text()
        template = _with_attrs(template, {"listId": None, "listLevel": None})
        changes: Attrs = {"listId": NO_LIST} if self._definitions.list_position(template.attrs) else {}
        if under and (indent := self._definitions.indent(under.attrs)):
            changes = {**changes, "indentLeft": indent, "indentFirstLine": 0.0}
        return _with_attrs(template, changes)

    def with_sentences(self, template: Node) -> Node:
        """A clause that is only a caption, such as "Liability Caps.", is no template for sentences."""
        position = self._document.list_position(template)
        if not position or not is_caption(text_of(template)):
            return template
        found = self._find_item(lambda node, each: each == position and not is_caption(text_of(node)))
        return found or template

    def _body_text(self) -> Node:
        def is_body(node: Node) -> bool:
            plain = kind_of(node) == "paragraph" and not self._document.list_position(node)
            return plain and not looks_like_title(node)

        attrs = self._definitions.style_attrs(self._definitions.styles.next(self.like.attrs.get("styleId")))
        return self._find(is_body) or Node(
            "paragraph", {} if attrs["kind"] else merge_attrs({}, attrs), [], ()
        )

    def _find_item(self, test: Callable[[Node, ListPosition], bool]) -> Node | None:
        return self._find(
            lambda node: (position := self._document.list_position(node)) is not None and test(node, position)
        )

    def _find(self, test: Callable[[Node], bool]) -> Node | None:
        nearby = chain(
            [self.like],
            islice(self._document.after(self.like), _MAX_SEARCH_DISTANCE),
            islice(self._document.before(self.like), _MAX_SEARCH_DISTANCE),
        )
        found = (node for node in nearby if node.content and test(node) and text_of(node))
        return next(
            (node for node in found if not new_text.is_all_hidden(self._definitions.styles, node)), None
        )


def _with_attrs(template: Node, changes: Attrs) -> Node:
    return Node("paragraph", merge_attrs(template.attrs, changes), [], template.spans)


def empty_paragraph() -> Node:
    return Node("paragraph", {}, [], ())


def paragraph_format_of(template: Node) -> dict[str, Any]:
    """The template's format, without its revisions and without a page break before it."""
    attrs = {name: template.attrs[name] for name in (*FORMAT_ATTRS, "wordMark") if name in template.attrs}
    attrs |= {name: accept_all_revisions(xml) for name, xml in attrs.items() if name.startswith("word")}
    if remove_children(properties := parse_element(attrs.get("word", ""), "pPr"), "pageBreakBefore"):
        return merge_attrs(attrs, {"word": to_xml(properties) if len(properties) else None})
    return attrs


def paragraph_like(styles: Styles, attrs: Attrs, spans: tuple[Span, ...], template: Node) -> Node:
    """A new paragraph with these attributes, whose text is formatted like the template's."""
    content = (
        span._replace(marks=unhide(span.marks, styles, attrs.get("styleId")))
        for span in _format_like(spans, new_text.clean_template(styles, template))
    )
    return Node("paragraph", new_text.unhide_paragraph_mark(styles, attrs), [], tuple(content))


def is_caption(text: str) -> bool:
    """Whether the text is like "Limitation of Liability", with or without a full stop."""
    words = text.removesuffix(".").split()
    capitals = [not word[0].islower() or len(word) <= _MAX_MINOR_WORD_LENGTH for word in words]
    ends = words[:1] + words[-1:]
    return 0 < len(words) <= 8 and all(capitals) and not any(word[0].islower() for word in ends)


def starts_with_caption(text: str) -> bool:
    """Whether the text is like "Fees. The Customer shall pay"."""
    phrase = _FIRST_PHRASE.match(text)
    return bool(phrase and is_caption(phrase[1]) and text[phrase.end() :].strip())


def _format_like(spans: tuple[Span, ...], template: Node) -> tuple[Span, ...]:
    """If the Markdown uses a kind of emphasis anywhere, the template's use of that kind is ignored."""
    explicit = _EMPHASIS.intersection(name for span in spans for name in span.marks)
    body = {name: attrs for name, attrs in _dominant_marks(template).items() if name not in explicit}
    end, caption = _run_in_caption(spans, template)
    return merge_spans(
        Span(span.text, {**marks, **span.marks, **(_LINK_FORMAT if "link" in span.marks else {})})
        for marks, bounds in ((caption, (0, end)), (body, (end, length_of(spans))))
        for span in slice_spans(spans, *bounds)
    )


def _dominant_marks(template: Node) -> Marks:
    """The formatting that most of the template's text has."""
    visible = list(filter(new_text.is_visible, template.spans))
    weights: Counter[str] = Counter()
    for span in visible:
        weights[json.dumps(span.marks, sort_keys=True)] += len(span.text)
    dominant = max(visible, key=lambda span: weights[json.dumps(span.marks, sort_keys=True)], default=None)
    return _inheritable_marks(dominant.marks if dominant else new_text.paragraph_mark_format(template.attrs))


def _run_in_caption(spans: tuple[Span, ...], template: Node) -> tuple[int, Marks]:
    """If both start with a caption, as in "Fees. The Customer", returns the new one's end and marks."""
    theirs, ours = (_FIRST_PHRASE.match(accepted_text(each)) for each in (template.spans, spans))
    if not (theirs and ours and is_caption(theirs[1]) and is_caption(ours[1])) or spans[0].marks:
        return 0, {}
    visible = [span for span in template.spans if new_text.is_visible(span)]
    [(_, stop)] = spans_between(visible, theirs.end(1), theirs.end())
    return ours.end() if stop.marks == visible[0].marks else ours.end(1), _inheritable_marks(visible[0].marks)


def _inheritable_marks(marks: Marks) -> Marks:
    kept = {
        name: attrs
        for name, attrs in marks.items()
        if not new_text.is_range_mark(name) and name != "highlight"
    }
    # A link's blue comes from its character style.
    return remove_character_style(kept) if "link" in marks else kept
